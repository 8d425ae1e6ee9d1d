"""Typed numbers and choices mean what was typed, in every locale, or are refused."""

import argparse
import math
import re

import numpy as np
import pytest
from babel.numbers import format_decimal

from workbench.cli import arguments, tune
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Choice, Number
from workbench.core.typed_text import AmbiguousNumber, Spelling, parse_choice, parse_number, parse_sideways
from workbench.methods.registry import METHODS, make_separator

LOCALES = ["en_US", "de_DE", "fr_FR", "de_CH", "ar_EG", "ar_MA", "fa_IR", "en_IN", "sv_SE", "pt_BR"]
ENGLISH, GERMAN = Spelling(), Spelling(decimal_comma=True, group_mark=".")


@pytest.fixture(params=LOCALES)
def any_locale(request, monkeypatch):
    monkeypatch.setenv("LC_ALL", f"{request.param}.UTF-8")
    return request.param


@pytest.mark.parametrize("spelling", [ENGLISH, GERMAN])
def test_spellings_that_mean_the_same_everywhere(spelling):
    meanings = {
        "": {"1.5": 1.5, "0,5": 0.5, ".5": 0.5, "5.": 5, "0.125": 0.125, "0,125": 0.125, "1e-3": 0.001, "1_000": 1000},
        "samples": {"2k": 2000, "1 sample": 1, "10 000": 1e4, "10’000": 1e4, "1,000,000": 1e6, "1.000.000": 1e6},
        "Hz": {"200 Hz": 200, "200hz": 200, "1k": 1000, "1.1 kHz": 1100, "1.234,5": 1234.5, "1,234.5": 1234.5},
        "dB": {"−3 dB": -3, "+3db": 3, "-inf": -math.inf, "٣٫٥": 3.5, "1234.567": 1234.567},
        "ms": {"2 s": 2000, "0.07s": 70, "500 µs": 0.5, "0:01.5": 1500},
        "s": {"250 ms": 0.25, "1:30": 90, "-0:01.250": -1.25, "1:02:03": 3723, "2 min": 120},
        "kbit/s": {"96 kbit/s": 96, "96k": 96, "96 kbps": 96, "96000 bit/s": 96},
        "m": {"50 cm": 0.5, "2m": 2},
        "°/s": {"30°/s": 30},
        "cycles/kHz": {"2 cycles/kHz": 2},
    }
    for unit, values in meanings.items():
        assert {text: parse_number(text, unit, spelling) for text in values} == values


@pytest.mark.parametrize(
    "text",
    [
        "",
        "loud",
        "nan",
        "1.2.3",
        "1,2,3",
        "1 2",
        "1,23.4",
        "--1",
        "1e",
        "1e9999",
        "3 dB",
        "2 m",
        "1:75",
        "10³",
        "1k5",
        ",",
    ],
)
def test_what_is_no_time_is_refused(text):
    with pytest.raises(ValueError, match="not a"):
        parse_number(text, "ms", ENGLISH)


@pytest.mark.parametrize(
    ("text", "spelling", "advice"),
    [
        ("1,414", ENGLISH, "1414 or 1.414"),
        ("10,000", ENGLISH, "10000 or 10"),
        ("10.000", GERMAN, "10000 or 10"),
        ("1.414", GERMAN, "1414 or 1.4140"),
    ],
)
def test_the_ambiguous_is_refused_with_advice_that_works(text, spelling, advice):
    with pytest.raises(AmbiguousNumber, match=f"write {re.escape(advice)}$"):
        parse_number(text, "", spelling)
    whole, fraction = (parse_number(suggested, "", spelling) for suggested in advice.split(" or "))
    assert whole == pytest.approx(1000 * fraction)


def test_groups_are_read_where_no_fraction_could_be_meant():
    cutoff, length = Number("", "", 20, 20_000, unit="Hz"), Number("", "", 1, 32_768, integer=True)
    assert (cutoff.read("10.000", GERMAN), length.read("16,384", ENGLISH)) == (10_000, 16_384)
    with pytest.raises(AmbiguousNumber):  # 1500 is out of range, which is no reason to take 1.5.
        Number("", "", 1, 1000).read("1,500", ENGLISH)


