"""The stage in the mixer, and through a real PortAudio stream."""

import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from tests.loopback import LOOPBACK_RATE as RATE
from tests.loopback import Recorder, wait_until
from tests.spatial.support import keep_moving, level_db, scene_of, share_above_2_khz_db, start_playing
from tests.support import noise, tone
from workbench.engine.scan import read_whole
from workbench.engine.signals import ArraySignal
from workbench.playback.mixer import Mixer
from workbench.playback.player import Player
from workbench.playback.protocol import BLOCK, Controls, Delivery
from workbench.project.stage import Acoustics, Listener, Place, Stage
from workbench.spatial.binaural_filters import prepare_filters
from workbench.spatial.signals import BinauralMix, Feed

FRAMES = 512
LENGTH = 6 * BLOCK
SINE = np.repeat(tone(440, 2, RATE, 0.2)[:, :LENGTH], 2, axis=0)


@pytest.fixture(scope="module")
def ears():
    return prepare_filters(Stage(), RATE)


def playing(audio, scene, ears, **controls):
    mixer = Mixer(FRAMES)
    mixer.filters, mixer.controls = ears, Controls(LENGTH, True, gains={("a",): (1.0,)}, scene=scene, **controls)
    blocks = np.split(Feed(ArraySignal(audio, RATE)).read(0, LENGTH)[None], 6, axis=-1)
    mixer.receive(Delivery(1, ("a",), dict(enumerate(blocks)), frozenset(range(6))))
    return mixer


def pull(mixer, count):
    return np.concatenate([mixer.pull() for _ in range(count)], axis=1)


def exported(audio, scene, ears, gains=(1.0,)):
    return read_whole([BinauralMix([Feed(ArraySignal(sound, RATE)) for sound in audio], gains, scene, ears)])[0]


def test_a_move_is_complete_after_one_block(ears):
    sound, before, after = noise(2, LENGTH), scene_of({"a": Place(90)}), scene_of({"a": Place(-35, 10, 2, 40)})
    mixer = playing(sound, before, ears)
    np.testing.assert_allclose(pull(mixer, 9), exported([sound], before, ears)[:, : 9 * FRAMES], atol=1e-5)
    mixer.controls = replace(mixer.controls, scene=after)
    mixer.pull()
    np.testing.assert_allclose(pull(mixer, 5), exported([sound], after, ears)[:, 10 * FRAMES : 15 * FRAMES], atol=1e-5)


def test_a_crowd_that_is_moved_twice_ends_where_it_was_put_last(ears):
    sound, others = noise(2, LENGTH), dict.fromkeys("bcdefgh", Place())
    mixer = playing(sound, scene_of({"a": Place(), **others}), ears)
    for blocks, azimuth in ((5, 40), (1, -70)):
        pull(mixer, blocks)
        mixer.controls = replace(mixer.controls, scene=scene_of({"a": Place(azimuth), **others}))
    pull(mixer, 2)
    expected = exported([sound], scene_of({"a": Place(-70)}), ears)[:, 8 * FRAMES : 10 * FRAMES]
    np.testing.assert_allclose(pull(mixer, 2), expected, atol=1e-5)


def test_after_a_seek_an_orbit_is_where_the_export_has_it(ears):
    sound, scene = noise(2, LENGTH), scene_of({"a": Place(orbit_deg_s=300)}, room=0)
    mixer = playing(sound, scene, ears)
    pull(mixer, 5)
    mixer.controls = replace(mixer.controls, seek_number=1, seek_to=20_001)
    pull(mixer, 3)
    expected = exported([sound], scene, ears)[:, 20_001 + 3 * FRAMES :][:, : 8 * FRAMES]
    np.testing.assert_allclose(pull(mixer, 8), expected, atol=1e-5)


