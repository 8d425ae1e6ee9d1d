"""Scores as text, alike in the window and on the command line."""

import math

from workbench.evaluation.metrics.bss_eval import LIMIT_DB

_MAX_DECIMALS = 4


def is_clamped(value: float) -> bool:
    """Whether the true score lies beyond what can be measured."""
    return abs(value) >= LIMIT_DB


def score_text(value: float, decimals: int = 2) -> str:
    if math.isnan(value):
        return "undefined"
    if is_clamped(value):
        return f">{LIMIT_DB:.0f}" if value > 0 else f"<-{LIMIT_DB:.0f}"
    return f"{value:z.{decimals}f}"


def decimals_to_tell_apart(first: float, second: float, minimum: int = 2) -> int:
    for decimals in range(minimum, _MAX_DECIMALS + 1):
        if score_text(first, decimals) != score_text(second, decimals):
            return decimals
    return minimum
