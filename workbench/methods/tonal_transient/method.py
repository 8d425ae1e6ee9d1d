"""Tonal + transient + residual: by hidden Markov models, by plain thresholds, or by fuzzy masks.

The first two are the hybrid model of Molla and Torrésani (2005), the third is by Fierro and Välimäki (2023).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array, Audio, trimmed
from workbench.core.errors import WorkbenchError
from workbench.core.plots import Trace
from workbench.methods.contract import Block, Layout, Mask, Report, Separator
from workbench.methods.fields import USUAL_RATE, octaves_up
from workbench.methods.masking import masks_of
from workbench.methods.tonal_transient import plots
from workbench.methods.tonal_transient.fields import TonalTransientFields
from workbench.methods.tonal_transient.fuzzy import Fuzzy, FuzzyPass
from workbench.methods.tonal_transient.hybrid import Analysis, Hybrid, Layers, odds, plain_thresholds_db
from workbench.methods.tonal_transient.lpc import Lpc
from workbench.methods.tonal_transient.transforms import transientness

_SEGMENT = 65_536
_FRAME = 1024
"""The frame length of the transientness index and of the LPC model."""
_EVEN_RATIO = 4.0
"""The fuzzy masks' ratio of medians at a threshold of 0.5."""
_BITS_PER_POLE = 4
_BITS_PER_GAIN = 6


def _scaled(samples: int, rate: int) -> int:
    """The power of two that lasts about as long at this rate as so many samples do at 44.1 kHz."""
    return 2 ** (round(math.log2(samples)) + octaves_up(rate))


def _ratio(threshold: float) -> float:
    """Turn a threshold into the ratio of medians at which a fuzzy mask is one half."""
    return _EVEN_RATIO * math.sqrt(odds(threshold))


