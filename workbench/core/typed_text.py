"""Reads numbers, times and choices as people type them, alike for the window, the command line and Python.

A point and a comma both serve as the decimal mark. The locale matters only for text such as 1,414 or 10.000,
which is a fraction in one country and a whole number in the next.
"""

import locale
import math
import os
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal

_PLAIN_CHARACTERS = str.maketrans("−–‒’ʼ٬_", "---''''")
_ARABIC_DECIMAL_MARK = "٫"
_NUMBER = re.compile(r"(?P<digits>[0-9.,٫' ]*[0-9][.,٫]?)(?P<exponent>e[-+]?[0-9]{1,3})? *(?P<unit>[^0-9]*)")
_CLOCK = re.compile(r"(?:([0-9]+):(?=[0-5][0-9]:))?([0-9]+):([0-5][0-9](?:[.,٫][0-9]+)?)")
# Groups of two are the Indian way: 1,00,000.
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?P<mark>[.,' ])(?:[0-9]{2,3}(?P=mark))*[0-9]{3}")
_AMBIGUOUS = re.compile(r"[1-9][0-9]{0,2}(?P<mark>[.,])[0-9]{3}")
_SIDES = {"l": 1, "left": 1, "r": -1, "right": -1}

_SECONDS = {"μs": "1e-6", "us": "1e-6", "ms": "1e-3", "s": "1", "sec": "1", "min": "60", "h": "3600"}
_UNIT_FAMILIES = (
    _SECONDS,
    {"hz": "1", "khz": "1e3"},
    {"mm": "1e-3", "cm": "1e-2", "m": "1"},
    {"bit/s": "1", "bps": "1", "kbit/s": "1e3", "kb/s": "1e3", "kbps": "1e3", "k": "1e3", "mbit/s": "1e6"},
    {"°": "1", "deg": "1"},
    {"°/s": "1", "deg/s": "1"},
    {"×": "1", "x": "1"},
)
"""Units that convert into each other, in lower case, each with its size."""


class AmbiguousNumber(ValueError):
    """The text has two readings. The message says how to write each."""


@dataclass(frozen=True)
class Spelling:
    """How a locale writes numbers."""

    decimal_comma: bool = False
    group_mark: str = ","

    @classmethod
    def of_environment(cls) -> "Spelling":
        """That of the locale which the user has chosen, whether or not the system has it installed."""
        from babel import Locale, UnknownLocaleError
        from babel.numbers import get_decimal_symbol, get_group_symbol

        names = filter(None, map(os.environ.get, ("LC_ALL", "LC_NUMERIC", "LANG")))
        try:
            chosen = Locale.parse(next(names, None) or locale.getlocale()[0] or "en")
        except (ValueError, UnknownLocaleError):  # Such as C, which writes a point.
            return cls()
        return cls(get_decimal_symbol(chosen) == ",", get_group_symbol(chosen))

    def format(self, value: float) -> str:
        """Up to six significant digits, without groups. `parse_number` reads it back in this spelling."""
        text = (str(value) if isinstance(value, int) else f"{value:.6g}").replace("-", "−")
        return text.replace(".", ",") if self.decimal_comma else text


def parse_number(
    text: str, unit: str = "", spelling: Spelling | None = None, is_allowed: Callable[[float], bool] = math.isfinite
) -> float:
    """The value in `unit` of text such as 1.5k, −3 dB, 0,5, 2 s or 1:30. Raises ValueError.

    `spelling` is by default the environment's. `is_allowed` tells which values the setting can take, which settles
    some ambiguous cases: as a window length, 16,384 can only be a whole number.
    """
    if any(unicodedata.category(char) == "No" for char in text):  # In plain characters, 10³ would be 103.
        raise ValueError(f"{text!r} is not a number")
    text = _plain(text)
    sign = -1 if text.startswith("-") else 1
    text = text[1:].lstrip() if text.startswith(("-", "+")) else text
    if text in ("inf", "infinity"):
        return sign * math.inf
    if unit in _SECONDS and (clock := _CLOCK.fullmatch(text)):
        seconds = 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + _unsigned(clock[3], as_fraction=True)
        return float(sign * seconds * _scale("s", unit))
    match = _NUMBER.fullmatch(text)
    if not match:
        raise ValueError(f"{text!r} is not a number")
    digits, scale = match["digits"], sign * _scale(match["unit"], unit) * Decimal(f"1{match['exponent'] or ''}")
    fraction = float(_unsigned(digits, as_fraction=True) * scale)
    ambiguous = _AMBIGUOUS.fullmatch(digits)
    if not ambiguous or match["exponent"]:
        return fraction
    spelling = spelling or Spelling.of_environment()
    if ambiguous["mark"] == ("," if spelling.decimal_comma else "."):
        return fraction
    if ambiguous["mark"] == spelling.group_mark and not is_allowed(fraction):
        return float(_unsigned(digits, as_fraction=False) * scale)
    raise AmbiguousNumber(_advice(digits, spelling))


def parse_sideways(text: str, unit: str, spelling: Spelling | None = None) -> float:
    """A value that is positive to the left, as SOFA's azimuth is: 30 L, 30° right or −30. Raises ValueError."""
    text = _plain(text)
    for side, sign in _SIDES.items():
        if text.endswith(side):
            return sign * parse_number(text.removesuffix(side), unit, spelling)
    return parse_number(text, unit, spelling)


def parse_choice(text: str, options: Mapping[str, str]) -> str:
    """The option that the text names by its value, or else by its label, in any case. Raises ValueError."""
    if text in options:
        return text
    wanted = _plain(text)
    by_value = [value for value in options if _plain(value) == wanted]
    matches = by_value or [value for value, label in options.items() if _plain(label) == wanted]
    if len(matches) != 1:
        raise ValueError(f"{text!r} is not one of {', '.join(options)}")
    return matches[0]


def _plain(text: str) -> str:
    """In lower case, with ASCII digits, signs and spaces, and without the marks that set the direction of writing."""
    visible = (char for char in unicodedata.normalize("NFKC", text) if unicodedata.category(char) != "Cf")
    text = "".join(str(unicodedata.decimal(char, char)) for char in visible)
    return " ".join(text.translate(_PLAIN_CHARACTERS).casefold().split())


def _unsigned(digits: str, as_fraction: bool) -> Decimal:
    """Digits with a decimal mark and groups. `as_fraction` decides what a lone point or comma means."""
    whole, fraction = digits, ""
    last_mark = max(digits.rfind(mark) for mark in (".", ",", _ARABIC_DECIMAL_MARK))
    if as_fraction and last_mark >= 0 and digits.count(digits[last_mark]) == 1:
        whole, fraction = digits[:last_mark], digits[last_mark + 1 :]
    if grouped := _GROUPED.fullmatch(whole):
        whole = whole.replace(grouped["mark"], "")
    if not (whole + fraction).isdigit():
        raise ValueError(f"{digits!r} is not a number")
    return Decimal(f"{whole}.{fraction}")


def _scale(typed_unit: str, unit: str) -> Decimal:
    """What turns an amount of the typed unit into one of the setting's unit. A lone k stands for thousands."""
    typed_unit, unit = typed_unit.replace(" ", ""), _plain(unit).replace(" ", "")
    for sizes in _UNIT_FAMILIES:
        if typed_unit in sizes and unit in sizes:
            return Decimal(sizes[typed_unit]) / Decimal(sizes[unit])
    singular = unit.removesuffix("s") if len(unit) > len("ms") else unit
    if typed_unit in ("", unit, singular):
        return Decimal(1)
    if typed_unit in ("k", f"k{unit}"):
        return Decimal(1000)
    raise ValueError(f"{typed_unit!r} is not a unit of this setting")


def _advice(digits: str, spelling: Spelling) -> str:
    """The fraction is suggested with a point, which also works inside a list that commas separate."""
    whole, decimals = re.split("[.,]", digits)
    fraction = f"{whole}.{decimals}".rstrip("0").rstrip(".")
    if spelling.decimal_comma and _AMBIGUOUS.fullmatch(fraction):
        fraction += "0"
    return f"{digits} could be a whole number or a fraction; write {whole}{decimals} or {fraction}"
