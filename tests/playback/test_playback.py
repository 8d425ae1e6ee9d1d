"""Playback through a real PortAudio stream, checked by recording it."""

import os
import signal
import threading
import time
from contextlib import closing
from unittest import mock

import numpy as np
import pytest
import soundfile

from tests import loopback
from tests.loopback import LOOPBACK_RATE, Recorder, wait_until
from tests.support import demo, rendered, tone
from workbench.engine.scan import read_whole
from workbench.engine.signals import ArraySignal
from workbench.io.encoding.encoder import FORMATS
from workbench.methods.failures import MethodError
from workbench.methods.hpss import Hpss
from workbench.playback import prefetch
from workbench.playback.link import OutputChoice
from workbench.playback.player import Player
from workbench.project.practice import Practice
from workbench.tasks.export import export
from workbench.tasks.mixes import practised


@pytest.fixture
def player():
    with closing(Player()) as player:
        yield player


def record_to_the_end(player, choice=None, tail_s=0.2):
    with Recorder() as recorder:
        player.connect(choice)
        wait_until(lambda: player.status.callbacks > 20, player.poll)
        player.play()
        wait_until(lambda: not player.controls.playing, player.poll)
        time.sleep(tail_s)
    assert not player.device_problem
    return recorder.audio


def test_the_recording_equals_the_export(sound_server, player, tmp_path):
    rendition = rendered(Hpss(), demo(seconds=1.5), LOOPBACK_RATE)
    gains = dict(zip(rendition.lanes, (0.5, 1.25), strict=True))
    export({tmp_path / "mix.wav": rendition.mix(gains)}, FORMATS["wav"])
    exported = soundfile.read(tmp_path / "mix.wav", dtype="float32")[0].T

    player.load({address: rendition.signals[address] for address in gains}, gains)
    recording = record_to_the_end(player)

    start = np.flatnonzero(recording[0])[0] - np.flatnonzero(exported[0])[0]
    np.testing.assert_allclose(recording[:, start : start + exported.shape[1]], exported, atol=1e-6, rtol=0)
    assert not recording[:, start + exported.shape[1] :].any()


def test_the_recording_equals_the_export_at_another_speed_and_pitch(sound_server, player):
    mixture, practice = ArraySignal(0.5 * demo(seconds=0.6), LOOPBACK_RATE), Practice(0.75, -2)
    (exported,) = read_whole([practised({"mix": mixture}, practice)[0]["mix"]])

    player.load({"mixture": mixture}, {"mixture": 1.0})
    player.set_practice(practice)
    recording = record_to_the_end(player)

    start = np.flatnonzero(recording[0])[0] - np.flatnonzero(exported[0])[0]
    np.testing.assert_allclose(recording[:, start : start + exported.shape[1]], exported, atol=1e-6, rtol=0)
    assert player.position == mixture.length