@dataclass(frozen=True)
class TonalTransient(TonalTransientFields, Separator):
    name = "tonal-transient"
    title = "Tonal / transient"
    summary = "Splits steady partials from attacks, and leaves the noise between them."

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return ("tonal", "transient", "residual")

    def extras(self) -> tuple[str, ...]:
        return ("noise",) * self.noise + ("coded",) * self.budget

    def check(self, layout: Layout) -> None:
        if self.budget and self.algorithm == "fuzzy":
            raise WorkbenchError("fuzzy masks have no coefficients to code; a bit budget needs markov or threshold")

    def context(self, layout: Layout) -> int:
        if self.algorithm == "fuzzy":
            return self._fuzzy(layout.rate).context + self._lpc(layout.rate).context
        return self._hybrid(layout.rate).context

    def segment(self, layout: Layout) -> int:
        return 0 if self.algorithm == "fuzzy" else _scaled(_SEGMENT, layout.rate)

    def analyse(self, block: Block) -> tuple[Analysis, float, Audio]:
        """Fit the models, and find the transient layer's least share of a bit budget, and the DC offsets."""
        offsets = block.dc_offsets()
        block = block.without_dc(offsets)
        hybrid = self._hybrid(block.layout.rate)
        analysis = hybrid.analyse(block.inputs[0], block.start - block.context)
        if self.budget and hybrid.structured:
            analysis = hybrid.for_coding(trimmed(block.inputs[0], block.context - hybrid.margin), analysis)
        return analysis, self._transient_share(block) if self.budget else 0.0, offsets

    def render(self, block: Block) -> list[Audio]:
        layers, lpc = self.layers(block), self._lpc(block.layout.rate)
        residual = trimmed(block.inputs[0], block.context - lpc.context) - layers.tonal - layers.transient
        outputs = [trimmed(audio, lpc.context) for audio in (layers.tonal, layers.transient, residual)]
        if self.noise:
            outputs.append(lpc.resynthesise(residual, block.start - lpc.context))
        if self.budget:
            outputs.append(sum(outputs[3:], outputs[0] + outputs[1]))
        return outputs

    def layers(self, block: Block) -> Layers:
        """Compute the two layers over the block and, on each side, the context that the noise model needs."""
        rate = block.layout.rate
        if self.algorithm == "fuzzy":
            return Layers(*self._fuzzy(rate).split(block.inputs[0], block.start - block.context))
        hybrid, (analysis, transient_share, offsets) = self._hybrid(rate), block.analysis
        whole, audio = (trimmed(b.inputs[0], block.context - hybrid.margin) for b in (block, block.without_dc(offsets)))
        if self.budget:
            samples = min(block.stop, block.layout.length) - block.start
            bits_per_sample = max(1000 * self.kbps - self._noise_bit_rate(block.layout), 0) / rate
            layers = hybrid.code(audio, analysis, bits_per_sample, samples, transient_share)
        else:
            layers = hybrid.split(audio, analysis, self.tonal_threshold, self.transient_threshold)
        spare = hybrid.margin - self._lpc(rate).context
        tonal = layers.tonal + (whole - audio) if offsets.any() else layers.tonal
        return replace(layers, tonal=trimmed(tonal, spare), transient=trimmed(layers.transient, spare))

    def masks(self, block: Block) -> dict[str, Mask]:
        """Only the fuzzy algorithm masks. The others choose coefficients of an MDCT and of wavelets."""
        if self.algorithm != "fuzzy":
            return {}
        fuzzy = self._fuzzy(block.layout.rate)
        audio = trimmed(block.inputs[0], block.context - fuzzy.context)
        sines, hits = fuzzy.masks(audio, block.start - fuzzy.context)
        source = "input" if self.rounds == 1 else "input less the transients of an earlier round"
        tonal = masks_of(block, fuzzy.sines.medians.stft, {"tonal": sines}, source)
        return tonal | masks_of(
            block, fuzzy.hits.medians.stft, {"transient": hits, "residual": None}, "input less tonal"
        )

    def trace(self, block: Block) -> Trace:
        centres, index, _ = self._transientness(block.without_dc())
        return Trace("Transientness", centres / block.layout.rate, index, in_hertz=False)

    def report(self, layout: Layout, fitted: None) -> Report:
        if self.algorithm == "fuzzy":
            fuzzy = self._fuzzy(layout.rate)
            sines, hits = (1000 * step.medians.stft.length / layout.rate for step in (fuzzy.sines, fuzzy.hits))
            return Report(remarks=(f"Windows of {sines:.0f} ms for partials and {hits:.0f} ms for hits.",))
        hybrid = self._hybrid(layout.rate)
        line_hz, tree_ms = layout.rate / 2 / hybrid.hop, 1000 * 2**hybrid.depth / layout.rate
        remarks = [f"MDCT lines {line_hz:.1f} Hz apart; a wavelet tree every {tree_ms:.1f} ms."]
        if self.algorithm == "threshold" and not self.budget:
            tonal_db, transient_db = plain_thresholds_db(self.tonal_threshold, self.transient_threshold)
            remarks.append(f"Thresholds at {tonal_db:+.0f} dB and {transient_db:+.0f} dB from the running level.")
        if self.budget:
            remarks.append("Choose this step in the Inspector to see the rate reached and the SNR.")
        if self.budget and self._noise_bit_rate(layout) >= 1000 * self.kbps:
            remarks.append("The noise model takes the whole budget: raise the bit rate or lower the LPC order.")
        return Report(remarks=tuple(remarks))

    def inspect(self, blocks: Sequence[Block]) -> Report:
        layout, start = blocks[0].layout, blocks[0].start
        hybrid, lpc, layers = self._hybrid(layout.rate), self._lpc(layout.rate), [self.layers(b) for b in blocks]
        length = min(blocks[-1].stop, layout.length) - start
        mixture = np.concatenate([block.core(block.inputs[0]) for block in blocks], axis=1)[:, :length]
        tonal = np.concatenate([trimmed(part.tonal, lpc.context) for part in layers], axis=1)[:, :length]
        transient = np.concatenate([trimmed(part.transient, lpc.context) for part in layers], axis=1)[:, :length]
        excerpt = plots.SplitExcerpt(layout.rate, start, mixture, tonal, transient)
        remarks = [excerpt.energy_remark()]
        if self.algorithm != "fuzzy":
            remarks.append(excerpt.count_remark(layers))
        if self.budget:
            remarks.append(excerpt.rate_remark(layers, self._noise_bit_rate(layout)))
        pictures = excerpt.mdct_map(hybrid.hop), excerpt.trees(hybrid.wavelet, hybrid.depth), excerpt.envelope(lpc)
        return Report(pictures, tuple(remarks))

    def _fuzzy(self, rate: int) -> Fuzzy:
        return Fuzzy(
            FuzzyPass.for_sines(_scaled(self.tonal_window, rate), rate, _ratio(self.tonal_threshold)),
            FuzzyPass.for_hits(_scaled(self.transient_window, rate), rate, _ratio(self.transient_threshold)),
            self.rounds,
        )

    def _hybrid(self, rate: int) -> Hybrid:
        hop, structured = _scaled(self.mdct_length, rate), self.algorithm == "markov"
        return Hybrid(
            hop,
            self.wavelet,
            self.depth + octaves_up(rate),
            structured,
            shortest_ridge=round(self.persistence_ms / 1000 * rate) if structured else 0,
            longest_hit=round(self.longest_hit_ms / 1000 * rate) if structured else 0,
            min_margin=8 * _scaled(_FRAME, rate),
            oversampling=rate / USUAL_RATE,
            rough_sines=FuzzyPass.for_sines(4 * hop, rate, _EVEN_RATIO) if structured and self.hits_first else None,
        )

    def _lpc(self, rate: int) -> Lpc:
        return Lpc(self.lpc_order, _scaled(_FRAME, rate))

    def _noise_bit_rate(self, layout: Layout) -> float:
        """A constant reserve: the model's parameters are not actually quantised."""
        frames = layout.channels * layout.rate / self._lpc(layout.rate).hop
        return frames * (_BITS_PER_POLE * self.lpc_order + _BITS_PER_GAIN) if self.noise else 0.0

    def _transientness(self, block: Block) -> tuple[Array, Array, Array]:
        """Compute the centre, the transientness index and the power of each frame that is centred in the block."""
        frame = _scaled(_FRAME, block.layout.rate)
        centres = np.arange(-(-block.start // frame) * frame, min(block.stop, block.layout.length), frame)
        if not len(centres):
            return centres, np.empty(0), np.empty(0)
        offset = block.start - block.context
        return centres, *transientness(
            block.inputs[0][:, centres[0] - frame - offset : centres[-1] + frame - offset], frame
        )

    def _transient_share(self, block: Block) -> float:
        _, index, power = self._transientness(block)
        heard = ~np.isnan(index)
        return float(np.average(index[heard], weights=power[heard])) if heard.any() else 0.5
