from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import soxr
from scipy.signal import fftconvolve

import workbench
from tests.support import assert_any_cut_gives_the_same_samples, demo, in_best_order, noise, si_sdr, snr_db, stems_of
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.engine.engine import Engine
from workbench.engine.signals import ArraySignal
from workbench.methods.contract import Layout
from workbench.methods.room.method import Room
from workbench.project.model import Project
from workbench.project.steps import MIXTURE
from workbench.spatial.virtual_room import VirtualRoom

RATE = 8000
ALGORITHMS = ("auto", "fd-ica", "auxiva", "ilrma")
SPACING_CM = 8


@cache
def images(sources=2, microphones=2):
    """Bursts of noise from left to right in a simulated room, shaped (sources, microphones, samples)."""
    random = np.random.default_rng(sources)
    envelopes = np.repeat(random.random((sources, 30)) ** 4, RATE // 5, axis=1)
    room = VirtualRoom(microphones=microphones, spacing_cm=SPACING_CM, reverberation_s=0.12, spread_deg=80)
    dry = envelopes * noise(sources, envelopes.shape[1])
    return fftconvolve(dry[:, None], room.responses(sources, RATE), axes=2)[..., : dry.shape[1]].astype(np.float32)


def fitted(room, audio, rate=RATE, progress=lambda done: None):
    layout = Layout(rate, *audio.shape)
    return layout, room.fit(lambda start, stop: SimpleNamespace(inputs=(audio[:, start:stop],)), layout, progress)


def scores_db(references, stems):
    """In order, so it also checks that the stems run from left to right."""
    return np.array(list(map(si_sdr, references, stems.values())))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("count", [2, 3])
def test_stems_are_the_images_from_left_to_right(algorithm, count):
    truth = images(count, count)
    stems = stems_of(Room(algorithm=algorithm, spacing_cm=SPACING_CM), truth.sum(axis=0), RATE)
    assert list(stems) == [f"source-{index + 1}" for index in range(count)]
    assert scores_db(truth, stems).min() > (12 if count == 2 else 6)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_fewer_sources_than_microphones_leave_a_residual(algorithm):
    truth = images(2, 4)
    stems = stems_of(Room(algorithm=algorithm, sources=2), truth.sum(axis=0), RATE)
    assert list(stems) == ["source-1", "source-2", "residual"]
    assert scores_db(truth, stems).min() > 10
    np.testing.assert_allclose(sum(stems.values()), truth.sum(axis=0), atol=1e-5)


def test_the_guided_run_stands_in_for_filters_that_would_be_too_large(monkeypatch):
    monkeypatch.setattr("workbench.methods.room.fitting._MAX_FILTER_BYTES", 0)
    assert scores_db(images(), stems_of(Room(starts=2), images().sum(axis=0), RATE)).min() > 12


@pytest.mark.parametrize("room", [Room(sources=2), Room(algorithm="auxiva", window_length=501, hop=111)])
def test_any_cut_gives_the_same_samples(room):
    assert_any_cut_gives_the_same_samples(room, images(3, 3).sum(axis=0), RATE)


def test_a_high_rate_separates_as_well_and_any_cut_gives_the_same_samples():
    truth = np.array([soxr.resample(image[:, : 2 * RATE].T, RATE, 48_000).T for image in images()])
    fast = np.array([soxr.resample(image.T, 48_000, 192_000).T for image in truth])
    room = Room(algorithm="auxiva", iterations=20)
    usual = scores_db(truth, stems_of(room, truth.sum(axis=0), 48_000))
    np.testing.assert_allclose(scores_db(fast, stems_of(room, fast.sum(axis=0), 192_000)), usual, atol=0.3)
    assert_any_cut_gives_the_same_samples(room, fast.sum(axis=0)[:, :30_001], 192_000)


@pytest.mark.parametrize(("algorithm", "fits"), [("auxiva", 1), ("fd-ica", 2)])
def test_a_new_spacing_refits_only_the_algorithm_that_uses_it(algorithm, fits):
    engine, sources = Engine(), {MIXTURE: ArraySignal(images().sum(axis=0)[:, :RATE], RATE)}
    rooms = (Room(algorithm=algorithm, iterations=5, spacing_cm=spacing) for spacing in (0, SPACING_CM))
    nodes = [engine.render(Project.of(room), sources).steps["step-1"].node for room in rooms]
    assert len({id(node.fitted) for node in nodes}) == fits
    assert nodes[0].report().remarks != nodes[1].report().remarks


def test_directions_are_true_with_the_spacing_and_assumed_without():
    layout, model = fitted(Room(), images(3, 3).sum(axis=0))
    known, unknown = Room(spacing_cm=SPACING_CM), Room()
    assert known.directions(layout, model) == pytest.approx({"source-1": 40, "source-2": 0, "source-3": -40}, abs=5)
    assert list(unknown.directions(layout, model).values()) == pytest.approx([60, 0, -60], abs=8)
    assert "spacing is unknown" in " ".join(unknown.report(layout, model).remarks)
    assert "spacing is unknown" not in " ".join(known.report(layout, model).remarks)
    assert "cm apart" in " ".join(Room(spacing_cm=2).report(layout, model).remarks)
    directions, convergence = known.report(layout, model).plots
    dots = {curve.stem: np.median(curve.y) for curve in directions.curves if curve.style == "dots"}
    assert dots == pytest.approx(known.directions(layout, model), abs=5)
    assert convergence.curves[0].y[-1] < convergence.curves[0].y[0] - 10


def test_a_panned_mix_takes_its_directions_from_levels():
    mixture = np.array([[0.3, 1], [1, 0.2]], np.float32) @ images()[:, 0]
    layout, model = fitted(Room(), mixture)
    left, right = Room().directions(layout, model).values()
    assert left > 20 > -20 > right
    assert "panned" in " ".join(Room().report(layout, model).remarks)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_result_is_the_same_every_time_and_at_any_level(algorithm):
    room, mixture = Room(algorithm=algorithm, starts=2, iterations=10), images().sum(axis=0)
    first = stems_of(room, mixture, RATE)["source-1"]
    np.testing.assert_array_equal(stems_of(room, mixture, RATE)["source-1"], first)
    for gain in (2.0**-60, 2.0**60):
        np.testing.assert_allclose(stems_of(room, mixture * gain, RATE)["source-1"] / gain, first, atol=1e-4)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, 0]], "mono"),
        ([[0, 0], [0, 0]], "recording is silent"),
        ([[1, 0], [0, 0]], "channel 2 is silent"),
        ([[1, 0], [-0.3, 0]], "channel 2 is identical to channel 1"),
        ([[1, 0]] * 9, "at most 8"),
    ],
)
def test_too_few_independent_channels_are_explained(matrix, message):
    with pytest.raises(WorkbenchError, match=message):
        workbench.separate(np.array(matrix, np.float32) @ noise(2, RATE), RATE, "room")


