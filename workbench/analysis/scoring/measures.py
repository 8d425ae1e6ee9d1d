"""Every measure, grouped by the variant that it belongs to. Figures of different variants are not comparable."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.analysis.cepstrum import cepstrum_distances
from workbench.analysis.scores import bss_eval_tables, decibels, scale_invariant_tables
from workbench.analysis.scoring.comparison import Comparison
from workbench.analysis.scoring.images import image_scores
from workbench.arrays import Array, Progress, part_of
from workbench.engine.signals import common_channels
from workbench.errors import WorkbenchError

Table = dict[str, dict[str, float]]
"""By stem, then by measure. NaN is "undefined"."""

# Each filter adds 512 rows and columns to a matrix, whose factor then takes 300 MB.
MOST_FILTERS = 16


@dataclass(frozen=True, eq=False)
class Variant:
    title: str
    help: str
    labels: Mapping[str, str]
    """By key, the leading measure first."""
    compute: Callable[[Comparison, Progress], Array]
    """Shaped (measures, scored stems)."""
    filters: Callable[[Comparison], int] = lambda _: 0

    def table(self, comparison: Comparison, progress: Progress) -> Table:
        """Of a comparison that is paired. Stems without a reference are undefined."""
        if (filters := self.filters(comparison)) > MOST_FILTERS:
            raise WorkbenchError(f"{self.title} would need {filters} filters here, and the limit is {MOST_FILTERS}")
        values = self.compute(comparison, progress).T.tolist() if comparison.scored else []
        rows, undefined = dict(zip(comparison.scored, values, strict=True)), [math.nan] * len(self.labels)
        return {stem: dict(zip(self.labels, rows.get(stem, undefined), strict=True)) for stem in comparison.stems}


def defined_median(values: Iterable[float]) -> float:
    defined = [value for value in values if not math.isnan(value)]
    return float(np.median(defined)) if defined else math.nan


def _own(tables: Array, comparison: Comparison) -> Array:
    return tables[:, comparison.targets, np.arange(len(comparison.scored))]


def _scale_invariant(comparison: Comparison, progress: Progress) -> Array:
    products = comparison.products(progress).sum(axis=0)
    return _own(scale_invariant_tables(products, len(comparison.sources)), comparison)


def _sources(comparison: Comparison, progress: Progress) -> Array:
    return _own(bss_eval_tables(*comparison.signals(), progress), comparison)


def _images(comparison: Comparison, progress: Progress) -> Array:
    return np.apply_along_axis(defined_median, 2, image_scores(*comparison.signals(), comparison.targets, progress))


def _image_filters(comparison: Comparison) -> int:
    return len(comparison.sources) * common_channels([*comparison.references.values(), *comparison.stems.values()])


def _snr(comparison: Comparison, progress: Progress) -> Array:
    products, targets = comparison.products(progress).sum(axis=0), comparison.targets
    stems = np.arange(len(comparison.sources), len(products))
    level = products[targets, targets]
    error = level - 2 * products[targets, stems] + products[stems, stems]
    return decibels(np.where(level > 0, level, np.nan), error)[None]


def _cepstrum(comparison: Comparison, progress: Progress) -> Array:
    sources, stems = comparison.signals()
    return cepstrum_distances([sources[target] for target in comparison.targets], stems, progress)[None]


SCALE_INVARIANT = Variant(
    "Scale-invariant",
    "In dB; higher is better. Only a change of level is forgiven. SDR counts all error, SIR what leaks in from other "
    "sources, and SAR the rest.",
    {"si_sdr": "SI-SDR", "si_sir": "SI-SIR", "si_sar": "SI-SAR"},
    _scale_invariant,
)
VARIANTS = {
    "si": SCALE_INVARIANT,
    "v3": Variant(
        "BSS Eval v3 sources",
        "In dB; higher is better. Any filter of up to 512 taps is forgiven, which flatters splits by frequency.",
        {"sdr": "SDR", "sir": "SIR", "sar": "SAR"},
        _sources,
        lambda comparison: len(comparison.sources),
    ),
    "v4": Variant(
        "BSS Eval v4 images",
        "In dB; higher is better. Medians over frames of a second, as in museval. ISR counts filtering and panning.",
        {"v4_sdr": "SDR", "isr": "ISR", "v4_sir": "SIR", "v4_sar": "SAR"},
        _images,
        _image_filters,
    ),
    "snr": Variant("Plain SNR", "In dB; higher is better. Every difference counts as error.", {"snr": "SNR"}, _snr),
    "cepstrum": Variant(
        "Cepstrum",
        "How much the shapes of the spectra differ, frame by frame. Lower is better.",
        {"cepstrum_distance": "Distance"},
        _cepstrum,
    ),
}
METRICS = {key: variant for variant in VARIANTS.values() for key in variant.labels}


def measure(comparison: Comparison, metrics: Sequence[str] | None, progress: Progress) -> Table:
    """These measures of a paired comparison; by default all, less the variants that it has too many sources for."""
    if metrics is None:
        metrics = [key for key, variant in METRICS.items() if variant.filters(comparison) <= MOST_FILTERS]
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
