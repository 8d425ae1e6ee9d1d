"""The one rule for what is audible. Playback, export and listening tests all follow it.

A rendition has two mixes: its lanes through their faders, and the same from the stage, which is `binaural`.
Speed and pitch come last, and apply to either.
"""

from collections.abc import Mapping

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.dsp.downmix import balance, stereo_matrix
from workbench.engine.rendition import Rendition
from workbench.engine.signals import ChannelMap, Signal, Sum
from workbench.project.model import Project
from workbench.project.practice import Practice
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
    pans = {address: rendition.project.fader(address).pan for address in audible}
    if not any(pans.values()):
        return rendition.mix(audible)
    return Sum([_panned(rendition.signals[address], pan) for address, pan in pans.items()], list(audible.values()))


def _panned(signal: Signal, pan: float) -> Signal:
    """The signal in stereo, as it is played."""
    return ChannelMap(signal, np.diag(balance(pan)) @ stereo_matrix(signal.channels, signal.channel_names))


def practice_for(
    project: Project, is_mix: bool, speed: float | str | None = None, semitones: float | str | None = None
) -> Practice:
    """A mix has the project's speed and pitch, and stems stay as recorded, unless the user asks for something else."""
    return (project.practice if is_mix else Practice()).overridden(speed, semitones)


def practised(
    signals: Mapping[str, Signal], practice: Practice, span: tuple[int, int] | None = None
) -> tuple[dict[str, Signal], tuple[int, int] | None]:
    """Return signals of one length at a speed and pitch, and what becomes of the `span` of them that is wanted."""
    if practice.is_neutral or not signals:
        return dict(signals), span
    from workbench.engine.stretched import stretched  # Most exports need not load the library.

    originals = list(signals.values())
    return dict(zip(signals, stretched(originals, practice, span or (0, originals[0].length)), strict=True)), None
