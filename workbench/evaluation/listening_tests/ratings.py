"""What the ratings of a listening test say: who is screened out, and means with confidence intervals."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from workbench.evaluation.listening_tests.model import HIDDEN_REFERENCE, MID_ANCHOR, BlindTest, Scores
from workbench.io.spreadsheet import csv_text

_SCREENING_SCORE = 90
_MAX_PERCENT_OF_ITEMS = 15
_MAX_PERCENT_OF_LISTENERS = 25


@dataclass(frozen=True)
class Mean:
    value: float
    margin: float | None
    """Half the width of the 95% confidence interval. One observation has none."""
    count: int


@dataclass(frozen=True)
class Results:
    excluded: Mapping[str, str]
    """The reason, by listener, whether or not screening is applied."""
    counted: tuple[str, ...]
    means: Mapping[int | None, Mapping[str, Mean]]
    """By the item's index, or None for all items, and then by condition."""


def _finished_trials(test: BlindTest, listener: str) -> list[tuple[int, Scores]]:
    """The items and their scores, from all of a listener's runs."""
    return [trial for run in test.runs_of(listener) for trial in test.finished(run).items()]


def _item_means(test: BlindTest, listener: str, condition: str) -> dict[int, float]:
    """A listener's mean score for each item. Repeats make it surer, and give it no more weight."""
    ratings: dict[int, list[int]] = {}
    for item, scores in _finished_trials(test, listener):
        ratings.setdefault(item, []).append(scores[condition])
    return {item: statistics.fmean(repeats) for item, repeats in ratings.items()}


def screened_out(test: BlindTest) -> dict[str, str]:
    """The post-screening of ITU-R BS.1534-3, over the items that each listener has finished, in any run."""
    finished = {listener: _finished_trials(test, listener) for listener in test.listeners}
    anchors = [_item_means(test, listener, MID_ANCHOR) for listener in test.listeners]

    def anchor_is_audible(item: int) -> bool:
        """Where many rate the anchor highly, the item has little above 7 kHz, and no listener is at fault."""
        high = [anchor[item] > _SCREENING_SCORE for anchor in anchors if item in anchor]
        return 100 * sum(high) <= _MAX_PERCENT_OF_LISTENERS * len(high)

    valid_items = {item for item in range(len(test.items)) if anchor_is_audible(item)}
    reasons = {}
    for listener, trials in finished.items():
        errors = {
            f"the hidden reference below {_SCREENING_SCORE}": [
                scores[HIDDEN_REFERENCE] < _SCREENING_SCORE for _, scores in trials
            ],
            f"the 7 kHz anchor above {_SCREENING_SCORE}": [
                scores[MID_ANCHOR] > _SCREENING_SCORE for item, scores in trials if item in valid_items
            ],
        }
        faults = [
            f"{fault} on {sum(items)} of {len(items)} {'items' if len(items) > 1 else 'item'}"
            for fault, items in errors.items()
            if 100 * sum(items) > _MAX_PERCENT_OF_ITEMS * len(items)
        ]
        if faults:
            reasons[listener] = "rated " + ", and ".join(faults)
    return reasons


def mean_of(values: Sequence[float]) -> Mean:
    """The mean, with its 95% confidence interval from Student's t."""
    from scipy.special import stdtrit

    count = len(values)
    margin = float(stdtrit(count - 1, 0.975)) * statistics.stdev(values) / math.sqrt(count) if count > 1 else None
    return Mean(statistics.fmean(values), margin, count)


def results_of(test: BlindTest, screening: bool = True) -> Results:
    excluded = screened_out(test)
    kept = (name for name in test.listeners if not (screening and name in excluded))
    counted = tuple(name for name in kept if _finished_trials(test, name))
    rated = {key: [_item_means(test, listener, key) for listener in counted] for key in test.conditions}

    def observations(condition: str, wanted: int | None) -> list[float]:
        """One listener's ratings are not independent, so each listener counts once. For a lone one, each item does."""
        groups = [[score for item, score in own.items() if wanted in (None, item)] for own in rated[condition]]
        return list(groups[0]) if len(groups) == 1 else [statistics.fmean(group) for group in groups if group]

    means = {
        item: {key: mean_of(values) for key in test.conditions if (values := observations(key, item))}
        for item in (None, *range(len(test.items)))
    }
    return Results(excluded, counted, means)


def ratings_csv(test: BlindTest) -> str:
    """Every rating that was given, counted or not."""
    excluded, rows = screened_out(test), []
    for run, trials in test.ratings.items():
        listener, finished = run.listener, test.finished(run)
        for item in sorted(trials):
            where = (listener, item + 1, round(test.items[item].start_s, 3), round(test.items[item].stop_s, 3))
            status = ("yes" if item in finished else "no", excluded.get(listener, ""), run.number)
            rated = (key for key in test.conditions if key in trials[item])
            rows += [(*where, key, test.conditions[key], trials[item][key], *status) for key in rated]
    heading = ("listener", "item", "start_s", "stop_s", "condition", "name", "score", "finished", "screened_out", "run")
    return csv_text([heading, *rows])


def means_csv(test: BlindTest, screening: bool) -> str:
    rows = []
    for item, means in results_of(test, screening).means.items():
        for key, mean in means.items():
            ends = [None if mean.margin is None else round(mean.value + side * mean.margin, 2) for side in (-1, 1)]
            where = ("all" if item is None else item + 1, key, test.conditions[key])
            rows.append((*where, round(mean.value, 2), *ends, mean.count, "yes" if screening else "no"))
    return csv_text([("item", "condition", "name", "mean", "ci95_low", "ci95_high", "n", "post_screened"), *rows])
