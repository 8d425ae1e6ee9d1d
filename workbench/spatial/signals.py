"""The stage as signals: what feeds the renderer, and the binaural mix that export writes."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from workbench.core.arrays import Audio
from workbench.core.errors import WorkbenchError
from workbench.dsp.convolution import FirBank
from workbench.dsp.downmix import to_stereo
from workbench.engine.rendition import Rendition
from workbench.engine.signals import Scope, Signal, content_key, read_together
from workbench.project.stage import Place, Stage
from workbench.project.steps import MIXTURE
from workbench.spatial.binaural_filters import BinauralFilters, prepare_filters
from workbench.spatial.renderer import Renderer
from workbench.spatial.scene import SoundScene
from workbench.spatial.stereo import hilbert_taps


class Feed(Signal):
    """One sound as the renderer takes it: left, right, and the Hilbert transform of half their difference.

    Mono stays as it is. The Hilbert transformer looks ahead, so it runs here and not in the audio process.
    """

    def __init__(self, signal: Signal) -> None:
        key = content_key("feed", signal.key)
        super().__init__(key, signal.rate, 1 if signal.channels == 1 else 3, signal.length, [signal])

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        if self.channels == 1:
            return self._inputs[0].read(start, stop, scope)
        hilbert = _half_hilbert(self.rate)
        reach = hilbert.taps // 2
        stereo = to_stereo(self._inputs[0].read(start - reach, stop + reach, scope), self._inputs[0].channel_names)
        return np.concatenate([stereo[:, reach:-reach], hilbert.apply(stereo[:1] - stereo[1:])])


@lru_cache(4)
def _half_hilbert(rate: int) -> FirBank:
    return FirBank(hilbert_taps(rate)[None, None] / 2)


class BinauralMix(Signal):
    """The stage at the two ears. It outlasts its longest sound by the tail of the HRTFs or the reverb."""

    def __init__(
        self, feeds: Sequence[Feed], gains: Sequence[float], scene: SoundScene, filters: BinauralFilters
    ) -> None:
        """`feeds` and `gains` follow the order of the scene's places."""
        self._renderer = Renderer(scene, filters)
        self._gains = gains
        key = content_key("binaural", [feed.key for feed in feeds], tuple(gains), scene, filters.key)
        length = max(feed.length for feed in feeds) + self._renderer.tail
        super().__init__(key, filters.head.rate, 2, length, feeds)
        self.context += self._renderer.tail

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        renderer = self._renderer
        pieces = read_together(self._inputs, start - renderer.tail, stop, scope)
        feeds = [feed if gain == 1 else np.float32(gain) * feed for feed, gain in zip(pieces, self._gains, strict=True)]
        heard = renderer.direct([feed[:, renderer.tail - renderer.history :] for feed in feeds], start)
        if renderer.reverb_gain:
            mix = np.zeros((2, feeds[0].shape[1]), np.float32)
            for feed in feeds:
                mix += feed[:2]
            heard += renderer.reverberated(mix)
        return heard


def spatialized(feeds: Sequence[Feed], places: Sequence[Place], stage: Stage) -> BinauralMix:
    """Mix feeds of one rate and any lengths, each at its place, all starting together."""
    scene = SoundScene({str(index): place for index, place in enumerate(places)}, stage.listener, stage.acoustics)
    return BinauralMix(feeds, [1.0] * len(feeds), scene, prepare_filters(stage, feeds[0].rate))


def on_stage(rendition: Rendition) -> tuple[str, ...]:
    """The lanes, or the mixture while there are none, and then the files that were added to the stage."""
    added = (source.id for source in rendition.project.sources if source.role == "stage")
    return (*(rendition.lanes or [MIXTURE]), *added)


def stage_mix(rendition: Rendition) -> BinauralMix:
    """The project's stage as it is heard, with its gains, mutes and solos."""
    project, addresses = rendition.project, on_stage(rendition)
    if not any(project.gains(addresses).values()):
        raise WorkbenchError("Everything on the stage is muted, so the mix would be silent.")
    feeds = [Feed(rendition.signals[address]) for address in addresses]
    filters = prepare_filters(project.stage, rendition.mixture.rate)
    scene = SoundScene.of(project.stage_of(addresses), addresses)
    return BinauralMix(feeds, list(project.gains(addresses).values()), scene, filters)
