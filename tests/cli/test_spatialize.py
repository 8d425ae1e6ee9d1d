"""`stem-workbench spatialize` and `workbench.spatialize` as their users meet them."""

import numpy as np
import pytest
import soundfile

import workbench
from tests.spatial.support import level_db
from tests.support import RATE, noise, tone
from workbench.cli import arguments
from workbench.cli.run import Terminal
from workbench.core.errors import WorkbenchError


@pytest.fixture
def spatialize(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("me@home.wav", noise(1, 9000).T, RATE, "FLOAT")
    soundfile.write("pair.wav", noise(2, 12_000, 1).T, RATE, "FLOAT")

    def run(*words):
        options = arguments.parse(["spatialize", *words])
        options.command.run(options, Terminal())
        return soundfile.read(options.output, dtype="float32")

    return run


def test_the_command_writes_what_the_function_returns(spatialize):
    written, rate = spatialize("me@home.wav@270", "--set", "room=35", "pair.wav@-20,10,2,40,90", "-o", "out.wav")
    sources = [(noise(1, 9000), -90), (noise(2, 12_000, 1), -20, 10, 2, 40, 90)]
    assert rate == RATE
    np.testing.assert_allclose(written.T, workbench.spatialize(sources, RATE, room=35), atol=1e-6)


def test_files_of_other_rates_keep_their_pitch_and_side(spatialize):
    soundfile.write("low.wav", tone(3000, 0.5, 16_000).T, 16_000)
    written, rate = spatialize("low.wav@90", "me@home.wav@0,0,10", "-o", "out.wav")
    assert rate == RATE
    assert np.abs(np.fft.rfft(written[:, 0], RATE)).argmax() == 3000
    assert -np.diff(level_db(written.T)) > 3


@pytest.mark.parametrize(("channel", "side"), [(0, 1), (1, -1), (2, 0), (4, 1), (5, -1)])
def test_a_surround_file_keeps_each_speaker_on_its_side(spatialize, channel, side):
    surround = np.zeros((9000, 6), np.float32)
    surround[:, channel] = noise(1, 9000)[0]
    soundfile.write("surround.flac", surround, RATE)  # In FLAC, six channels are 5.1.
    left, right = level_db(spatialize("surround.flac@0,0,1.5,180", "--set", "room=0", "-o", "out.wav")[0].T)
    assert side * (left - right) > 6 if side else abs(left - right) < 0.5


def test_too_loud_a_mix_is_kept_in_float_and_turned_down_with_a_notice_otherwise(spatialize, capsys):
    soundfile.write("loud.wav", tone(500, 0.2, level=0.9).T, RATE)
    kept, _ = spatialize("loud.wav@90,0,0.5", "-o", "out.wav")
    lowered, _ = spatialize("loud.wav@90,0,0.5", "-o", "out.flac")
    assert np.abs(kept).max() > 2
    np.testing.assert_allclose(lowered, kept * np.abs(lowered).max() / np.abs(kept).max(), atol=1e-5)
    assert "turned down" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["pair.wav"], "needs a place"),
        (["pair.wav@left"], "pair.wav@left: azimuth_deg"),
        (["pair.wav@nan"], "azimuth_deg"),
        (["pair.wav@0,91"], "elevation_deg"),
        (["pair.wav@0,0,1,0,0,0"], "first one or more"),
        (["gone.wav@0"], "gone.wav"),
        (["pair.wav@0", "--hrtf", "pair.wav"], "not a SOFA file"),
        (["pair.wav@0", "--set", "rooom=1"], "no parameter"),
        (["pair.wav@0", "-o", "pair.wav", "--overwrite"], "never replaced"),
        (["pair.wav@0", "-o", "me@home.wav"], "already exists"),
        (["pair.wav@0", "-o", "out.txt"], "must end in"),
    ],
)
def test_mistakes_are_named_and_write_nothing(spatialize, tmp_path, words, cause):
    with pytest.raises(WorkbenchError, match=cause):
        spatialize("-o", "out.wav", *words)
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    "sources", [[], [noise()], [(noise(),)], [(noise(), "left")], [(np.array([0, np.nan]), 0)], [(np.ones(9, int), 0)]]
)
def test_the_function_refuses_what_it_cannot_place(sources):
    with pytest.raises(WorkbenchError):
        workbench.spatialize(sources, RATE)
