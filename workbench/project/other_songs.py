"""What of a chain can go on to other songs. Regions, strokes and marks lie at times of one song, and stay there."""

from dataclasses import dataclass, replace
from typing import Any

from workbench.methods.contract import Separator
from workbench.project.model import Project
from workbench.project.recipes import mixture_chain


@dataclass(frozen=True)
class CarriedChain:
    recipe: Project
    left_behind: tuple[str, ...]
    """In words, such as "the regions of step 1 (HPSS)"."""


def chain_for_other_songs(project: Project) -> CarriedChain:
    """A step that is left out hands its input on, as if it were bypassed."""
    recipe, left_behind = mixture_chain(project), []
    on_mixture = {step.id for step in recipe.steps}
    for number, step in enumerate(project.steps, start=1):
        separator, name = step.separator, f"step {number} ({step.separator.title})"
        if step.id not in on_mixture:
            left_behind.append(f"{name}, which needs loaded stems")
        elif separator.by_hand:
            recipe = recipe.without(step.id)
            left_behind.append(f"{name}, which was drawn by hand")
        else:
            defaults = _defaults_for_another_song(separator)
            recipe = recipe.changing_step(step.id, separator=replace(separator, **defaults), regions=())
            parts = [separator.declared()[key].label.lower() for key in defaults]
            if step.regions:
                parts.append("regions")
            if parts:
                left_behind.append(f"the {' and '.join(parts)} of {name}")
    return CarriedChain(recipe, tuple(left_behind))


def _defaults_for_another_song(separator: Separator) -> dict[str, Any]:
    """The defaults of those settings that belong to one song, where they were changed."""
    own = [key for key, parameter in separator.declared().items() if parameter.of_one_song]
    defaults = {key: getattr(type(separator)(), key) for key in own}
    return {key: default for key, default in defaults.items() if getattr(separator, key) != default}