def test_sounds_keep_their_past_when_another_joins_the_stage(ears):
    sounds, places = (
        [noise(2, LENGTH, seed) for seed in range(3)],
        {"a": Place(90), "b": Place(0, 0, 2, 40), "c": Place(-60)},
    )
    scene, mixer = scene_of(places), Mixer(FRAMES)
    mixer.filters, mixer.controls = ears, Controls(LENGTH, True, gains={tuple(places): (1.0,) * 3}, scene=scene)
    feeds = np.array([Feed(ArraySignal(sound, RATE)).read(0, 3 * BLOCK) for sound in sounds])
    mixer.receive(Delivery(1, tuple(places), dict(enumerate(np.split(feeds, 3, axis=-1))), frozenset(range(3))))
    before = pull(mixer, 5)
    mixer.controls = replace(mixer.controls, scene=scene_of({"silent": Place(), **places}))
    heard = np.concatenate([before, pull(mixer, 5)], axis=1)
    np.testing.assert_allclose(heard, exported(sounds, scene, ears, [1.0] * 3)[:, : 10 * FRAMES], atol=1e-5)


LEFT = scene_of({"a": Place(90)})
ORBIT = scene_of({"a": Place(orbit_deg_s=360)})


@pytest.mark.parametrize(
    ("scene", "change"),
    [
        (LEFT, {"scene": scene_of({"a": Place(-90)})}),
        (LEFT, {"scene": scene_of({"a": Place(90, width_deg=120)})}),
        (LEFT, {"scene": scene_of({"a": Place(90)}, Listener(180))}),
        (LEFT, {"scene": scene_of({"a": Place(90)}, room=100)}),
        (LEFT, {"scene": scene_of({"b": Place(90)})}),
        (LEFT, {"scene": None}),
        (None, {"scene": LEFT}),
        (LEFT, {"playing": False}),
        (ORBIT, {"seek_number": 1, "seek_to": 1001}),
        (LEFT, {"ears": Acoustics(equalise=False, room_size="large")}),
    ],
    ids=["jump", "widen", "turn", "room", "other-lanes", "off", "on", "pause", "seek-in-orbit", "other-ears"],
)
def test_no_change_clicks(ears, scene, change):
    mixer, unchanged = playing(SINE, scene, ears), pull(playing(SINE, scene, ears), 70)
    before = pull(mixer, 40)
    if "ears" in change:
        mixer.filters = prepare_filters(Stage(acoustics=change["ears"]), RATE)
    else:
        mixer.controls = replace(mixer.controls, **change)
    heard = np.concatenate([before, pull(mixer, 30)], axis=1)
    assert not np.allclose(heard, unchanged, atol=0.02)
    assert share_above_2_khz_db(heard[:, 25 * FRAMES :], RATE) < -60


def test_the_recording_equals_the_export_with_its_tail(sound_server, ears):
    sounds = {"mono": noise(1, 30_000, 1, 0.05), "stereo": noise(2, 30_000, 2, 0.05)}
    gains = {"mono": 0.5, "stereo": 1.25}
    scene = scene_of({"mono": Place(20, orbit_deg_s=-200), "stereo": Place(-50, 15, 2, 30)}, Listener(10, 0.3, 0.2))
    expected = exported(sounds.values(), scene, ears, list(gains.values()))
    with closing(Player()) as player, Recorder() as recorder:
        player.load({name: ArraySignal(sound, RATE) for name, sound in sounds.items()}, gains, stage=(scene, ears))
        start_playing(player)
        wait_until(lambda: not player.controls.playing, player.poll)
        time.sleep(0.5)
    recording = recorder.audio
    start = np.argmax(np.abs(recording[0]) > 0.01) - np.argmax(np.abs(expected[0]) > 0.01)
    np.testing.assert_allclose(recording[:, start : start + expected.shape[1]], expected, atol=1e-5, rtol=0)


def test_a_tone_dragged_and_jumped_is_recorded_without_clicks(sound_server, ears):
    lanes = {"a": ArraySignal(tone(440, 30, RATE, 0.2), RATE)}
    with closing(Player()) as player, Recorder() as recorder:

        def move(azimuth):
            player.load(lanes, {"a": 1.0}, stage=(scene_of({"a": Place.at([azimuth])}), ears))

        move(0)
        start_playing(player)
        wait_until(lambda: player.position > RATE // 2, player.poll)
        first = recorder.audio.shape[1]
        keep_moving(player, lambda step: move(31 * step if step < 25 else 90 + 180 * (step // 8)), 1.0)
        recording = recorder.audio[:, first:]
    sides = [-np.diff(level_db(piece))[0] for piece in np.array_split(recording, 20, axis=1)]
    assert min(sides) < -2 and max(sides) > 2
    assert share_above_2_khz_db(recording, RATE) < -60
