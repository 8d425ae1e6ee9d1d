"""Plain functions as methods."""

from typing import Annotated, Literal

import numpy as np
import pytest

import workbench
from tests.support import RATE, noise
from workbench.core.parameters import Choice, Switch
from workbench.plugin import Number, WorkbenchError, check_separator, separator


@separator("shifted")
def roll_over(
    audio,
    rate,
    samples: Annotated[int, Number("Shift", "", 0, 100)] = 3,
    invert: bool = False,
    edge: Literal["wrap", "zero"] = "wrap",
):
    """Shifts the audio,
    in place.

    This is no part of the summary.
    """
    audio[:] = np.roll(audio, samples, axis=1)
    audio[:, : samples if edge == "zero" else 0] = 0
    return {"shifted": -audio.astype(float) if invert else audio}


def test_a_function_is_described_by_its_name_docstring_and_annotations():
    described = (roll_over.name, roll_over.title, roll_over.summary)
    assert described == ("roll-over", "Roll over", "Shifts the audio, in place.")
    assert [type(parameter) for parameter in roll_over.declared().values()] == [Number, Switch, Choice]
    with pytest.raises(WorkbenchError, match="samples must be a whole number"):
        roll_over(samples=2.5)


def test_it_gets_the_whole_audio_and_what_it_leaves_is_the_residual():
    audio = noise(samples=300_000)
    untouched = audio.copy()
    stems = workbench.separate(audio, RATE, roll_over(samples="7", invert=True))
    assert list(stems) == ["shifted", "residual"]
    np.testing.assert_array_equal(stems["shifted"], -np.roll(untouched, 7, axis=1))
    np.testing.assert_allclose(sum(stems.values()), untouched, atol=1e-6)
    np.testing.assert_array_equal(audio, untouched)


def test_it_keeps_the_contract():
    check_separator(roll_over, [noise(samples=20_000)])


def test_it_can_ask_for_a_rate_a_channel_count_and_progress():
    seen = set()

    @separator("low", residual="high", rate=8000, channels=1)
    def narrow(audio, rate, progress):
        progress(0.5)
        seen.add((audio.shape, rate))
        return {"low": audio[0]}

    audio = noise()
    stems = workbench.separate(audio, RATE, narrow)
    assert seen == {((1, 8000), 8000)}
    assert np.var(stems["low"]) / np.var(audio) == pytest.approx(8000 / RATE, rel=0.15)
    np.testing.assert_allclose(stems["low"] + stems["high"], audio, atol=1e-6)


def test_without_a_residual_its_stems_must_add_up():
    @separator("one", "other", residual=None)
    def halves(audio, rate, other: Annotated[float, Number("", "", 0, 1)] = 0.5):
        return {"other": other * audio, "one": audio / 2}

    assert list(workbench.separate(noise(), RATE, halves)) == ["one", "other"]
    with pytest.raises(WorkbenchError, match="give it a residual"):
        workbench.separate(noise(), RATE, halves(other=0.4))


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (lambda audio: audio, r"must return a dict of the stems \['part'\], not ndarray"),
        (lambda audio: {"prat": audio}, r"not the stems \['prat'\]"),
        (lambda audio: {"part": audio.T}, r"'part' is shaped \(44100, 2\)"),
        (lambda audio: {"part": audio * np.nan}, "NaN"),
        (lambda audio: {"part": audio * 1j}, "complex"),
        (lambda audio: {}["key"], r"failed in separate: KeyError: 'key' \(test_function.py, line \d+\)"),
    ],
)
def test_a_wrong_result_is_explained(result, words):
    @separator("part")
    def faulty(audio, rate):
        return result(audio)

    with pytest.raises(WorkbenchError, match=words):
        workbench.separate(noise(), RATE, faulty)


@pytest.mark.parametrize(
    ("stems", "function", "words"),
    [
        ((), lambda audio, rate: {}, "name the stems"),
        (("residual",), lambda audio, rate: {}, "need different names"),
        (("part",), lambda audio: {}, "the audio and the rate"),
        (("part",), lambda audio, rate, size: {}, "size needs a default"),
        (("part",), lambda audio, rate, size=3: {}, "size needs an annotation"),
    ],
)
def test_a_wrong_declaration_is_explained(stems, function, words):
    with pytest.raises(WorkbenchError, match=words):
        separator(*stems)(function)
