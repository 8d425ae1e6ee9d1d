"""Keeps a project's steps on the methods that are loaded now, as plug-ins come, change and go."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from workbench.methods.contract import Separator
from workbench.methods.missing import MissingMethod, missing_method
from workbench.methods.registry import METHODS
from workbench.project.model import Project
from workbench.project.steps import SetAside, Span, Step


def with_current_methods(project: Project) -> Project:
    """Each step keeps the settings that its method still takes. A step whose method is gone keeps them all.

    The others are set aside until the method takes them again, so that a slip in a plug-in costs no tuning.
    """
    snapshots = tuple(replace(entry, state=with_current_methods(entry.state)) for entry in project.snapshots)
    return replace(project, steps=tuple(map(_on_current_method, project.steps)), snapshots=snapshots)


def _on_current_method(step: Step) -> Step:
    old, method = step.separator, METHODS.get(step.separator.name)
    if type(old) is method or (method is None and isinstance(old, MissingMethod)):
        return step
    if method is None:
        return replace(step, separator=missing_method(old.name, old.values()), saved_version=old.version)
    wanted = _restored(old.values(), step.set_aside.get(None, {}))
    separator = method(**_still_valid(lambda settings: method(**settings), wanted))
    set_aside: dict[Span | None, SetAside] = {None: _refused(wanted, separator.values())}
    regions = []
    for region in step.regions:
        span = region.start_s, region.stop_s
        wanted = _restored(region.changes, step.set_aside.get(span, {}))
        changes = _still_valid(separator.changed, wanted)
        regions.append(replace(region, changes=changes))
        set_aside[span] = _refused(wanted, changes)
    return replace(step, separator=separator, regions=tuple(regions), set_aside=set_aside)


def _restored(settings: Mapping[str, Any], set_aside: SetAside) -> dict[str, Any]:
    """Put back what was set aside, except where the user has changed that setting since."""
    untouched = {name: value for name, (value, stand_in) in set_aside.items() if settings.get(name) == stand_in}
    return {**settings, **untouched}


def _refused(wanted: Mapping[str, Any], kept: Mapping[str, Any]) -> SetAside:
    return {name: (value, kept.get(name)) for name, value in wanted.items() if kept.get(name) != value}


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
