"""Keeps a project's steps on the methods that are loaded now, as plug-ins come, change and go."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from workbench.methods.contract import Separator
from workbench.methods.missing import MissingMethod, missing_method
from workbench.methods.registry import METHODS
from workbench.project.model import Project
from workbench.project.steps import Step


def with_current_methods(project: Project) -> Project:
    """Each step keeps the settings that its method still has. A step whose method is gone keeps them all."""
    snapshots = tuple(replace(entry, state=with_current_methods(entry.state)) for entry in project.snapshots)
    return replace(project, steps=tuple(map(_on_current_method, project.steps)), snapshots=snapshots)


def _on_current_method(step: Step) -> Step:
    old, method = step.separator, METHODS.get(step.separator.name)
    if type(old) is method or (method is None and isinstance(old, MissingMethod)):
        return step
    if method is None:
        return replace(step, separator=missing_method(old.name, old.values()), saved_version=old.version)
    separator = method(**_still_valid(lambda settings: method(**settings), old.values()))
    regions = tuple(replace(region, changes=_still_valid(separator.changed, region.changes)) for region in step.regions)
    return replace(step, separator=separator, regions=regions)


def _still_valid(apply: Callable[[dict[str, Any]], Separator], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return as many of the settings as `apply` accepts together. A plug-in may refuse them with any exception."""
    with suppress(Exception):
        apply(dict(settings))
        return dict(settings)
    valid: dict[str, Any] = {}
    # A setting may be valid only beside a later one, as with a lower and an upper limit, so each gets two tries.
    for name in (*settings, *settings):
        with suppress(Exception):
            apply(valid | {name: settings[name]})
            valid[name] = settings[name]
    return valid
