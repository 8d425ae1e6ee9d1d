import math
import tracemalloc

import numpy as np
import pytest

import workbench
from tests.evaluation.peers import by_definition, by_mir_eval, by_museval, museval_metrics
from tests.evaluation.support import cepstrum_distance
from tests.support import RATE, demo, noise, si_sdr, snr_db, tone
from workbench.core.arrays import no_progress
from workbench.core.errors import WorkbenchError
from workbench.engine.engine import Engine
from workbench.engine.scan import in_order, read_whole
from workbench.engine.signals import ArraySignal, Signal
from workbench.evaluation.comparison import Comparison
from workbench.evaluation.measures import METRICS, SCALE_INVARIANT, measure
from workbench.evaluation.metrics.images import image_scores
from workbench.methods.filter_split import FilterSplit
from workbench.project.model import Project
from workbench.project.steps import MIXTURE

LOW_RATE = 8000
SI = ["si_sdr", "si_sir", "si_sar"]
needs_museval = pytest.mark.skipif(not museval_metrics(), reason="pip install --no-deps museval")


def sources(channels=1, seconds=3.4):
    return np.array([noise(channels, round(seconds * LOW_RATE), seed) for seed in range(2)])


def spoiled(references):
    echo, hiss = np.roll(references[:, ::-1], 40, axis=-1), np.random.default_rng(9).normal(size=references.shape)
    return np.float32(references + 0.2 * references[::-1] + 0.3 * echo + 0.003 * hiss)


def named(arrays):
    return dict(zip("abcd", arrays, strict=False))


def signals(arrays, rate=LOW_RATE):
    return [ArraySignal(audio, rate) for audio in arrays]


def compared(references, estimates, rate=LOW_RATE, **options):
    true, given = (named(signals(arrays, rate)) for arrays in (references, estimates))
    return Comparison(true, given, {name: (name,) for name in given}, **options)


def test_each_key_holds_its_own_measure():
    references = sources()
    estimates = spoiled(references)
    scores = workbench.score(named(references), named(estimates), LOW_RATE)["b"]
    frames = image_scores(signals(references), signals(estimates), [0, 1], no_progress)
    expected = dict(zip(("sdr", "sir", "sar"), np.array(by_mir_eval(references, estimates)[:3])[:, 1], strict=True))
    expected |= dict(zip(("v4_sdr", "isr", "v4_sir", "v4_sar"), np.median(frames[:, 1], axis=1), strict=True))
    expected |= dict(zip(("si_sdr", "si_sir", "si_sar"), by_definition(references, estimates)[:, 1], strict=True))
    expected["snr"] = snr_db(references[1], estimates[1])
    expected["cepstrum_distance"] = cepstrum_distance(references[1], estimates[1])
    assert scores == pytest.approx(expected, abs=1e-4)


@needs_museval
@pytest.mark.parametrize(("song", "channels"), [("musicdelta_beatles_mono", 1), ("falcon69", 2)])
def test_v4_agrees_with_museval_on_songs(corpus, song, channels):
    loaded = [workbench.load(corpus / "multitrack" / song / f"{name}.flac") for name in ("drums", "other")]
    rate = loaded[0][1]
    references = np.array([audio[:, : round(2.1 * rate)] for audio, _ in loaded])
    assert references.shape[1] == channels
    ours = image_scores(signals(references, rate), signals(spoiled(references), rate), [0, 1], no_progress)
    np.testing.assert_allclose(ours, by_museval(references, spoiled(references), rate), atol=0.01, equal_nan=False)


def test_v4_tells_wrong_panning_from_leaks_and_noise():
    references = sources(2, seconds=30)
    estimates = references + 0.1 * references[:, ::-1] + 0.05 * references[::-1] + noise(2, 30 * LOW_RATE, 7, 0.001)
    frames = image_scores(signals(references), signals(estimates), [0, 1], no_progress)
    assert frames.shape == (4, 2, 30)
    np.testing.assert_allclose(np.median(frames[:, 0], axis=1), [19.0, 20, 26.1, 40.1], atol=0.3)


def test_a_silent_frame_is_undefined_for_that_stem_alone():
    references = sources()
    references[0, :, LOW_RATE : 2 * LOW_RATE] = 0
    comparison = compared(references, spoiled(references))
    over_time = SCALE_INVARIANT.over_time(comparison, no_progress)
    assert np.isnan(over_time["a"]).tolist() == [False, True, False, False]
    assert np.isfinite(over_time["b"]).all()
    last = np.s_[..., 3 * LOW_RATE :]
    assert over_time["b"][3] == pytest.approx(si_sdr(references[last][1], spoiled(references)[last][1]))
    undefined = np.isnan(image_scores(*comparison.signals(), [0, 1], no_progress))
    sdr_isr_and_sar, sir = undefined[[0, 1, 3]], undefined[2]
    assert (sdr_isr_and_sar == [[False, True, False], [False] * 3]).all()
    assert (sir == [False, True, False]).all(), "in that frame nothing could interfere with the other stem"


