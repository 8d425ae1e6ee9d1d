"""What ica promises beyond the contract: stable stems, odd inputs, refusals and its report."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support import RATE, assert_any_cut_gives_the_same_samples, demo, noise, rendered, snr_db, stems_of
from workbench.core.errors import Cancelled
from workbench.engine.engine import Engine
from workbench.engine.signals import ArraySignal
from workbench.methods.contract import Layout, Refusal
from workbench.methods.filter_split import FilterSplit
from workbench.methods.ica import fastica as ica_samples
from workbench.methods.ica.method import Ica
from workbench.methods.registry import make_separator
from workbench.methods.remix import Remix
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, Input, Source

ALGORITHMS = tuple(Ica.declared()["algorithm"].options)
MIXING = np.float32([[1.0, 0.6], [0.4, 1.0]])


@pytest.fixture(scope="module")
def sources():
    """Lowest first, as the stems are."""
    return np.array([demo(name, seconds=6).mean(axis=0) for name in ("bass", "flute")])


def assert_images(stems, mixing, sources, least_db):
    for index, source in enumerate(sources):
        assert snr_db(mixing[:, [index]] * source, stems[f"source-{index + 1}"]) > least_db


def remixed(matrix, algorithm="sparse"):
    """ICA of a remix of the input's channels."""
    inputs = tuple(Input(f"step-1/mix-{row + 1}") for row in range(len(matrix)))
    return Project.of(Remix(matrix)).with_step(Ica(algorithm), inputs)


def report_of(chain, audio):
    node = list(rendered(chain, audio).steps.values())[-1].node
    return node.separator.report(node.layout, node.fitted)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_stems_are_the_sources_images_whatever_the_mixing(algorithm, sources):
    for mixing in np.random.default_rng(0).standard_normal((5, 2, 2)).astype(np.float32):
        mixing /= np.linalg.norm(mixing, axis=0)
        assert_images(stems_of(Ica(algorithm), mixing @ sources), mixing, sources, 60 if algorithm == "sparse" else 15)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_it_undoes_any_invertible_remix(algorithm, sources):
    plain = stems_of(remixed(np.eye(2), algorithm), MIXING @ sources)
    for matrix in ([[0, -1], [1, 0]], [[1, 0.99], [0.99, 1]], [[0.001, 0.002], [-30, 5]]):
        stems = stems_of(remixed(matrix, algorithm), MIXING @ sources)
        assert min(snr_db(plain[name], stems[name]) for name in ("source-1", "source-2")) > 60


def test_stems_can_follow_the_order_of_the_mixtures_instead_of_pitch(sources):
    highest_first = sources[::-1] / sources.std(axis=1)[::-1, None]
    assert_images(stems_of(Ica(order="mixtures"), MIXING @ highest_first), MIXING, highest_first, 60)


def test_in_that_order_a_dead_channel_keeps_its_place(sources):
    live = MIXING @ (sources / sources.std(axis=1)[:, None])
    stems = stems_of(Ica(order="mixtures"), np.insert(live, 0, 0, axis=0).astype(np.float32))
    assert [bool(np.abs(stem).max() > 1e-3) for stem in stems.values()] == [False, *[True] * len(live)]


def test_left_and_right_as_two_inputs_give_the_same_images(sources):
    chain = Project().with_step(Ica(), (Input(MIXTURE, "left"), Input(MIXTURE, "right")))
    assert_images(stems_of(chain, MIXING @ sources), MIXING, sources, 60)


def test_a_test_mix_of_stereo_references_gives_them_back():
    truth = {name: demo(name, 5) for name in ("bass", "flute", "glockenspiel")}
    project = Project(tuple(Source(name, "reference", name, Path(name)) for name in truth))
    project = project.with_step(Remix(np.random.default_rng(0).normal(size=(3, 3))), tuple(map(Input, truth)))
    project = project.with_step(Ica(), tuple(Input(f"step-1/mix-{row}") for row in (1, 2, 3)))
    stems = Engine().render(project, {name: ArraySignal(audio, RATE) for name, audio in truth.items()}).stems()
    for number, audio in enumerate(truth.values(), start=1):
        assert snr_db(audio, stems[f"source-{number}"].read(0, audio.shape[1])) > 50


def test_stereo_inputs_share_one_matrix_and_a_stem_that_is_no_input_keeps_its_sound():
    music = demo()
    bands = Project.of(FilterSplit(cutoff_hz=150)).with_step(FilterSplit(cutoff_hz=2000), (Input("step-1/high"),))
    chain = bands.with_step(Ica(), (Input("step-1/low"), Input("step-2/low")))
    parts, stems = stems_of(bands, music), stems_of(chain, music)
    assert snr_db(parts["low"], stems["source-1"]) > 15
    np.testing.assert_allclose(stems["high"], parts["high"], atol=1e-6)
    np.testing.assert_allclose(sum(stems.values()), music, atol=1e-5)
    assert_any_cut_gives_the_same_samples(chain, music)


