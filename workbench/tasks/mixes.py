"""The one rule for what is audible. Playback, export and listening tests all follow it.

A rendition has two mixes: its lanes through their faders, and the same from the stage, which is `binaural`.
"""

from workbench.core.errors import WorkbenchError
from workbench.engine.rendition import Rendition
from workbench.engine.signals import Signal
from workbench.project.model import Project
from workbench.project.steps import MIXTURE
from workbench.spatial.signals import on_stage, stage_mix


def mix_gains(rendition: Rendition, binaural: bool = False, project: Project | None = None) -> dict[str, float]:
    """Return the linear gain of each address in the mix. While there are no stems, the mix is the mixture.

    Pass a `project` that is newer than the rendition to hear its faders before it has been rendered.
    """
    addresses = on_stage(rendition) if binaural else rendition.lanes
    return (project or rendition.project).gains(addresses) or {MIXTURE: 1.0}


def mix_signal(rendition: Rendition, binaural: bool = False) -> Signal:
    """Return the mix as one signal, or refuse if it would be silent. A binaural mix rings on after the song's end."""
    if binaural:
        return stage_mix(rendition)
    audible = {address: gain for address, gain in mix_gains(rendition).items() if gain}
    if not audible:
        raise WorkbenchError("Every stem is muted, so the mix would be silent.")
    return rendition.mix(audible)
