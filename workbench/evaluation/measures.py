"""Every measure, grouped by the variant that it belongs to. Figures of different variants are not comparable."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array, Progress, no_progress, part_of
from workbench.core.errors import WorkbenchError
from workbench.engine.scan import spans
from workbench.engine.signals import common_channels
from workbench.evaluation.comparison import Comparison
from workbench.evaluation.metrics.bss_eval import bss_eval_tables, decibels, scale_invariant_tables, si_sdr
from workbench.evaluation.metrics.cepstrum import ORDER, defined_mean, frame_distances
from workbench.evaluation.metrics.images import image_scores
from workbench.evaluation.signals import Spliced

Table = dict[str, dict[str, float]]
"""By stem, then by measure. NaN is "undefined"."""

# Each filter adds 512 rows and columns to a matrix, whose factor then takes 300 MB.
MAX_FILTERS = 16


@dataclass(frozen=True, eq=False)
class Variant:
    title: str
    help: str
    labels: Mapping[str, str]
    """The label of each measure, by its key. The leading measure comes first."""
    compute: Callable[[Comparison, Progress], Array]
    """It returns the scores, shaped (measures, scored stems)."""
    compute_frames: Callable[[Comparison, Progress], Array]
    """It returns the leading measure in each of the comparison's frames, shaped (scored stems, frames)."""
    filters: Callable[[Comparison], int] = lambda _: 0
    unit: str = "dB"
    decimals: int = 2
    frame_s: float | None = None
    """The length of frame that the variant prescribes, if any."""

    @property
    def lead(self) -> str:
        """The key of the leading measure."""
        return next(iter(self.labels))

    def over_time(self, comparison: Comparison, progress: Progress) -> dict[str, Array]:
        """Each scored stem's leading measure, frame by frame. Silent frames are NaN."""
        self._check_size(comparison)
        if not comparison.scored:
            return {}
        return dict(zip(comparison.scored, self.compute_frames(comparison, progress), strict=True))

    def table(self, comparison: Comparison, progress: Progress) -> Table:
        """Score a paired comparison. The scores of a stem without a reference are undefined."""
        self._check_size(comparison)
        values = self.compute(comparison, progress).T.tolist() if comparison.scored else []
        rows = dict(zip(comparison.scored, values, strict=True))
        undefined = [math.nan] * len(self.labels)
        return {stem: dict(zip(self.labels, rows.get(stem, undefined), strict=True)) for stem in comparison.stems}

    def _check_size(self, comparison: Comparison) -> None:
        if (filters := self.filters(comparison)) > MAX_FILTERS:
            raise WorkbenchError(f"{self.title} would need {filters} filters here, and the limit is {MAX_FILTERS}")


def defined_median(values: Iterable[float]) -> float:
    defined = [value for value in values if not math.isnan(value)]
    return float(np.median(defined)) if defined else math.nan


def _against_targets(tables: Array, comparison: Comparison) -> Array:
    """Pick each stem's scores against its own target from tables shaped (measures, sources, stems)."""
    return tables[:, comparison.targets, np.arange(len(comparison.scored))]


def _scale_invariant(comparison: Comparison, progress: Progress) -> Array:
    products = comparison.products(progress).sum(axis=0)
    return _against_targets(scale_invariant_tables(products, len(comparison.sources)), comparison)


def _target_products(comparison: Comparison, progress: Progress) -> Array:
    """Each target's energy, its product with its stem, and that stem's energy: (3, scored stems, frames)."""
    products, targets = comparison.products(progress).T, comparison.targets
    stems = np.arange(len(comparison.sources), len(products))
    return np.array([products[targets, targets], products[targets, stems], products[stems, stems]])


def _scale_invariant_frames(comparison: Comparison, progress: Progress) -> Array:
    return si_sdr(*_target_products(comparison, progress))


def _sources(comparison: Comparison, progress: Progress) -> Array:
    return _against_targets(bss_eval_tables(*comparison.signals(), progress), comparison)


def _sources_frames(comparison: Comparison, progress: Progress) -> Array:
    """Each frame is scored on its own, with a filter of its own, as in mir_eval's `bss_eval_sources_framewise`."""
    sources, stems = comparison.signals()
    frames = spans(0, stems[0].length, comparison.frame)
    scores = np.empty((len(stems), len(frames)))
    for column, frame in enumerate(frames):
        for row, (stem, target) in enumerate(zip(stems, comparison.targets, strict=True)):
            progress(column / len(frames))
            true, estimated = (Spliced(signal, (frame,)) for signal in (sources[target], stem))
            scores[row, column] = bss_eval_tables([true], [estimated], no_progress)[0, 0, 0]
    return scores


