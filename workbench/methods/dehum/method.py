"""Takes mains hum out of a recording, by rebuilding the hum and subtracting it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array, Audio, Progress, part_of
from workbench.core.parameters import Choice, Number
from workbench.dsp.excerpts import excerpt_spans
from workbench.methods.contract import Block, Layout, Reader, Report, Separator
from workbench.methods.dehum.detection import Profile, profile_of
from workbench.methods.dehum.tracking import HIGHEST_HZ, Hum, Mains, follow_hum

# Whole seconds, so that all segments put their knots on one grid.
_SEGMENT_S, _CONTEXT_S = 12, 3
_EXCERPTS, _EXCERPT_S = 4, 6
# The search looks this high. The other partials are measured only once hum is found.
_SEARCHED_HZ = 900
_LOWEST_RATE = 200
# A partial that grows beyond this many times its usual power has been joined by a note.
_MAX_SWELL = 3.0


@dataclass(frozen=True)
class Dehum(Separator):
    name = "dehum"
    title = "Remove hum"
    summary = "Finds mains hum at 50 or 60 Hz, follows its drift and partials, and subtracts it."
    idle_stem = 0
    repairs = repairs_one_input = True

    mains: Annotated[
        str,
        Choice(
            "Mains frequency",
            "Automatic removes only what behaves as hum all through. Name the frequency if hum is heard but not found.",
            {"auto": "Automatic", "50": "50 Hz", "60": "60 Hz"},
        ),
    ] = "auto"
    highest_hz: Annotated[
        float,
        Number(
            "Highest partial",
            "Partials above this frequency are left in the sound.",
            65,
            HIGHEST_HZ,
            unit="Hz",
            log=True,
            ends=("low hum only", "buzz too"),
            stage="render",
        ),
    ] = HIGHEST_HZ

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return ("clean", "hum")

    def segment(self, layout: Layout) -> int:
        return _SEGMENT_S * layout.rate

    def part(self, layout: Layout) -> int:
        return layout.rate

    def context(self, layout: Layout) -> int:
        return _CONTEXT_S * layout.rate

    def fit(self, read: Reader, layout: Layout, progress: Progress) -> Profile | None:
        excerpts = _excerpts(read, layout, part_of(progress, 0, 0.3))
        if not excerpts or layout.rate < _LOWEST_RATE:
            return None
        frequencies = (50, 60) if self.mains == "auto" else (int(self.mains),)
        mains = _search(excerpts, layout.rate, frequencies, part_of(progress, 0.3, 0.7))
        progress(0.7)
        if self.mains != "auto":
            return _profile(excerpts, layout.rate, mains or Mains(int(self.mains), wanders=False), HIGHEST_HZ)
        profile = _profile(excerpts, layout.rate, mains, HIGHEST_HZ) if mains else None
        return profile and profile.sparing_a_faint_tone(float(np.mean([audio.var(axis=1) for audio in excerpts])))

    def analyse(self, block: Block) -> tuple[Array, Array] | None:
        """Give the phases and the amplitudes to subtract, over the segment and its context."""
        profile: Profile | None = block.fitted
        if not profile or not profile.powers.any():
            return None
        first = block.start - block.context
        within = slice(max(-first, 0), block.layout.length - first)
        hum = follow_hum(block.inputs[0], block.layout.rate, profile.mains, profile.powers.shape[1], within)
        return hum.phases, _trusted_amplitudes(hum, profile.powers[:, None]).astype(np.complex64)

    def render(self, block: Block) -> list[Audio]:
        audio = block.core(block.inputs[0])
        if block.analysis is None:
            return [audio, np.zeros_like(audio)]
        from workbench.methods.dehum.kernels import synthesised

        phases, amplitudes = block.analysis
        wanted = np.ascontiguousarray(amplitudes[..., : int(self.highest_hz / block.fitted.mains.hertz)])
        hop = block.layout.rate / block.fitted.mains.knots_per_s
        start = block.start % self.segment(block.layout) + block.context
        hum = np.array([synthesised(channel, phases, hop, start, start + audio.shape[1]) for channel in wanted])
        return [audio - hum, hum]

    def report(self, layout: Layout, fitted: Profile | None) -> Report:
        if not fitted:
            advice = " If you hear some, choose 50 or 60 Hz." if self.mains == "auto" else ""
            return Report(remarks=(f"No hum was found, so nothing is removed.{advice}",))
        remarks = []
        if fitted.powers.any():
            level_db = 10 * np.log10(fitted.powers.mean(axis=0).sum() / 2)
            top_hz = fitted.powers.shape[1] * fitted.mains.hertz
            remarks.append(f"The hum lies at {fitted.mean_hz:.2f} Hz and {level_db:.0f} dBFS, and reaches {top_hz} Hz.")
        if fitted.spares_fundamental:
            remarks.append(f"A faint tone at {fitted.mains.hertz} Hz is left in. To remove it, choose it as the mains.")
        return Report(remarks=tuple(remarks))


def _search(excerpts: Sequence[Audio], rate: int, frequencies: Sequence[int], progress: Progress) -> Mains | None:
    """Look for hum that may wander, and failing that for hum that keeps close to one of the frequencies."""
    for wanders in (True, False):
        evidence = {}
        for hertz in frequencies:
            progress(0 if wanders else 0.5)
            profile = _profile(excerpts, rate, Mains(hertz, wanders), _SEARCHED_HZ)
            if profile and profile.evidence:
                evidence[profile.mains] = profile.evidence
        if evidence:
            return max(evidence, key=evidence.__getitem__)
    return None


def _profile(excerpts: Sequence[Audio], rate: int, mains: Mains, highest_hz: float) -> Profile | None:
    partials = int(min(highest_hz, 0.45 * rate) / mains.hertz)
    return profile_of([follow_hum(audio, rate, mains, partials) for audio in excerpts], mains)


def _excerpts(read: Reader, layout: Layout, progress: Progress) -> list[Audio]:
    """Read what the fit learns from. Digital silence at the ends is cut off, since it is no rest of the hum."""
    length = _EXCERPT_S * layout.rate
    is_short = layout.length <= _EXCERPTS * length
    spans = [(0, layout.length)] if is_short else excerpt_spans(0, layout.length, _EXCERPTS, length, "uneven")
    excerpts = []
    for index, span in enumerate(spans):
        progress(index / len(spans))
        audio = read(*span).inputs[0]
        sounding = np.flatnonzero(audio.any(axis=0))
        if len(sounding) >= layout.rate:
            excerpts.append(audio[:, sounding[0] : sounding[-1] + 1])
    return excerpts


def _trusted_amplitudes(hum: Hum, usual_powers: Array) -> Array:
    """Shrink each amplitude as far as it is uncertain, and limit it to what the partial usually has."""
    limit = np.sqrt(_MAX_SWELL * usual_powers)
    sizes = np.abs(hum.amplitudes)
    limited = hum.amplitudes * np.divide(limit, sizes, out=np.ones_like(sizes), where=sizes > limit)
    return limited * usual_powers / (usual_powers + hum.variances)
