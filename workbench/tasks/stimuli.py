"""Snapshots, references and anchors as the stereo that reaches the ears. Everything here runs on a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Audio, Progress
from workbench.core.errors import WorkbenchError
from workbench.dsp.downmix import stereo_matrix
from workbench.dsp.filters import Filter, kaiser_lowpass
from workbench.engine.engine import Engine
from workbench.engine.library import Library
from workbench.engine.rendition import Rendition
from workbench.engine.scan import scan
from workbench.engine.signals import Aligned, ArraySignal, ChannelMap, Filtered, Signal, Windowed
from workbench.evaluation.listening_tests.model import HIDDEN_REFERENCE, LOW_ANCHOR, MID_ANCHOR, BlindTest
from workbench.evaluation.loudness import Level, matching_gains, measure, measured_spans
from workbench.evaluation.renditions import references_heard
from workbench.project.model import Project, Snapshot
from workbench.project.snapshots import returning_to
from workbench.project.steps import MIXTURE, Source
from workbench.tasks.mixes import mix_gains, mix_signal

_ANCHORS_HZ = {LOW_ANCHOR: 3500.0, MID_ANCHOR: 7000.0}
# This leaves headroom for the highest volume, so that the clip light cannot tell stimuli apart.
_BLIND_CEILING = 0.5


def anchor_filter(condition: str, rate: int) -> Filter:
    """Design a lowpass that is flat up to the anchor's frequency, and over 50 dB down from a seventh above it."""
    edge_hz = _ANCHORS_HZ[condition]
    return kaiser_lowpass(rate, edge_hz * 15 / 14, edge_hz / 7, 60.0)


def _found_among(wanted: Source, sources: Sequence[Source]) -> Source:
    """Find a source by its content. The same sound with other tags counts, and so do the same bytes."""
    for source in sources:
        if wanted.sound_digest and wanted.sound_digest == source.sound_digest:
            return replace(wanted, path=source.path, stream=source.stream)
        if wanted.digest and wanted.digest == source.digest:
            return replace(wanted, path=source.path)
    raise WorkbenchError(f"This test needs “{wanted.path.name}”. Open the project that it was made in.")


def _read(signal: Signal, start: int, stop: int, progress: Progress) -> Audio:
    return np.concatenate([audio for (audio,) in scan([signal], start, stop, progress)], axis=1)


def level_of(signal: Signal, span: tuple[int, int], progress: Progress) -> Level:
    pieces = [_read(signal, *part, progress) for part in measured_spans(*span, signal.rate)]
    return measure(np.concatenate(pieces, axis=1), signal.rate)


@dataclass(frozen=True)
class SnapshotRenderer:
    """Renders any state of one project's audio, without touching the state that is being edited."""

    engine: Engine
    library: Library
    sources: tuple[Source, ...]

    def snapshot(self, snapshot: Snapshot, progress: Progress) -> Signal:
        rendition = self._render(returning_to(Project(self.sources), snapshot), progress)
        rendition.require_complete()
        if not any(mix_gains(rendition, snapshot.binaural).values()):
            return self._stereo(rendition.mix({MIXTURE: 0.0}))
        mix = mix_signal(rendition, snapshot.binaural)
        if snapshot.binaural:  # Its ringing would make it longer than the other snapshots.
            return Aligned(mix, mix.rate, rendition.mixture.length)
        return self._stereo(mix)

    def stimuli(self, test: BlindTest, item: int, progress: Progress) -> dict[str, Signal]:
        """Return each condition, equally loud. All are held in memory, so that none betrays itself by starting late."""
        rendition = self._render(Project(self.sources), progress)
        rate, length = rendition.mixture.rate, rendition.mixture.length
        start, stop = test.items[item].span(rate)
        signals = {snapshot.id: self.snapshot(snapshot, progress) for snapshot in test.project.snapshots}
        if test.reference_snapshot:
            reference = signals.pop(test.reference_snapshot)
        else:
            reference = self._stereo(rendition.mix(dict.fromkeys(test.reference_sources, 1.0)))
        signals[HIDDEN_REFERENCE] = reference
        signals |= {anchor: Filtered(reference, anchor_filter(anchor, rate)) for anchor in _ANCHORS_HZ}
        excerpts = {key: _read(Windowed(signal, start, stop), start, stop, progress) for key, signal in signals.items()}
        levels = {key: measure(audio, rate) for key, audio in excerpts.items()}
        if levels[HIDDEN_REFERENCE].silent:
            raise WorkbenchError(f"The reference is silent in item {item + 1}. Choose another part or reference.")
        return {
            key: Aligned(ArraySignal(excerpts[key] * np.float32(gain), rate), rate, length, start)
            for key, gain in matching_gains(levels, _BLIND_CEILING).items()
        }

    def true_reference(self, test: BlindTest, progress: Progress) -> tuple[str, ...]:
        """Find the sources that the snapshots should sound like: the references of the stems that they play alone.

        A snapshot that plays every lane has no say, so that the untouched song can be rated beside a stem.
        """
        advice = "Choose the reference yourself"
        players: dict[tuple[str, ...], str] = {}
        for snapshot in test.project.snapshots:
            rendition = self._render(returning_to(Project(self.sources), snapshot), progress)
            rendition.require_complete()
            spans = tuple(item.span(rendition.mixture.rate) for item in test.items)
            try:
                references = references_heard(rendition, spans, progress)
            except WorkbenchError as problem:
                raise WorkbenchError(f"In “{snapshot.name}”, {problem}. {advice}.") from problem
            if references:
                players.setdefault(references, f"“{snapshot.name}” plays {' + '.join(map(rendition.name, references))}")
        if len(players) > 1:
            first, second, *_ = players.values()
            raise WorkbenchError(f"{first}, but {second}. {advice}, or rate them in separate tests.")
        return next(iter(players), (MIXTURE,))

    def sources_with_digests(self, progress: Progress) -> tuple[Source, ...]:
        """Take fresh digests, by which a test finds its audio. Those that the project was saved with may be old."""
        self.library.finish(self.sources, progress)
        return self.library.with_digests(self.sources)

    def for_test(self, test: BlindTest, progress: Progress) -> "SnapshotRenderer":
        """Return a renderer of the test's own sources. They are found among these by content, wherever they are."""
        at_hand = self.sources_with_digests(progress)
        return replace(self, sources=tuple(_found_among(source, at_hand) for source in test.project.sources))

    def _render(self, project: Project, progress: Progress) -> Rendition:
        self.library.finish(self.sources, progress)
        return self.engine.render(project, self.library.signals(self.sources), progress)

    @staticmethod
    def _stereo(signal: Signal) -> Signal:
        if signal.channels == 2:
            return signal
        return ChannelMap(signal, stereo_matrix(signal.channels, signal.channel_names))