@pytest.mark.parametrize("device_rate", [0, LOOPBACK_RATE], ids=["server-resamples", "we-resample"])
@pytest.mark.parametrize(
    ("rate", "names", "sounding", "ears"),
    [
        (44_100, ("FL", "FR"), 1, [False, True]),
        (22_050, ("FC",), 0, [True, True]),
        (44_100, ("FL", "FR", "FC", "LFE", "BL", "BR"), 4, [True, False]),
    ],
    ids=["stereo", "mono", "5.1"],
)
def test_files_play_at_their_pitch_on_a_48_khz_stereo_device(
    sound_server, player, rate, names, sounding, ears, device_rate
):
    audio = np.zeros((len(names), round(0.25 * rate)), np.float32)
    audio[sounding] = tone(1000, 0.25, rate)
    mixture = ArraySignal(audio, rate)
    mixture.channel_names = names
    player.load({"mixture": mixture}, {"mixture": 1.0})
    recording = record_to_the_end(player, OutputChoice(rate=device_rate), tail_s=0)

    assert (np.abs(recording).max(axis=1) > 0.01).tolist() == ears
    spectrum = np.abs(np.fft.rfft(recording.sum(axis=0), 10 * LOOPBACK_RATE))
    assert spectrum.argmax() / 10 == pytest.approx(1000, abs=1)


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["disappears", "freezes"])
def test_a_lost_device_is_reported_and_playback_goes_on_after_reconnecting(sound_server, player, blow):
    player.load({"mixture": ArraySignal(tone(440, 30, LOOPBACK_RATE), LOOPBACK_RATE)}, {"mixture": 1.0})
    with Recorder():
        player.play()
        wait_until(lambda: player.position > 5000, player.poll)
    os.kill(sound_server, blow)
    with mock.patch("workbench.playback.link._TIMEOUT_S", 0.3):
        wait_until(lambda: not player.controls.playing, player.poll)
    assert "sound" in player.device_problem
    stopped_at = player.position

    with loopback.loopback(), Recorder() as recorder:
        player.play()
        assert player.position == stopped_at
        wait_until(lambda: np.abs(recorder.audio).max() > 0.4, player.poll)
        assert not player.device_problem


def test_having_no_device_is_reported(player, tmp_path, monkeypatch):
    (tmp_path / "asound.conf").write_text("")
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "asound.conf"))
    player.load({"mixture": ArraySignal(tone(440), 44_100)}, {"mixture": 1.0})
    player.choice = OutputChoice("a device that nobody has")
    player.play()
    wait_until(lambda: not player.controls.playing, player.poll)
    assert player.device_problem


def test_a_piece_that_takes_two_seconds_to_render_leaves_no_gap(sound_server, player):
    class Slow(ArraySignal):
        def _read(self, start, stop, scope):
            if start <= 3 * LOOPBACK_RATE < stop:
                time.sleep(2)
            return super()._read(start, stop, scope)

    player.load({"stem": Slow(tone(1000, 30, LOOPBACK_RATE, 0.25), LOOPBACK_RATE)}, {"stem": 1.0})
    player.play()
    wait_until(lambda: player.status.position > 3.1 * LOOPBACK_RATE, player.poll, timeout=15)
    assert player.status.starved == 0


def test_the_previous_sound_plays_on_while_new_settings_are_slow_to_render(sound_server, player):
    ready = threading.Event()

    class Slow(ArraySignal):
        def _read(self, start, stop, scope):
            ready.wait(20)
            return super()._read(start, stop, scope)

    def level():
        return round(player.status.peaks.get("stem", 0), 2)

    player.load({"stem": ArraySignal(tone(1000, 30, LOOPBACK_RATE, 0.25), LOOPBACK_RATE)}, {"stem": 1.0})
    player.play()
    wait_until(lambda: level() == 0.25, player.poll)
    player.load({"stem": Slow(tone(1000, 30, LOOPBACK_RATE, 0.5), LOOPBACK_RATE)}, {"stem": 1.0})
    beyond_the_lookahead = player.status.position + (prefetch._LOOKAHEAD_S + 0.5) * LOOPBACK_RATE
    wait_until(lambda: player.status.position > beyond_the_lookahead, player.poll, timeout=15)
    assert level() == 0.25
    ready.set()
    wait_until(lambda: level() == 0.5, player.poll)
    assert player.status.starved == 0


def test_a_failing_method_is_reported_without_stopping_playback(sound_server, player):
    class Failing(ArraySignal):
        def _read(self, start, stop, scope):
            raise MethodError(Hpss(), "render", "a mistake")

    sound = tone(1000, 30, LOOPBACK_RATE, 0.25)
    player.load({"stem": ArraySignal(sound, LOOPBACK_RATE)}, {"stem": 1.0})
    player.play()
    player.load({"stem": Failing(sound, LOOPBACK_RATE)}, {"stem": 1.0})
    with pytest.raises(MethodError):
        wait_until(lambda: False, player.poll)
    assert player.controls.playing
