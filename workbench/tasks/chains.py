"""The chain of steps that a user names, by a method or a recipe, with the settings that they typed."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any, Self

from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.engine.rendition import Rendition
from workbench.engine.signals import Signal
from workbench.methods.contract import Separator
from workbench.methods.registry import METHODS, make_separator
from workbench.project.model import Project
from workbench.project.recipes import find_recipe, list_recipes
from workbench.project.regions import require_span, settings_in, switched, with_settings
from workbench.project.steps import Input, Source, Step, stem_address
from workbench.project.storage import is_project_file
from workbench.tasks.projects import lacks_a_method, load_installed_plugins
from workbench.tasks.reporter import Reporter
from workbench.tasks.typed_edits import TypedEdits, with_edits

Method = str | os.PathLike[str] | Separator | type[Separator] | Project
"""A method's name, a recipe's name or path, a separator or its class, or a recipe that is already loaded."""
RegionSpec = tuple[float, float, Mapping[str, Any] | str]
"""A start and a stop in seconds, and between them either settings, or "off" or "STEP.off"."""


@dataclass(frozen=True)
class Chain:
    recipe: Project
    files: tuple[Path, ...] = ()
    """The file that the recipe was read from, if any. Like any input, it must not be replaced."""
    switched_on: frozenset[str] = frozenset()
    """The addresses of the extra outputs that the user has asked for by a switch of their name, as with noise=true."""

    @classmethod
    def of_method(cls, name: str, settings: Mapping[str, Any], reporter: Reporter) -> Self:
        if name not in METHODS:
            load_installed_plugins(reporter)
        return cls(Project.of(make_separator(name, {}))).given(settings)

    @classmethod
    def of_recipe(cls, name_or_file: str, settings: Mapping[str, Any], reporter: Reporter) -> Self:
        recipe = find_recipe(name_or_file)
        if lacks_a_method(recipe.chain):
            load_installed_plugins(reporter)
            recipe = find_recipe(name_or_file)
        if recipe.skipped_steps:
            reporter.notice(
                f"{shown(name_or_file)}: {recipe.skipped_steps} step(s) need loaded stems, and are left out"
            )
        return cls(recipe.chain, (recipe.path,)).given(settings)

    @classmethod
    def of(cls, method: Method, settings: Mapping[str, Any], reporter: Reporter) -> Self:
        """A name is looked for among the methods, then the recipes, and then the installed plug-ins."""
        if isinstance(method, type) and issubclass(method, Separator):
            method = method()
        if isinstance(method, Separator):
            recipe = Project.of(method)
            return cls(recipe, switched_on=_switched_on(recipe.steps[0])).given(settings)
        if isinstance(method, Project):
            return cls(method).given(settings)
        if not isinstance(method, str | os.PathLike):
            raise WorkbenchError(f"the method must be a name, a recipe's path or a Separator, not {method!r:.60}")
        name = os.fspath(method)
        is_path = is_project_file(Path(name)) or Path(name).name != name
        if is_path or (name not in METHODS and _is_recipe_name(name)):
            return cls.of_recipe(name, settings, reporter)
        try:
            chain = cls.of_method(name, {}, reporter)
        except WorkbenchError as error:
            raise WorkbenchError(f"{error}; and the recipes {', '.join(r.name for r in list_recipes())}") from None
        return chain.given(settings)

    def given(self, settings: Mapping[str, Any]) -> Self:
        """Apply settings whose keys are STEP.KEY. In a chain of one step, KEY alone will do."""
        recipe, switched_on = self.recipe, self.switched_on
        for step_id, changes in self._by_step(settings).items():
            before = recipe.step(step_id)
            recipe = recipe.changing_step(step_id, separator=_given(before.separator, changes))
            # A switch may also follow from another setting. One that a recipe has on by itself asks for no file.
            typed = {stem_address(step_id, key) for key in changes}
            switched_on |= _switched_on(recipe.step(step_id)) - (_switched_on(before) - typed)
        return replace(self, recipe=recipe, switched_on=switched_on)

    def with_regions(self, regions: Iterable[RegionSpec]) -> Self:
        """Add regions to the steps that their settings name. Where they overlap, a later one adds to an earlier."""
        recipe = self.recipe
        for entry in regions:
            match entry:
                case (Real() as start_s, Real() as stop_s, str(switch)) if switch.rpartition(".")[2] == "off":
                    step = recipe.step(self.step_and_key(switch)[0].id)
                    recipe = recipe.replacing_step(switched(step, (float(start_s), float(stop_s)), off=True))
                case (Real() as start_s, Real() as stop_s, Mapping() as settings):
                    span = float(start_s), float(stop_s)
                    require_span(span)
                    for step_id, changes in self._by_step(settings).items():
                        step = recipe.step(step_id)
                        _given(settings_in(step, span), changes)  # This refuses a setting that would have no effect.
                        recipe = recipe.replacing_step(with_settings(step, span, changes))
                case _:
                    forms = '(start_s, stop_s, {settings}) or (start_s, stop_s, "off")'
                    raise WorkbenchError(f"a region must be {forms}, not {entry!r:.60}")
        return replace(self, recipe=recipe)

    def with_edits(self, edits: TypedEdits) -> Self:
        """Add strokes that move sound between the stems that the chain gives."""
        return replace(self, recipe=with_edits(self.recipe, edits))

    def with_guides(self, sources: Sequence[Source]) -> Self:
        """Make these sources the guides of every step that takes guides."""
        guided = [step for step in self.recipe.steps if step.separator.guide_counts[-1]]
        if not guided:
            raise WorkbenchError("guides were given, but no step takes any")
        recipe = replace(self.recipe, sources=tuple(sources))
        for step in guided:
            recipe = recipe.changing_step(step.id, guides=tuple(Input(source.id) for source in sources))
        return replace(self, recipe=recipe)

    def wanted_stems(self, rendition: Rendition, all_extras: bool = False) -> dict[str, Signal]:
        """Return the stems by name, followed by the extra outputs that the user has asked for."""
        if not rendition.lanes:
            raise WorkbenchError("every step of the recipe is bypassed")
        extras = [address for address in rendition.extras if all_extras or address in self.switched_on]
        return {rendition.names[address]: rendition.signals[address] for address in (*rendition.lanes, *extras)}

    def step_and_key(self, name: str) -> tuple[Step, str]:
        """Split STEP.KEY. STEP is a step's number, counted from 1, or its method if no other step has that."""
        label, _, key = name.rpartition(".")
        numbered = list(enumerate(self.recipe.steps, start=1))
        found = [step for number, step in numbered if label in ("", str(number), step.separator.name)]
        if len(found) != 1:
            listed = ", ".join(f"{number} {step.separator.name}" for number, step in numbered)
            raise WorkbenchError(f"{name!r} must name one step, as in 1.{shown(key)}; the steps are: {listed}")
        return found[0], key

    def _by_step(self, settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
        by_step: dict[str, dict[str, Any]] = {}
        for name, value in settings.items():
            step, key = self.step_and_key(str(name))
            by_step.setdefault(step.id, {})[key] = value
        return by_step


def _given(separator: Separator, changes: Mapping[str, Any]) -> Separator:
    try:
        return separator.given(changes)
    except WorkbenchError as error:
        raise WorkbenchError(f"{separator.name}: {error}") from None


def _switched_on(step: Step) -> frozenset[str]:
    separator = step.separator
    return frozenset(stem_address(step.id, name) for name in separator.extras() if name in separator.declared())


def _is_recipe_name(name: str) -> bool:
    return any(name.casefold() in (recipe.name.casefold(), recipe.title.casefold()) for recipe in list_recipes())
