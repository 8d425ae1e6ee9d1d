"""A karaoke track: every stem but the vocals, in one file."""

import re
from dataclasses import replace

from workbench.core.errors import WorkbenchError
from workbench.engine.rendition import Rendition
from workbench.project.model import Fader
from workbench.project.steps import output_name

# The number is the one that the later of two stems with one name gets.
_VOCALS = re.compile(r"((lead|backing) )?(vocals?|voice|vox)(-\d+)?", re.IGNORECASE)


def vocal_lanes(rendition: Rendition) -> list[str]:
    """The lanes that the user or their method calls vocals."""
    project = rendition.project
    return [
        lane
        for lane in rendition.lanes
        if _VOCALS.fullmatch(rendition.name(lane)) or _VOCALS.fullmatch(output_name(project.identity(lane)))
    ]


def has_karaoke(rendition: Rendition) -> bool:
    return 0 < len(vocal_lanes(rendition)) < len(rendition.lanes)


def without_vocals(rendition: Rendition) -> Rendition:
    """Return the rendition whose mix is the karaoke track. The user's faders are ignored, as they are for stems."""
    if not has_karaoke(rendition):
        raise WorkbenchError("a karaoke track needs a stem called “vocals”, and at least one other")
    project = rendition.project
    faders = {project.identity(lane): Fader(muted=True) for lane in vocal_lanes(rendition)}
    return replace(rendition, project=replace(project, faders=faders))