def test_a_silent_reference_is_undefined_and_leaves_the_others_scored():
    references = sources()
    estimates = named(spoiled(references))
    scores = workbench.score({"a": 0 * references[0], "b": references[1]}, estimates, LOW_RATE)
    assert all(map(math.isnan, scores["a"].values()))
    alone = workbench.score({"b": references[1]}, {"b": estimates["b"]}, LOW_RATE)["b"]
    for key in ("sdr", "sar", "isr", "v4_sar", "snr", "si_sdr", "cepstrum_distance"):
        assert scores["b"][key] == pytest.approx(alone[key])


def test_spans_are_scored_as_if_cut_out():
    references, spans = sources(), ((100, 9000), (15_000, 21_000))
    cut = [np.concatenate([a[..., slice(*span)] for span in spans], axis=-1) for a in (references, spoiled(references))]
    scores = measure(compared(references, spoiled(references), spans=spans), None, no_progress)
    assert scores["a"] == pytest.approx(workbench.score(*map(named, cut), LOW_RATE)["a"])


def test_parts_add_up_to_the_stem_and_have_the_energies_of_its_scores():
    references = sources(2)
    comparison = compared(references, spoiled(references))
    reference, *parts = read_whole(list(comparison.parts(no_progress)["b"].values()))
    np.testing.assert_array_equal(reference, references[1])
    np.testing.assert_allclose(sum(parts), spoiled(references)[1], atol=1e-6)
    target, interference, artefacts = (np.sum(np.square(part, dtype=float)) for part in parts)
    expected = 10 * np.log10(target / np.array([interference + artefacts, interference, artefacts]))
    assert list(measure(comparison, SI, no_progress)["b"].values()) == pytest.approx(expected, abs=0.001)


def test_the_floor_is_the_mixture_and_the_ceiling_an_oracle_mask():
    references = np.array([demo(name, 6, 1) for name in ("bass", "flute")])
    comparison = compared(references, spoiled(references), RATE)
    floor, ceiling = (measure(bound, ["snr"], no_progress)["a"] for bound in (comparison.floor(), comparison.ceiling()))
    assert floor["snr"] == pytest.approx(snr_db(references[0], references.sum(axis=0)), abs=0.001)
    assert ceiling["snr"] > floor["snr"] + 20


@pytest.mark.parametrize(
    ("estimates", "options", "message"),
    [
        ({"a": noise(1, 99)}, {}, "estimate 'a' has 99 samples, but the reference 'a' has 100"),
        ({"a": noise(2, 100)}, {}, r"has 2 channel\(s\)"),
        ({"a": noise(1, 100) * np.float32("nan")}, {}, "NaN"),
        ([], {}, "dict or a list"),
        ({"a": noise(1, 100)}, {"metrics": ["pesq"]}, "out of si_sdr"),
        ({"a": noise(1, 100)}, {"pairs": {"a": "z"}}, "no reference 'z'; there are: 'a'"),
        ({"a": noise(1, 100)}, {"pairs": {"z": "a"}}, "no stem 'z'"),
    ],
)
def test_what_cannot_be_scored_is_refused(estimates, options, message):
    with pytest.raises(WorkbenchError, match=message):
        workbench.score({"a": noise(1, 100)}, estimates, LOW_RATE, **options)


def test_a_variant_that_would_not_fit_in_memory_is_left_out_or_refused():
    references = named(noise(9, 900, seed) for seed in range(2))
    assert set(METRICS) - set(workbench.score(references, references, LOW_RATE)["a"]) == set(METRICS["isr"].labels)
    with pytest.raises(WorkbenchError, match="18 filters"):
        workbench.score(references, references, LOW_RATE, ["isr"])


@pytest.mark.parametrize(("spans", "cached"), [((), False), (((0, RATE),), True)])
def test_only_short_spans_enter_the_cache_that_playback_uses(spans, cached):
    engine, mixture = Engine(), Endless(440, 30 * RATE)
    stems = engine.render(Project.of(FilterSplit()), {MIXTURE: mixture}).stems()
    Comparison({"a": mixture}, stems, {}, spans=spans).paired(no_progress)
    assert (engine.cache.used_bytes > 0) == cached


class Endless(Signal):
    def __init__(self, hertz, length):
        super().__init__(str(hertz), RATE, 1, length)
        self._second = tone(hertz) + noise(1, seed=hertz)

    def _read(self, start, stop, scope):
        return np.resize(np.roll(self._second, -start), (1, stop - start))


def test_a_long_file_is_never_held_in_memory(monkeypatch):
    monkeypatch.setattr(in_order, "__defaults__", (no_progress, 2))  # Each thread holds a piece.
    length = 150 * RATE
    comparison = Comparison({"a": Endless(440, length)}, {"a": Endless(441, length)}, {"a": ("a",)})
    workbench.score(named(sources()[:1]), named(sources()[1:]), LOW_RATE)  # Imports are not what is measured.
    tracemalloc.start()
    measure(comparison, ["si_sdr", "sdr", "isr", "cepstrum_distance"], no_progress)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * length
