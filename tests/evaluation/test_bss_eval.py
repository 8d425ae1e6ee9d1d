import numpy as np
import pytest

import workbench
from tests.evaluation.peers import by_definition, by_mir_eval
from tests.evaluation.support import BSS_EVAL, SCALE_INVARIANT, score_table
from tests.support import RATE, demo, noise, tone
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.evaluation.metrics.bss_eval import BSS_EVAL_TAPS, LIMIT_DB

both = pytest.mark.parametrize("metrics", [BSS_EVAL, SCALE_INVARIANT])


@pytest.fixture(scope="module")
def references():
    return np.array([demo(name, 6, 1.5) for name in ("bass", "flute", "drums")])


def spoiled(references, leak=0.2):
    """With leaks, an echo and noise."""
    random = np.random.default_rng(0)
    mixed = np.tensordot(np.eye(len(references)) + leak * random.normal(size=(len(references),) * 2), references, 1)
    return np.float32(mixed + 0.3 * np.roll(mixed, 40, axis=-1) + 0.02 * leak * random.normal(size=mixed.shape))


@pytest.mark.parametrize("leak", [0.2, 0.001])
def test_bss_eval_agrees_with_mir_eval(references, leak):
    mono = references[:, :1]
    expected = by_mir_eval(mono, spoiled(mono, leak))[:3]
    np.testing.assert_allclose(score_table(mono, spoiled(mono, leak), BSS_EVAL), expected, atol=0.01)


def test_bss_eval_agrees_with_mir_eval_on_lossy_stems_in_any_order(corpus):
    folder = corpus / "multitrack" / "falcon69"
    stems = np.array([workbench.load(folder / f"{name}.flac")[0][:1] for name in ("bass", "vocals")])
    *expected, order = by_mir_eval(stems, spoiled(stems)[::-1], match=True)
    scores = workbench.score(stems, spoiled(stems)[::-1], RATE, BSS_EVAL, match="sir")
    np.testing.assert_allclose([[scores[index][key] for index in order] for key in BSS_EVAL], expected, atol=0.01)
    assert [scores[index].references for index in order] == [(0,), (1,)]


def test_channels_count_as_one_long_signal(references):
    stereo = references[1:]
    expected = by_mir_eval(stereo, spoiled(stereo))[:3]
    np.testing.assert_allclose(score_table(stereo, spoiled(stereo), BSS_EVAL), expected, atol=0.01)


def test_scale_invariant_scores_follow_their_definition(references):
    estimates = spoiled(references)
    np.testing.assert_allclose(
        score_table(references, estimates, SCALE_INVARIANT), by_definition(references, estimates)
    )


def test_only_bss_eval_forgives_an_echo_and_only_a_short_one():
    source = np.pad(noise(1), [(0, 0), (0, 1000)])
    near, far = (source + 0.5 * np.roll(source, delay) for delay in (BSS_EVAL_TAPS - 1, BSS_EVAL_TAPS))
    assert score_table(source, near, ["sdr"]).item() > 100
    assert score_table(source, far, ["sdr"]).item() == pytest.approx(6, abs=0.3)
    assert score_table(source, near, ["si_sdr"]).item() == pytest.approx(6, abs=0.3)


@both
def test_gains_do_not_matter(metrics, references):
    gains = np.float32([1e-20, -3, 1e10])[:, None, None]
    scaled = score_table(gains * references, gains[::-1] * spoiled(references), metrics)
    np.testing.assert_allclose(scaled, score_table(references, spoiled(references), metrics), atol=0.01)


@both
def test_silence_is_undefined_for_that_source_alone(metrics, references):
    estimates, gap = spoiled(references), np.float32([1, 0, 1])[:, None, None]
    without_estimate = score_table(references, gap * estimates, metrics)
    without_reference = score_table(gap * references, estimates, metrics)
    assert np.isnan([without_estimate[:, 1], without_reference[:, 1]]).all()
    np.testing.assert_allclose(without_estimate[:, ::2], score_table(references, estimates, metrics)[:, ::2])
    np.testing.assert_allclose(without_reference[:, ::2], score_table(references[::2], estimates[::2], metrics))
    unheard = workbench.score(0 * references, estimates, RATE, metrics, match="sir")
    assert np.isnan([list(stem.values()) for stem in unheard.values()]).all()


@pytest.mark.parametrize("match", ["si_sdr", "sir"])
def test_matching_allows_spare_and_missing_estimates(match, references):
    def partners(references, estimates):
        scores = workbench.score(references, estimates, RATE, ["si_sdr"], match=match)
        return [stem.references for stem in scores.values()]

    first, second, third = spoiled(references)
    assert partners(references[:2], [third, second, first]) == [(), (1,), (0,)]
    assert partners(references, [third, first]) == [(2,), (0,)]
    assert partners(references[:1], [second, first]) == [(), (0,)]


@both
def test_tones_repeated_references_and_perfect_estimates_get_scores(metrics):
    tones = np.vstack([tone(440), tone(440), tone(1000)])
    perfect = score_table(tones, tones, metrics)
    assert (perfect[0] > 100).all()
    assert (perfect <= LIMIT_DB).all()
    np.testing.assert_allclose(score_table(tones, tones + 0.1 * tones[[2, 2, 0]], metrics)[0], 20, atol=0.1)


def test_lists_of_different_lengths_are_not_paired_in_order():
    with pytest.raises(WorkbenchError, match="cannot be paired in order"):
        workbench.score(noise(2), noise(3), RATE)


def test_scoring_can_be_cancelled(references):
    def cancel(phase, fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        workbench.score(references, references, RATE, progress=cancel)
