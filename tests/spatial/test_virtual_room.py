import numpy as np
import pytest
from scipy.signal import fftconvolve

import workbench
from tests.spatial.reverberation import reverberation_times
from tests.support import noise
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.engine.signals import ArraySignal
from workbench.project.stem_files import sources_for_opening
from workbench.spatial.virtual_room import VirtualRoom
from workbench.tasks.virtual_room import record

RATE = 8000


def stems(*names, samples=RATE):
    return {name: ArraySignal(noise(2, samples, seed), RATE) for seed, name in enumerate(names)}


def test_a_recording_opens_as_a_mixture_that_is_the_sum_of_its_references(tmp_path):
    room, parts = VirtualRoom(), stems("a", "b", samples=300_000)
    record(room, list(parts.items()), tmp_path / "take")
    sources = sources_for_opening([tmp_path / "take"])
    assert [(s.role, s.path.stem) for s in sources] == [("mixture", "mixture"), ("reference", "a"), ("reference", "b")]
    mixture, first, second = (workbench.load(source.path)[0] for source in sources)
    np.testing.assert_array_equal(mixture, first + second)
    expected = fftconvolve(parts["b"].read(0, 300_000).mean(axis=0)[None], room.responses(2, RATE)[1], axes=1)
    np.testing.assert_allclose(second, expected[:, :300_000], atol=1e-5)


def test_awkward_names_and_unequal_stems_all_come_back(tmp_path):
    parts = stems("Mixture", "a/b", "A_B") | {"fast": ArraySignal(noise(1, 3 * RATE), 2 * RATE)}
    record(VirtualRoom(reverberation_s=0), list(parts.items()), tmp_path)
    sources = sources_for_opening([tmp_path])
    assert [source.role for source in sources] == ["mixture"] + 4 * ["reference"]
    assert {workbench.load(source.path)[0].shape for source in sources} == {(3, 3 * RATE)}


def test_cancelling_leaves_nothing_and_audio_is_never_replaced(tmp_path):
    def cancel_late(done):
        if done > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        record(VirtualRoom(), list(stems("a").items()), tmp_path / "take", cancel_late)
    assert not list(tmp_path.iterdir())
    (tmp_path / "a.wav").write_text("mine")
    with pytest.raises(WorkbenchError, match="already holds audio"):
        record(VirtualRoom(), list(stems("a").items()), tmp_path)
    assert (tmp_path / "a.wav").read_text() == "mine"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"distance_m": 8}, "do not fit"),
        ({"spacing_cm": 200, "microphones": 4}, "microphones do not fit"),
        ({"distance_m": 0.3, "spread_deg": 180}, "within 20 cm"),
    ],
)
def test_impossible_geometry_is_refused_and_shown(settings, message, tmp_path):
    room = VirtualRoom(**settings)
    assert message in room.plan(["a", "b"]).caption
    with pytest.raises(WorkbenchError, match=message):
        record(room, list(stems("a", "b").items()), tmp_path)


def test_the_first_stem_is_on_the_left_with_the_first_microphone():
    room = VirtualRoom(reverberation_s=0, microphones=2, spacing_cm=50)
    left, right = (curve.x[0] for curve in room.plan(["a", "b"]).curves if curve.stem)
    arrivals = np.abs(room.responses(2, RATE)).argmax(axis=2)
    assert left < right
    assert np.diff(arrivals).ravel() == pytest.approx(
        np.array([1, -1]) * 0.5 * np.sin(np.radians(50)) / 343 * RATE, abs=1
    )


def test_reverberation_times_of_a_known_decay():
    times = reverberation_times(10 ** (-3 * np.arange(2 * RATE) / (0.7 * RATE)), RATE)
    assert (times.early_s, times.full_s) == pytest.approx((0.7, 0.7), rel=0.01)


@pytest.mark.parametrize("seconds", [0.3, 1.2])
def test_rooms_ring_as_asked_and_directional_sources_decay_sooner(seconds):
    def times(directivity):
        room = VirtualRoom(reverberation_s=seconds, directivity=directivity)
        return reverberation_times(room.responses(2, 16_000), 16_000)

    everywhere = times("omnidirectional")
    assert everywhere.full_s == pytest.approx(seconds, rel=0.1)
    assert times("directional").early_s < everywhere.early_s
