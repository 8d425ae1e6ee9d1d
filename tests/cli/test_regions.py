"""Regions from the command line, judged by the written files."""

import numpy as np
import pytest
import soundfile

from tests.cli.support import write
from tests.support import RATE, noise, tone
from workbench.engine.regions import FADE_S
from workbench.project.recipes import find_recipe


def test_a_region_changes_no_sample_outside_its_fades(command):
    write("song.wav", noise(2, RATE))
    separate = ("separate", "song.wav", "--method", "hpss", "-o")
    assert command(*separate, "plain")[0] == 0
    assert command(*separate, "fixed", "--region", "0.2-0.4", "power=8", "--region", "600ms-0:00.8", "off")[0] == 0
    seconds = np.arange(RATE) / RATE
    is_inside = (np.abs(seconds - 0.3) <= 0.1 + FADE_S / 2) | (np.abs(seconds - 0.7) <= 0.1 + FADE_S / 2)
    plain, fixed = (soundfile.read(f"{folder}/song/harmonic.wav")[0] for folder in ("plain", "fixed"))
    np.testing.assert_array_equal(fixed[~is_inside], plain[~is_inside])
    assert (fixed != plain)[is_inside].mean() > 0.99
    assert not fixed[np.abs(seconds - 0.7) < 0.08].any()


@pytest.mark.parametrize(
    ("span", "setting", "cause"),
    [
        ("3", "off", "expected a span"),
        ("2-1", "off", "end after"),
        ("1-2", "on", "KEY=VALUE or off"),
        ("1-2", "x=1", "no parameter"),
    ],
)
def test_a_wrong_region_names_its_fault(command, span, setting, cause):
    code, _, errors = command("separate", "song.wav", "--method", "hpss", "-o", "out", "--region", span, setting)
    assert code != 0
    assert cause in errors[0]


def test_tuning_a_span_makes_a_region_and_keeps_the_other_settings(command):
    write("song/low.wav", tone(1000))
    write("song/high.wav", tone(4000))
    arguments = ("--method", "filter-split", "--vary", "cutoff_hz", "--pair", "low=low", "--pair", "high=high")
    assert command("tune", "song", *arguments, "--span", "0.2-0.6", "-o", "best.json")[0] == 0
    (step,) = find_recipe("best.json").chain.steps
    assert (step.separator.cutoff_hz, [region.span for region in step.regions]) == (200, [(0.2, 0.6)])
    assert 1000 < step.regions[0].changes["cutoff_hz"] < 4000
