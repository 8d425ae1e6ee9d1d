"""The hybrid model: a few MDCT coefficients for the tonal layer, then a few wavelets of what remains for the hits.

It works on one segment with a margin at each end. The coefficients are chosen by the hidden Markov models of `markov`
or, for comparison, by their size alone.

S. Molla and B. Torrésani, "A hybrid scheme for encoding audio signal using hidden Markov models of waveforms", 2005,
arXiv:1304.5846. docs/tonal-transient.md lists where this departs from it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array, Audio, trimmed
from workbench.methods.tonal_transient.coding import Coded, quantise, quantise_at, rate_curve, rough_step
from workbench.methods.tonal_transient.fuzzy import FuzzyPass
from workbench.methods.tonal_transient.markov import HiddenMarkov, Topology, TreeContrast, find_ridges, seam_reach
from workbench.methods.tonal_transient.transforms import from_trees, inverse_mdct, mdct, to_trees, wavelet_reach

_Map = tuple[tuple[slice, slice], Topology]
"""The nodes and columns of a layer whose bits a segment counts, and their topology."""


@dataclass(frozen=True, eq=False)
class Analysis:
    scale: float
    """This gain brings the peak near 1, so that squares fit float32. The other fields describe the scaled audio."""
    is_first: bool
    """Whether the segment begins the signal, and so has no seam at its start."""
    cosine: Array
    """The MDCT, shaped (channels, frames, lines)."""
    ridges: Array | None = None
    """The posteriors (frames, lines) of a ridge, if there is a model."""
    seam_ridges: Array | None = None
    """(2, frames, lines): the posteriors around each seam on which the neighbouring segment agrees."""
    trees: HiddenMarkov | None = None
    rate_curves: Array | None = None
    """(2, steps): the bits that the tonal and the transient layer need at equal steps. See `Hybrid.for_coding`."""


@dataclass(frozen=True, eq=False)
class Layers:
    tonal: Audio
    transient: Audio
    kept: tuple[int, int] = (0, 0)
    """How many MDCT and wavelet coefficients the segment itself uses."""
    bits: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True, eq=False)
class _Seam:
    """The frames and the trees around a seam, quantised in the same way by the segments on both sides."""

    frames: slice
    lines: Coded
    trees: slice
    hits: Coded


def odds(probability: float) -> float:
    return probability / (1 - probability)


def plain_thresholds_db(tonal: float, transient: float) -> tuple[float, float]:
    """What thresholds between 0 and 1 mean without a model: decibels over the mixture's running level.

    At 0.5 they are low enough to keep the weak partials that the chains find, and with them the hits.
    """
    return -10 + 20 * math.log10(odds(tonal)), -20 + 10 * math.log10(odds(transient))


@dataclass(frozen=True)
class Hybrid:
    """The model's settings. Lengths are in samples, and the hop is a power of two."""

    hop: int
    wavelet: str
    depth: int
    structured: bool
    """Whether Markov models choose the coefficients, as opposed to plain thresholds."""
    shortest_ridge: int
    longest_hit: int
    min_margin: int
    oversampling: float
    """The rate over the usual one. The squared coefficients of the same sound grow by as much."""
    rough_sines: FuzzyPass | None
    """If given, hits are sought in what it leaves and taken out before the chains look for ridges."""

    @property
    def unit(self) -> int:
        """Segments and margins are multiples of this, which anchors frames and trees to sample zero."""
        return max(self.hop, 2**self.depth)

    @property
    def margin(self) -> int:
        """The samples on each side that it takes for two segments to find the same hits around their seam."""
        for_trees = (self._background_trees + 1) * 2**self.depth + 2 * wavelet_reach(self.wavelet, self.depth)
        needed = max(for_trees + (seam_reach(self._shortest_frames) + 1) * self.hop, self.min_margin)
        return self._whole_units(needed)

    @property
    def context(self) -> int:
        return self.margin + (self.rough_sines.context if self.rough_sines else 0)

    @property
    def _background_trees(self) -> int:
        return max(2, self.longest_hit >> self.depth)

    @property
    def _shortest_frames(self) -> float:
        # Windows overlap, so that even a click lies in two frames.
        return 2 + self.shortest_ridge / self.hop

    def analyse(self, audio: Audio, audio_start: int) -> Analysis:
        """Fit the models to a segment that has `context` on each side."""
        _, exponent = math.frexp(float(np.abs(audio).max()))
        scale = 2.0 ** -min(max(exponent, -100), 100)
        audio = audio * np.float32(scale)
        inner = trimmed(audio, self.context - self.margin)
        is_first = audio_start + self.context <= 0
        if not self.structured:
            return Analysis(scale, is_first, mdct(inner, self.hop))
        if self.rough_sines is None:
            cosine, ridges, seam_ridges = self._ridges(inner)
            trees = self._trees(inner - inverse_mdct(cosine * (ridges > 0.5)))
            return Analysis(scale, is_first, cosine, ridges, seam_ridges, self._contrast(trees).fit())
        trees = self._trees(inner - self.rough_sines.take(audio, audio_start))
        contrast = self._contrast(trees)
        model = contrast.fit()
        hits = from_trees(trees * contrast.gains(model, 0.5), self.wavelet)
        return Analysis(scale, is_first, *self._ridges(inner - hits), model)

    def split(self, audio: Audio, analysis: Analysis, tonal_threshold: float, transient_threshold: float) -> Layers:
        """Find both layers of a segment that has `margin` on each side, over that whole span."""
        audio = audio * np.float32(analysis.scale)
        tonal_db, transient_db = plain_thresholds_db(tonal_threshold, transient_threshold)
        if analysis.ridges is None:
            level = self._running_level(audio) * np.float32(self.oversampling)
            cutoff = level[self.hop :: self.hop][: analysis.cosine.shape[1], None] * 10 ** (tonal_db / 10)
            cosine = analysis.cosine * (np.square(analysis.cosine).mean(axis=0) > cutoff)
        else:
            cosine = analysis.cosine * (analysis.ridges > tonal_threshold)
        tonal = inverse_mdct(cosine)
        trees = self._trees(audio - tonal)
        if analysis.trees is None:
            trees *= np.square(trees).mean(axis=0) > level[:: 2**self.depth] * 10 ** (transient_db / 10)
        else:
            trees *= self._contrast(trees).gains(analysis.trees, transient_threshold)
        return self._layers(analysis, cosine, tonal, trees)

    def for_coding(self, audio: Audio, analysis: Analysis) -> Analysis:
        """Take the hits that `split` finds out of the MDCT, which would otherwise code more of them as bits grow."""
        hits = self.split(audio, analysis, 0.5, 0.5).transient * np.float32(analysis.scale)
        cosine = mdct(audio * np.float32(analysis.scale) - hits, self.hop)
        assert analysis.seam_ridges is not None
        for seam, ridges in zip((self.margin, audio.shape[1] - self.margin), analysis.seam_ridges, strict=True):
            cosine[:, self._frames_at(seam)] = self._seam_without_hits(audio, analysis, seam, ridges)
        trees = self._trees(hits)
        chains, whole_trees = self._maps(audio.shape[1], analysis.is_first)
        curves = rate_curve(cosine, analysis.ridges, *chains), rate_curve(trees, None, *whole_trees)
        return replace(analysis, cosine=cosine, rate_curves=np.array(curves))

    def code(
        self, audio: Audio, analysis: Analysis, bits_per_sample: float, samples: int, transient_share: float
    ) -> Layers:
        """Like `split`, but quantised to a bit rate, for a segment that holds so many samples of the signal.

        What the tonal layer leaves of its share goes to the other. The segment first pays for the seam at its end.
        The seam at its start is paid for by the segment before it.
        """
        audio = audio * np.float32(analysis.scale)
        end = audio.shape[1] - self.margin
        positions = [end] if analysis.is_first else [self.margin, end]
        seams = [self._code_seam(audio, analysis, position, bits_per_sample) for position in positions]
        seam_tonal_bits, seam_hit_bits = seams[-1].lines.bits, seams[-1].hits.bits
        bits = bits_per_sample * samples - seam_tonal_bits - seam_hit_bits

        chains, whole_trees = self._maps(audio.shape[1], analysis.is_first)
        tonal_bits = bits * (1 - transient_share)
        if analysis.rate_curves is not None:
            # A few partials need few bits. Coding them more finely than the hits would only starve those.
            at_equal_steps = np.interp(bits, analysis.rate_curves.sum(axis=0), analysis.rate_curves[0])
            tonal_bits = min(tonal_bits, float(at_equal_steps))
        lines = quantise(analysis.cosine, analysis.ridges, *chains, tonal_bits)
        for seam in seams:
            lines.coefficients[:, seam.frames] = seam.lines.coefficients
        tonal = inverse_mdct(lines.coefficients)

        trees = self._trees(audio - tonal)
        posterior = self._contrast(trees).posterior(analysis.trees) if analysis.trees else None
        hits = quantise(trees, posterior, *whole_trees, bits - lines.bits)
        for seam in seams:
            hits.coefficients[..., seam.trees] = seam.hits.coefficients
        spent = lines.bits + seam_tonal_bits, hits.bits + seam_hit_bits
        return self._layers(analysis, lines.coefficients, tonal, hits.coefficients, spent)

    def _seam_without_hits(self, audio: Audio, analysis: Analysis, seam: int, ridges: Array) -> Array:
        """Compute the MDCT frames at a seam, less the hits that `split` finds with only the agreed `ridges` around it.

        With its own ridges each segment finds slightly different hits, and would round some coefficients differently.
        """
        reach, centred = len(ridges) // 2, seam // self.hop - 1
        half = self._whole_units((reach + 1) * self.hop)
        padding = (half // self.hop - 1 - reach,) * 2
        cosine = np.pad(analysis.cosine[:, centred - reach : centred + reach + 1], ((0, 0), padding, (0, 0)))
        agreed = replace(analysis, cosine=cosine, ridges=np.pad(ridges, (padding, (0, 0))))
        shared = audio[:, seam - half : seam + half]
        hits = self.split(shared, agreed, 0.5, 0.5).transient
        return mdct((shared - hits) * np.float32(analysis.scale), self.hop)[:, self._frames_at(half)]

    def _code_seam(self, audio: Audio, analysis: Analysis, seam: int, bits_per_sample: float) -> _Seam:
        """Quantise the coefficients that reach across sample `seam` of the scaled audio.

        Two segments that rounded them with their own steps would click. So both use the step at which the plain MDCT
        of the audio around the seam meets the bit rate, which depends on nothing that only one of them sees.
        """
        half = max(self.min_margin, 2 * self.hop)
        plain = mdct(audio[:, seam - half : seam + half], self.hop)
        step = rough_step(plain, bits_per_sample * plain.shape[1] * self.hop)

        def lines_of(frames: slice) -> Coded:
            ridges = None if analysis.ridges is None else analysis.ridges[frames]
            return quantise_at(analysis.cosine[:, frames], ridges, Topology.chain(frames.stop - frames.start), step)

        # The trees code what the tonal layer leaves, as far as their wavelets reach.
        half = self._whole_units(2 * wavelet_reach(self.wavelet, self.depth) + self.hop)
        tonal = inverse_mdct(lines_of(slice((seam - half) // self.hop, (seam + half) // self.hop - 1)).coefficients)
        remainder = self._trees(audio[:, seam - half : seam + half] - tonal)[..., self._trees_at(half)]
        # The trees' posteriors would depend on the segment's own step, so only what is large by itself is kept.
        posterior = np.zeros(remainder.shape[1:], np.float32) if self.structured else None
        hits = quantise_at(remainder, posterior, Topology.tree(self.depth), step)
        return _Seam(self._frames_at(seam), lines_of(self._frames_at(seam)), self._trees_at(seam), hits)

    def _whole_units(self, samples: int) -> int:
        return -(-samples // self.unit) * self.unit

    def _frames_at(self, seam: int) -> slice:
        """The frame that is centred on a seam, and its two neighbours."""
        centred = seam // self.hop - 1
        return slice(centred - 1, centred + 2)

    def _trees_at(self, seam: int) -> slice:
        """The trees whose wavelets reach across a seam."""
        reach = wavelet_reach(self.wavelet, self.depth)
        return slice((seam - reach) >> self.depth, (seam + reach) >> self.depth)

    def _layers(
        self, analysis: Analysis, cosine: Array, tonal: Audio, trees: Array, bits: tuple[float, float] = (0, 0)
    ) -> Layers:
        own_frames, own_trees = self._own(tonal.shape[1])
        kept = int(np.count_nonzero(cosine[:, own_frames] != 0)), int(np.count_nonzero(trees[..., own_trees] != 0))
        unscale = np.float32(1 / analysis.scale)
        return Layers(tonal * unscale, from_trees(trees, self.wavelet) * unscale, kept, bits)

    def _own(self, length: int) -> tuple[slice, slice]:
        """The frames and the trees that are centred in the segment."""
        first, last = self.margin, length - self.margin
        return slice(first // self.hop - 1, last // self.hop - 1), slice(first >> self.depth, last >> self.depth)

    def _maps(self, length: int, is_first: bool) -> tuple[_Map, _Map]:
        """The part of the MDCT, and of the wavelets, that lies between the segment's seams."""
        own_frames, own_trees = self._own(length)
        start, end = self.margin, length - self.margin
        frames = slice(own_frames.start if is_first else self._frames_at(start).stop, self._frames_at(end).start)
        trees = slice(own_trees.start if is_first else self._trees_at(start).stop, self._trees_at(end).start)
        cosine_map = (frames, np.s_[:]), Topology.chain(frames.stop - frames.start)
        wavelet_map = (np.s_[:], trees), Topology.tree(self.depth)
        return cosine_map, wavelet_map

    def _ridges(self, audio: Audio) -> tuple[Array, Array, Array]:
        return find_ridges(audio, self.hop, self._shortest_frames, self.margin // self.hop)

    def _contrast(self, trees: Array) -> TreeContrast:
        return TreeContrast.of(trees, self._background_trees, shared=2 * self.margin >> self.depth)

    def _trees(self, audio: Audio) -> Array:
        return to_trees(audio, self.wavelet, self.depth)

    def _running_level(self, audio: Audio) -> Array:
        """The variance around each sample, over as much as neighbouring segments both see. DC adds nothing to it."""
        from scipy.ndimage import uniform_filter1d

        samples = audio.astype(np.float64)
        power = uniform_filter1d(np.square(samples).mean(axis=0), self.margin)
        offset = np.square(uniform_filter1d(samples, self.margin)).mean(axis=0)
        return np.maximum(power - offset, 0).astype(np.float32)
