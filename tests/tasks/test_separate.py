"""What Python's `separate`, `run` and `tune` take as a method, with its settings, guides and regions."""

from dataclasses import dataclass

import numpy as np
import pytest

import workbench
from tests.support import RATE, noise, snr_db, tone
from workbench import WorkbenchError
from workbench.methods.contract import Separator
from workbench.methods.filter_split import FilterSplit
from workbench.project.model import Project
from workbench.project.recipes import save_recipe
from workbench.project.steps import Input

AUDIO = noise(1, RATE // 2)


def split(audio, cutoff_hz):
    return workbench.separate(audio, RATE, "filter-split", cutoff_hz=cutoff_hz)


@pytest.fixture
def two_splits(tmp_path):
    chain = Project.of(FilterSplit(cutoff_hz=3000)).with_step(FilterSplit(), (Input("step-1/low"),))
    chain = chain.renaming("step-2/high", "middle")
    save_recipe(tmp_path / "two.json", "Two", "", chain)
    return tmp_path / "two.json"


@pytest.mark.parametrize("method", [FilterSplit, FilterSplit(cutoff_hz=90), Project.of(FilterSplit())])
def test_a_method_may_be_an_object(method):
    stems = workbench.separate(AUDIO, RATE, method, cutoff_hz=700)
    np.testing.assert_array_equal(stems["low"], split(AUDIO, 700)["low"])


def test_a_recipe_is_found_by_its_name():
    stems = workbench.separate(AUDIO[0], RATE, "hpss-filters-ica", **{"hpss.margin": 1.0})
    np.testing.assert_allclose(sum(stems.values()), AUDIO[0], atol=1e-5)


def test_a_setting_reaches_only_the_step_that_it_names(two_splits):
    stems = workbench.separate(AUDIO, RATE, two_splits, **{"2.cutoff_hz": 700})
    first = split(AUDIO, 3000)
    np.testing.assert_allclose(stems["high"], first["high"], atol=1e-6)
    np.testing.assert_allclose(stems["middle"], split(first["low"], 700)["high"], atol=1e-6)


@pytest.mark.parametrize("key", ["cutoff_hz", "filter-split.cutoff_hz", "3.cutoff_hz"])
def test_a_setting_that_names_no_single_step_is_refused(two_splits, key):
    with pytest.raises(WorkbenchError, match="the steps are: 1 filter-split, 2 filter-split"):
        workbench.separate(AUDIO, RATE, two_splits, **{key: 700})


def test_run_keeps_extras_apart_from_the_stems():
    result = workbench.run(AUDIO, RATE, "tonal-transient", noise=True)
    assert list(result.extras) == ["noise"]
    np.testing.assert_allclose(sum(result.stems.values()), AUDIO, atol=1e-5)


def test_masks_fit_the_stft_and_give_back_the_stems():
    result = workbench.run(AUDIO[0], RATE, "hpss", window_length=1024)
    assert list(result.masks) == list(result.stems)
    spectrum, inner = workbench.stft(AUDIO[0], window_length=1024), slice(1024, -1024)
    for name, mask in result.masks.items():
        stem = workbench.istft(spectrum * mask, AUDIO.shape[1], window_length=1024)
        np.testing.assert_allclose(stem[inner], result.stems[name][inner], atol=1e-5)
    assert not workbench.run(AUDIO, RATE, "filter-split").masks


@pytest.mark.parametrize("change", ["off", {"mask": "hard"}])
def test_masks_follow_regions(change):
    audio = noise(1, RATE)[0]
    result = workbench.run(audio, RATE, "hpss", regions=[(0.3, 0.6, change)], window_length=1024)
    assert list(result.masks) == list(result.stems)
    seconds = np.arange(RATE) / RATE
    away_from_edges = np.abs(seconds[:, None] - [0, 0.3, 0.6, 1]).min(axis=1) > 0.05
    for name, mask in result.masks.items():
        stem = workbench.istft(workbench.stft(audio, window_length=1024) * mask, RATE, window_length=1024)
        np.testing.assert_allclose(stem[away_from_edges], result.stems[name][away_from_edges], atol=1e-5)


def test_where_a_cleaning_step_is_off_its_masks_remove_nothing():
    details = workbench.run(noise(1, 2 * RATE), RATE, "denoise", regions=[(0.5, 1, "off")]).mask_details
    for stem, gain in (("clean", 1), ("noise", 0)):
        mask = details[stem]
        assert (mask.gains[:, (mask.seconds >= 0.5) & (mask.seconds < 1)] == gain).all()


def test_a_region_past_the_end_gives_a_notice():
    with pytest.warns(UserWarning, match="ends at 1 s, so the regions from 30 s on have no effect"):
        workbench.run(noise(1, RATE), RATE, "filter-split", regions=[(0.5, 2, "off"), (30, 40, "off")])


@pytest.mark.parametrize(("method", "settings"), [("drums-bass-rest", {}), ("hpss", {"two_pass": True})])
def test_each_mask_gives_its_stem_from_the_audio_that_it_masked(method, settings):
    result = workbench.run(noise(1, 2 * RATE)[0], RATE, method, **settings)
    assert len(result.masks) > 1
    for name, mask in result.masks.items():
        stft = result.mask_details[name].stft
        transform = {"window": stft.window_name, "window_length": stft.length, "hop": stft.hop}
        stem = workbench.istft(workbench.stft(result.masked_audio(name), **transform) * mask, 2 * RATE, **transform)
        inner = slice(stft.length, -stft.length)
        assert snr_db(result.stems[name][inner], stem[inner]) > 40, name


def test_masked_audio_that_no_stem_gives_is_refused():
    with pytest.raises(WorkbenchError, match="earlier round"):
        workbench.run(AUDIO, RATE, "tonal-transient", rounds=2).masked_audio("tonal")


def test_masks_of_different_transforms_are_refused():
    result = workbench.run(AUDIO, RATE, "hpss", regions=[(0.1, 0.2, {"window_length": 512})])
    with pytest.raises(WorkbenchError, match="a region changes its transform"):
        _ = result.masks


@dataclass(frozen=True)
class LessGuide(Separator):
    name, title, summary = "less-guide", "Less guide", "Subtracts the guide."
    guide_counts = range(1, 2)

    def stems(self, layout):
        return ("guide", "rest")

    def fit(self, read, layout, progress):
        return layout.length

    def render(self, block):
        guide = block.core(block.guides[0])
        return [guide, block.core(block.inputs[0]) - guide]


def test_run_hands_guides_to_the_method_and_gives_its_fit():
    guide = noise(1, RATE // 2, seed=1)
    result = workbench.run(AUDIO, RATE, LessGuide(), guides={"bass": guide})
    assert list(result.stems) == ["guide", "rest"]
    np.testing.assert_array_equal(result.stems["rest"], AUDIO - guide)
    assert result.fits == {1: RATE // 2}
    with pytest.raises(WorkbenchError, match="as long as"):
        workbench.run(AUDIO, RATE, LessGuide(), guides={"bass": guide[:, 1:]})
    with pytest.raises(WorkbenchError, match="no step takes any"):
        workbench.run(AUDIO, RATE, "hpss", guides={"bass": guide})


def test_regions_change_their_spans_alone():
    regions = [(0.3, 0.5, "off"), (0.1, 0.2, {"cutoff_hz": 5000})]
    stems = workbench.run(AUDIO, RATE, "filter-split", cutoff_hz=700, regions=regions).stems
    before, inside, off = (slice(round(start * RATE), round((start + 0.02) * RATE)) for start in (0, 0.14, 0.39))
    np.testing.assert_allclose(stems["low"][:, before], split(AUDIO, 700)["low"][:, before], atol=1e-6)
    np.testing.assert_allclose(stems["low"][:, inside], split(AUDIO, 5000)["low"][:, inside], atol=1e-6)
    assert sorted(stem[:, off].any() for stem in stems.values()) == [False, True]
    with pytest.raises(WorkbenchError, match="a region must be"):
        workbench.run(AUDIO, RATE, "filter-split", regions=(0.1, 0.2, "off"))


def test_progress_reaches_the_end():
    reports = []
    workbench.separate(AUDIO, RATE, "filter-split", progress=lambda *report: reports.append(report))
    assert reports[-1] == ("Rendering", 1.0)


def test_tuning_finds_the_cutoff_between_two_tones(tmp_path):
    parts = {"low": tone(1000, 0.3), "high": tone(3000, 0.3)}
    mixture = sum(parts.values())
    tuned = workbench.tune(mixture, RATE, "filter-split", parts, vary=["1.cutoff_hz"])
    (step,) = tuned.steps
    assert 1000 < step.settings["cutoff_hz"] < 3000
    tuned.save(tmp_path / "mine.json")
    scores = workbench.score(parts, workbench.separate(mixture, RATE, tmp_path / "mine.json"), RATE, ["si_sdr"])
    assert np.mean([stem["si_sdr"] for stem in scores.values()]) == pytest.approx(step.after_db, abs=0.01)
    assert step.after_db > step.before_db + 20