def _image_scores(comparison: Comparison, progress: Progress) -> Array:
    key = ("images", comparison.key)
    return comparison.remembered(key, lambda: image_scores(*comparison.signals(), comparison.targets, progress))


def _images(comparison: Comparison, progress: Progress) -> Array:
    return np.apply_along_axis(defined_median, 2, _image_scores(comparison, progress))


def _images_frames(comparison: Comparison, progress: Progress) -> Array:
    return _image_scores(comparison, progress)[0]


def _image_filters(comparison: Comparison) -> int:
    return len(comparison.sources) * common_channels([*comparison.references.values(), *comparison.stems.values()])


def _snr_db(target_energy: Array, cross: Array, stem_energy: Array) -> Array:
    return decibels(np.where(target_energy > 0, target_energy, np.nan), target_energy - 2 * cross + stem_energy)


def _snr(comparison: Comparison, progress: Progress) -> Array:
    return _snr_db(*_target_products(comparison, progress).sum(axis=2))[None]


def _snr_frames(comparison: Comparison, progress: Progress) -> Array:
    return _snr_db(*_target_products(comparison, progress))


def _distances(comparison: Comparison, progress: Progress) -> Array:
    """Shaped (scored stems, channels, windows)."""
    sources, stems = comparison.signals()
    targets = [sources[target] for target in comparison.targets]
    return comparison.remembered(("cepstrum", comparison.key), lambda: frame_distances(targets, stems, progress))


def _cepstrum(comparison: Comparison, progress: Progress) -> Array:
    return np.array([[defined_mean(distances) for distances in _distances(comparison, progress)]])


def _cepstrum_frames(comparison: Comparison, progress: Progress) -> Array:
    """The mean of the cepstrum's own windows whose centres lie in each frame."""
    distances, length = _distances(comparison, progress), comparison.signals()[1][0].length
    windows = [slice(-(-start // ORDER), -(-stop // ORDER)) for start, stop in spans(0, length, comparison.frame)]
    return np.array([[defined_mean(stem[:, window]) for window in windows] for stem in distances])


SCALE_INVARIANT = Variant(
    "Scale-invariant",
    "In dB; higher is better. Only a change of level is forgiven. SDR counts all error, SIR what leaks in from other "
    "sources, and SAR the rest.",
    {"si_sdr": "SI-SDR", "si_sir": "SI-SIR", "si_sar": "SI-SAR"},
    _scale_invariant,
    _scale_invariant_frames,
)
VARIANTS = {
    "si": SCALE_INVARIANT,
    "v3": Variant(
        "BSS Eval v3 sources",
        "In dB; higher is better. Any filter of up to 512 taps is forgiven, which flatters splits by frequency.",
        {"sdr": "SDR", "sir": "SIR", "sar": "SAR"},
        _sources,
        _sources_frames,
        lambda comparison: len(comparison.sources),
    ),
    "v4": Variant(
        "BSS Eval v4 images",
        "In dB; higher is better. Medians over frames of a second, as in museval. ISR counts filtering and panning.",
        {"v4_sdr": "SDR", "isr": "ISR", "v4_sir": "SIR", "v4_sar": "SAR"},
        _images,
        _images_frames,
        _image_filters,
        frame_s=1.0,
    ),
    "snr": Variant(
        "Plain SNR", "In dB; higher is better. Every difference counts as error.", {"snr": "SNR"}, _snr, _snr_frames
    ),
    "cepstrum": Variant(
        "Cepstrum",
        "How much the shapes of the spectra differ, frame by frame. Lower is better.",
        {"cepstrum_distance": "Distance"},
        _cepstrum,
        _cepstrum_frames,
        unit="",
        decimals=3,
    ),
}
METRICS = {key: variant for variant in VARIANTS.values() for key in variant.labels}


def measure(comparison: Comparison, metrics: Sequence[str] | None, progress: Progress) -> Table:
    """Score a paired comparison. By default all measures are taken, but for those that would need too many filters."""
    if metrics is None:
        metrics = [key for key, variant in METRICS.items() if variant.filters(comparison) <= MAX_FILTERS]
    check_metrics(metrics)
    variants = list(dict.fromkeys(METRICS[key] for key in metrics))
    tables = {
        variant: variant.table(comparison, part_of(progress, number / len(variants), (number + 1) / len(variants)))
        for number, variant in enumerate(variants)
    }
    return {stem: {key: tables[METRICS[key]][stem][key] for key in metrics} for stem in comparison.stems}


def check_metrics(metrics: Sequence[str]) -> None:
    if isinstance(metrics, str) or not metrics or not all(key in METRICS for key in metrics):
        raise WorkbenchError(f"the metrics must be a list out of {', '.join(METRICS)}, not {metrics!r:.100}")
