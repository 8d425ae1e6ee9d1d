"""A karaoke track: all but the vocals in one file. Sound that was cleaned away or turned down stays out too."""

import re
from collections.abc import Sequence
from dataclasses import replace

from workbench.core.errors import WorkbenchError
from workbench.engine.rendition import Rendition
from workbench.project.model import Fader, Project
from workbench.project.steps import output_name

# The number is the one that the later of two stems with one name gets.
_VOCALS = re.compile(r"((lead|backing) )?(vocals?|voice|vox)(-\d+)?", re.IGNORECASE)


def karaoke_lanes(project: Project, lanes: Sequence[str]) -> list[str]:
    """Those of these lanes that a karaoke track holds. There are none unless a user or a method calls one vocals."""

    def is_vocals(lane: str) -> bool:
        return any(map(_VOCALS.fullmatch, (project.name(lane), output_name(project.identity(lane)))))

    if not any(map(is_vocals, lanes)):
        return []
    return [lane for lane in lanes if not is_vocals(lane) and not project.graph.is_removed_sound(lane)]


def has_karaoke(rendition: Rendition) -> bool:
    return bool(karaoke_lanes(rendition.project, rendition.lanes))


def require_karaoke(project: Project, lanes: Sequence[str]) -> None:
    if not karaoke_lanes(project, lanes):
        raise WorkbenchError("a karaoke track needs a stem called “vocals”, and at least one other")


def without_vocals(rendition: Rendition) -> Rendition:
    """Return the rendition whose mix is the karaoke track. The user's faders are ignored, as they are for stems."""
    project, lanes = rendition.project, rendition.lanes
    require_karaoke(project, lanes)
    left_out = set(lanes) - set(karaoke_lanes(project, lanes))
    faders = {project.identity(lane): Fader(muted=True) for lane in left_out}
    return replace(rendition, project=replace(project, faders=faders))