def test_asking_for_more_sources_than_independent_channels_is_explained():
    audio = np.array([[1, 0], [0, 1], [0.5, 0.5]], np.float32) @ noise(2, RATE)
    with pytest.raises(WorkbenchError, match=r"channel 3 is a mix of channels 1, 2.*set sources to 2"):
        workbench.separate(audio, RATE, "room", sources=3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sources": 3}, "cannot separate 3"),
        ({"window_length": 8}, "at least 32"),
        ({"window_length": 8192}, "too few"),
        ({"window_length": 512, "hop": 512}, "overlaps too little"),
    ],
)
def test_impossible_settings_are_explained(settings, message):
    with pytest.raises(WorkbenchError, match=message):
        workbench.separate(noise(2, RATE), RATE, "room", **settings)


@pytest.mark.parametrize("algorithm", ["auto", "auxiva"])
def test_dead_and_repeated_channels_are_passed_over_while_enough_remain(algorithm):
    truth = np.array([[0, 0], [1, 0], [1, 0], [0, 1]], np.float32) @ images()
    room = Room(algorithm=algorithm, sources=2)
    stems = stems_of(room, truth.sum(axis=0), RATE)
    assert scores_db(truth, stems).min() > 12
    assert not stems["source-1"][0].any()
    assert "channel 1 is silent" in " ".join(room.report(*fitted(room, truth.sum(axis=0))).remarks)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_awkward_signals_give_finite_stems(algorithm):
    clicks, time = np.zeros((2, 4000), np.float32), np.arange(4000)
    clicks[0, 1000] = clicks[1, 3000] = 1
    tones = np.array([np.sin(0.3 * time), 0.9 + np.sin(0.3 * time + 1)], np.float32)
    for audio, rate in ((clicks, 8000), (tones, 8000), (noise(2, 100), 1), (noise(8, 1200), 192_000)):
        stems = stems_of(Room(algorithm=algorithm, starts=2), audio, rate)
        np.testing.assert_allclose(sum(stems.values()), audio, atol=1e-4)


def test_a_fit_reports_steady_progress_and_can_be_cancelled():
    mixture, fractions = images().sum(axis=0), []

    def read(start, stop):
        return SimpleNamespace(inputs=(mixture[:, np.arange(start, stop) % mixture.shape[1]],), origin=None)

    def progress(done):
        fractions.append(done)
        if done > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        Room().fit(read, Layout(RATE, 2, 300 * RATE), progress)
    assert 0 <= np.diff(fractions).min() <= np.diff(fractions).max() < 0.05


@pytest.mark.parametrize("scene", ["polimi_music_2src_2mic", "sisec_live_2src_2mic"])
def test_the_default_separates_recorded_rooms(corpus, scene):
    mixture, rate = workbench.load(corpus / "room" / scene / "mixture.flac")
    truth = [workbench.load(path)[0] for path in (corpus / "room" / scene).glob("image_*")]
    stems = workbench.separate(mixture, rate, "room")
    assert np.mean(list(map(si_sdr, truth, in_best_order(truth, list(stems.values()))))) > 13.8


@pytest.mark.parametrize("algorithm", ["auto", "auxiva"])
def test_an_offset_and_a_dead_channel_change_only_the_last_stem(algorithm):
    audio, room = demo(seconds=2), Room(algorithm=algorithm, starts=1, iterations=5)
    offsets = np.array([[0.3], [-0.2]], np.float32)
    plain, shifted = stems_of(room, audio), stems_of(room, audio + offsets)
    assert snr_db(plain["source-1"], shifted["source-1"]) > 30
    widened = stems_of(room, np.pad(audio, ((0, 1), (0, 0))))
    assert snr_db(plain["source-2"], widened["source-2"][:2]) > 20
    assert snr_db(audio, (widened["source-1"] + widened["source-2"])[:2]) > 30
