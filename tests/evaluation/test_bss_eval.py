import numpy as np
import pytest

import workbench
from tests.evaluation.peers import by_mir_eval
from tests.support import demo, noise, tone
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.evaluation.metrics.bss_eval import BSS_EVAL_TAPS, LIMIT_DB, bss_eval, scale_invariant

both = pytest.mark.parametrize("score", [bss_eval, scale_invariant])


@pytest.fixture(scope="module")
def references():
    return np.array([demo(name, 6, 1.5) for name in ("bass", "flute", "drums")])


def spoiled(references, leak=0.2):
    """With leaks, an echo and noise."""
    random = np.random.default_rng(0)
    mixed = np.tensordot(np.eye(len(references)) + leak * random.normal(size=(len(references),) * 2), references, 1)
    return np.float32(mixed + 0.3 * np.roll(mixed, 40, axis=-1) + 0.02 * leak * random.normal(size=mixed.shape))


def table(scores):
    return np.array([scores.sdr, scores.sir, scores.sar])


@pytest.mark.parametrize("leak", [0.2, 0.001])
def test_bss_eval_agrees_with_mir_eval(references, leak):
    mono = references[:, :1]
    expected = by_mir_eval(mono, spoiled(mono, leak))[:3]
    np.testing.assert_allclose(table(bss_eval(mono, spoiled(mono, leak))), expected, atol=0.01)


def test_bss_eval_agrees_with_mir_eval_on_lossy_stems_in_any_order(corpus):
    folder = corpus / "multitrack" / "falcon69"
    stems = np.array([workbench.load(folder / f"{name}.flac")[0][:1] for name in ("bass", "vocals")])
    *expected, order = by_mir_eval(stems, spoiled(stems)[::-1], match=True)
    scores = bss_eval(stems, spoiled(stems)[::-1], match=True)
    np.testing.assert_allclose(table(scores), expected, atol=0.01)
    assert scores.estimates == tuple(order)


def test_channels_count_as_one_long_signal(references):
    stereo = references[1:]
    expected = by_mir_eval(stereo, spoiled(stereo))[:3]
    np.testing.assert_allclose(table(bss_eval(stereo, spoiled(stereo))), expected, atol=0.01)


def test_scale_invariant_scores_follow_their_definition(references):
    scores = scale_invariant(references, spoiled(references))
    flat = references.reshape(3, -1).astype(float)
    for index, estimate in enumerate(spoiled(references).reshape(3, -1)):
        target = flat[index] * (flat[index] @ estimate) / (flat[index] @ flat[index])
        leak = np.linalg.lstsq(flat.T, estimate - target)[0] @ flat
        errors = np.array([estimate - target, leak, estimate - target - leak])
        np.testing.assert_allclose(table(scores)[:, index], 10 * np.log10(target @ target / np.vecdot(errors, errors)))


def test_only_bss_eval_forgives_an_echo_and_only_a_short_one():
    source = np.pad(noise(1), [(0, 0), (0, 1000)])
    near, far = (source + 0.5 * np.roll(source, delay) for delay in (BSS_EVAL_TAPS - 1, BSS_EVAL_TAPS))
    assert bss_eval(source, near).sdr[0] > 100
    assert bss_eval(source, far).sdr[0] == pytest.approx(6, abs=0.3)
    assert scale_invariant(source, near).sdr[0] == pytest.approx(6, abs=0.3)


@both
def test_gains_do_not_matter(score, references):
    gains = np.float32([1e-20, -3, 1e10])[:, None, None]
    expected = table(score(references, spoiled(references)))
    np.testing.assert_allclose(table(score(gains * references, gains[::-1] * spoiled(references))), expected, atol=0.01)


@both
def test_silence_is_undefined_for_that_source_alone(score, references):
    estimates, gap = spoiled(references), np.float32([1, 0, 1])[:, None, None]
    without_estimate = table(score(references, gap * estimates))
    without_reference = table(score(gap * references, estimates))
    assert np.isnan([without_estimate[:, 1], without_reference[:, 1]]).all()
    np.testing.assert_allclose(without_estimate[:, ::2], table(score(references, estimates))[:, ::2])
    np.testing.assert_allclose(without_reference[:, ::2], table(score(references[::2], estimates[::2])))
    assert np.isnan(table(score(0 * references, estimates, match=True))).all()


@both
def test_matching_allows_spare_and_missing_estimates(score, references):
    first, second, third = spoiled(references)
    assert score(references[:2], [third, second, first], match=True).estimates == (2, 1)
    short = score(references, [third, first], match=True)
    assert short.estimates == (1, None, 0)
    assert np.isnan(short.sdr).tolist() == [False, True, False]


@both
def test_tones_repeated_references_and_perfect_estimates_get_scores(score):
    tones = np.vstack([tone(440), tone(440), tone(1000)])
    assert (score(tones, tones).sdr > 100).all()
    assert (table(score(tones, tones)) <= LIMIT_DB).all()
    np.testing.assert_allclose(score(tones, tones + 0.1 * tones[[2, 2, 0]]).sdr, 20, atol=0.1)


@both
@pytest.mark.parametrize(
    ("estimates", "message"),
    [(noise(3), "cannot be paired"), (noise(2, 100), "one shape"), (noise(2) * np.float32(np.nan), "NaN")],
)
def test_unfit_estimates_are_refused(score, estimates, message):
    with pytest.raises(WorkbenchError, match=message):
        score(noise(2), estimates)


@both
def test_scoring_can_be_cancelled(score, references):
    def cancel(fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        score(references, references, progress=cancel)
