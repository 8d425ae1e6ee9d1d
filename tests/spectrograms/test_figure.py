"""Exported pictures and numbers."""

import tracemalloc

import numpy as np
import pytest
from matplotlib.image import imread

import workbench
from tests.support import RATE, noise, tone
from workbench.engine.signals import ArraySignal
from workbench.spectrograms.figure import Figure, Tint, drawable
from workbench.spectrograms.settings import DEFAULT_VIEW

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NAMES = ("_鼓 🎸 $x^$ <b>", "two\nlines \x00\udc80")


def by_stem():
    low, high = tone(200, 0.5), tone(5000, 0.5)
    stems = [Tint(NAMES[0], ArraySignal(low, RATE), "#ff0000"), Tint(NAMES[1], ArraySignal(high, RATE), "#0000ff")]
    return Figure(ArraySignal(low + high, RATE), DEFAULT_VIEW, " ".join(NAMES), 0, RATE // 2, stems=stems)


def test_a_picture_by_stem_has_their_colours_and_a_legend_below(tmp_path):
    by_stem().save(tmp_path / "figure.png")
    red, _, blue, _ = np.moveaxis(imread(tmp_path / "figure.png"), 2, 0)
    lower, upper = (np.flatnonzero(lead[:890, 1000] > 0.3) for lead in (red - blue, blue - red))
    assert upper.max() < 400 < lower.min()
    assert (red - blue)[1000:].max() == (blue - red)[1000:].max() == 1


def test_names_stay_text_in_a_vector_picture(tmp_path):
    by_stem().save(tmp_path / "figure.svg")
    assert (tmp_path / "figure.svg").read_text("utf-8").count("$x^$ &lt;b&gt;") == 2


def test_what_no_font_can_draw_is_spelled_out():
    assert drawable(["é\nж \U0010fffd\x00", "a" + "x" * 99 + "z"], 24)[0] == [
        "é ж [U+10FFFD][U+0000]",
        "axxxxxxxxxxx…xxxxxxxxxxxz",
    ]


def test_numbers_are_those_of_python_and_are_never_held_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("workbench.spectrograms.analyser._MAX_PART_VALUES", 2**14)
    audio, view = noise(), DEFAULT_VIEW.changed({"channel": "each", "window_length": 512, "hop": 8})
    expected = workbench.spectrogram(audio, RATE, **view.measured.values())
    tracemalloc.start()
    Figure(ArraySignal(audio, RATE), view, "", 0, RATE).save(tmp_path / "numbers.npz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with np.load(tmp_path / "numbers.npz") as numbers:
        np.testing.assert_array_equal(numbers["values"], expected)
        assert numbers["values"].shape[1:] == (len(numbers["frequencies_hz"]), len(numbers["times_s"]))
    assert peak < expected.nbytes / 2