@pytest.mark.parametrize(("level", "rate"), [(1e-30, 8_000), (1e20, 192_000)])
def test_level_and_rate_do_not_matter(level, rate, sources):
    mixing = np.float32(level) * MIXING
    stems = stems_of(Ica(), mixing @ sources, rate)
    assert_images({name: stem / np.float32(level) for name, stem in stems.items()}, MIXING, sources, 60)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_dc_changes_the_stems_only_by_constants(algorithm, sources):
    plain, offset = (stems_of(Ica(algorithm), MIXING @ sources + np.float32([[dc], [-dc]])) for dc in (0, 0.5))
    assert max(np.ptp(offset[name] - plain[name], axis=1).max() for name in plain) < 1e-4


def test_silent_and_repeated_channels_leave_the_later_stems_empty(sources):
    surround = np.float32([[1, 0.6], [0.4, 1], [0, 0], [0, 0], [1, 0.6], [0, 0]])
    stems = stems_of(Ica(), surround @ sources)
    assert_images(stems, surround, sources, 60)
    assert max(np.abs(stems[f"source-{number}"]).max() for number in range(3, 7)) < 1e-6
    assert "Only 2 of the 6" in report_of(Ica(), surround @ sources).remarks[0]


@pytest.mark.parametrize(
    ("gains", "offset", "cause"),
    [
        ([1], 0, "mono"),
        ([1, 1], 0, "identical"),
        ([0.3, -0.7], 0.1, "differ only in level"),
        ([0, 1], 0, "only one"),
        ([0, 0], 0, "silent"),
        ([0, 0], 0.3, "silent"),
    ],
)
def test_nothing_to_unmix_is_refused_with_the_cause_and_a_recipe(gains, offset, cause):
    problem = rendered(Ica(), np.float32(gains)[:, None] * noise(1) + np.float32(offset)).steps["step-1"].problem
    assert isinstance(problem, Refusal)
    assert cause in str(problem)
    assert problem.recipe == "filter-remix-ica"


def test_a_singular_remix_is_refused(sources):
    assert "inputs are identical" in str(rendered(remixed([[1, 2], [2, 4]]), sources).steps["step-2"].problem)


@pytest.mark.parametrize("start_s", [0, 41, 119])
def test_one_second_of_sound_in_two_minutes_is_found(start_s, sources):
    sparse = np.zeros((2, 120 * RATE), np.float32)
    sparse[:, start_s * RATE : (start_s + 1) * RATE] = sources[:, 3 * RATE : 4 * RATE]
    assert_images(stems_of(Ica(), MIXING @ sparse), MIXING, sparse, 30)


def endless(audio, spans):
    def read(start, stop):
        spans.append(stop - start)
        return SimpleNamespace(inputs=(audio[:, np.arange(start, stop) % audio.shape[1]],), origin=None)

    return read


def test_the_search_through_silence_can_be_cancelled():
    spans = []

    def progress(fraction):
        if len(spans) == 20:
            raise Cancelled

    with pytest.raises(Cancelled):
        Ica().fit(endless(np.zeros((2, 2**18), np.float32), spans), Layout(RATE, 2, 600 * RATE), progress)


def test_the_scatter_plot_shows_the_true_directions(sources):
    scatter, convergence = report_of(Ica(), MIXING @ sources).plots
    dots, *lines = scatter.curves
    assert 1000 < len(dots.x) <= 2000
    assert [line.stem for line in lines] == ["source-1", "source-2"]
    np.testing.assert_allclose([line.y[1] / line.x[1] for line in lines], MIXING[1] / MIXING[0], rtol=1e-3)
    turns = convergence.curves[0].y
    assert 0 < turns[-1] < 0.01 < turns[0]


def test_the_copied_matrix_gives_the_sources_at_their_levels(sources):
    (offer,) = report_of(Ica(), MIXING @ sources).offers
    copy = make_separator(offer.method, offer.settings)
    levels = np.sqrt(np.mean(MIXING**2, axis=0))
    for stem, source, level in zip(stems_of(copy, MIXING @ sources).values(), sources, levels, strict=True):
        assert snr_db(level * source, stem[0]) > 60


def test_kica_warns_only_when_kurtoses_are_alike():
    random = np.random.default_rng(0)
    alike, unlike = random.laplace(size=(2, 50_000)), [random.laplace(size=50_000), random.uniform(-1, 1, 50_000)]
    assert "nearly equal" in report_of(Ica("kica"), MIXING @ np.float32(alike)).remarks[0]
    assert "nearly equal" not in report_of(Ica("kica"), MIXING @ np.float32(unlike)).remarks[0]


def test_running_out_of_iterations_is_reported(sources, monkeypatch):
    assert "not converge" not in report_of(Ica("kurtosis"), MIXING @ sources).remarks[0]
    monkeypatch.setattr(ica_samples, "_MAX_ITERATIONS", 1)
    assert "not converge" in report_of(Ica("kurtosis"), MIXING @ sources).remarks[0]