def test_what_a_locale_writes_is_read_rightly_or_refused(any_locale):
    for value in (0.125, -1.414, 1.5, 999, 1414, 10_000, 123_456, 1234.567, -12_345_678.5):
        text = format_decimal(value, locale=any_locale, numbering_system="default")
        try:
            assert parse_number(text) == value
        except AmbiguousNumber:
            assert value in (1414, 10_000, 123_456)


def test_what_a_field_shows_reads_back(any_locale):
    spelling, random = Spelling.of_environment(), np.random.default_rng(0)
    for digits, exponent in zip(random.integers(-9999, 9999, 300), random.integers(-9, 6, 300), strict=True):
        value = float(f"{digits}e{exponent}")
        assert parse_number(spelling.format(value), "", spelling) == value


def test_a_script_with_decimal_points_is_never_misread(any_locale):
    assert make_separator("hpss", {"margin": "1.5"}).margin == 1.5
    assert make_separator("repet-sim", {"gap_s": "0.125"}).gap_s == 0.125
    if Spelling.of_environment().decimal_comma:
        with pytest.raises(WorkbenchError, match=r"margin: 1\.125 .* write 1125 or 1\.1250"):
            make_separator("hpss", {"margin": "1.125"})
    else:
        assert make_separator("hpss", {"margin": "1.125"}).margin == 1.125


@pytest.mark.parametrize(
    ("variables", "decimal_comma"),
    [
        ({"LANG": "de_DE@euro"}, True),
        ({"LANG": "de_DE.UTF-8", "LC_NUMERIC": "en_GB.UTF-8"}, False),
        ({"LC_ALL": "C.UTF-8", "LC_NUMERIC": "de_DE"}, False),
        ({"LANG": "en_US.UTF-8", "LANGUAGE": "de"}, False),
        ({"LANG": "../no such"}, False),
    ],
)
def test_the_locale_is_found_as_posix_says(monkeypatch, variables, decimal_comma):
    for name in ("LC_ALL", "LC_NUMERIC", "LANG", "LANGUAGE"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert Spelling.of_environment().decimal_comma == decimal_comma


@pytest.mark.parametrize("method", METHODS.values())
def test_every_setting_takes_what_the_window_shows_for_it(method):
    for parameter in method.declared().values():
        if isinstance(parameter, Number):
            assert parameter.parse(f"{parameter.maximum:g} {parameter.unit}") == parameter.maximum
            assert not parameter.zero or parameter.parse(parameter.zero.upper()) == 0
        if isinstance(parameter, Choice):
            assert [parameter.parse(label.upper()) for label in parameter.options.values()] == list(parameter.options)


def test_a_value_outranks_a_label_and_a_shared_label_is_refused():
    assert parse_choice("B", {"a": "b", "b": "c"}) == "b"
    with pytest.raises(ValueError, match="not one of"):
        parse_choice("same", {"a": "Same", "b": "same"})


def test_sides():
    assert [parse_sideways(text, "°") for text in ("30° L", "30r", "22,5 Right", "−30")] == [30, -30, -22.5, -30]


def test_options_of_commands(capsys, monkeypatch):
    options = arguments.parse(["picture", "song.wav", "--start", "1:30", "--stop", "2,5min", "-o", "out.png"])
    assert (options.start, options.stop) == (90, 150)
    assert arguments.parse(["separate", "a.wav", "--method", "hpss", "--format", "FLAC", "-o", "."]).format == "flac"
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    with pytest.raises(SystemExit):
        arguments.parse(["picture", "song.wav", "--stop", "1.200", "-o", "out.png"])
    assert "write 1200 or 1.2" in capsys.readouterr().err


def test_the_time_that_tune_judges_is_read_like_any_other():
    parser = argparse.ArgumentParser()
    tune.declare(parser)
    words = ["song", "--method", "hpss", "-o", "tuned.json", "--seconds"]
    assert [parser.parse_args([*words, text]).seconds for text in ("1:30", "2,5", "inf")] == [90, 2.5, math.inf]
