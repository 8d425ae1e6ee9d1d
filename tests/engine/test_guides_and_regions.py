"""The parts of a step that its method does not see as inputs: signals that it only reads, and spans of time."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from tests.support import RATE, assert_any_cut_gives_the_same_samples, demo, noise, rendered, stems_of, tone
from workbench.core.errors import WorkbenchError
from workbench.engine.engine import Engine
from workbench.engine.scan import read_whole
from workbench.engine.signals import ArraySignal, Scope
from workbench.methods.bass_split.method import BassSplit
from workbench.methods.contract import Separator
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.methods.ica.method import Ica
from workbench.methods.paint.method import Paint
from workbench.project.edits import ChainEditor
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, Input, Region, Source

HALF_FADE = 441
SOURCES = tuple(
    Source(name, role, name, Path(name))
    for name, role in [(MIXTURE, "mixture"), ("reference-1", "reference"), ("reference-2", "reference")]
)


@dataclass(frozen=True)
class Subtract(Separator):
    name, title, summary = "subtract", "Subtract", "Takes its guide out."
    guide_counts = range(1, 2)

    def stems(self, layout):
        return ("target", "rest")

    def render(self, block):
        return [block.core(block.guides[0]), block.core(block.inputs[0] - block.guides[0])]


@pytest.fixture(scope="module")
def music():
    return demo(seconds=1)


def with_references(project):
    one, two = noise(seed=1), noise(seed=2)
    audio = {MIXTURE: one + two, "reference-1": one, "reference-2": two}
    return Engine().render(project, {name: ArraySignal(samples, RATE) for name, samples in audio.items()}), two


def with_regions(separator, *regions):
    return Project.of(separator).changing_step("step-1", regions=regions)


def test_a_reference_guides_a_step_without_entering_the_lanes():
    rendition, other = with_references(ChainEditor(Project(SOURCES), {}).add_step(Subtract(), (Input(),)))
    assert (list(rendition.stems()), rendition.adds_up) == (["target", "rest"], True)
    np.testing.assert_allclose(read_whole([rendition.stems()["rest"]])[0], other, atol=1e-6)
    assert rendition.descends_from("step-1/rest") == {MIXTURE, "reference-1"}


def test_a_step_whose_guide_is_removed_says_so_and_takes_no_other():
    project = Project(SOURCES).with_step(Subtract(), (Input(),), (Input("reference-1"),)).without("reference-1")
    assert "needs at least 1 guide" in with_references(project)[0].problems()[0]


def test_a_guide_from_another_branch_is_fitted_but_does_not_play(music):
    project = Project.of(Ica()).with_step(Subtract(), (Input(),), (Input("step-1/source-1"),))
    stems = stems_of(project, music)
    assert list(stems) == ["target", "rest"]
    np.testing.assert_allclose(stems["target"], stems_of(Ica(), music)["source-1"], atol=1e-6)
    assert "step 1, which cannot run" in rendered(project, music[:1]).problems()[1]


def test_a_guide_keeps_its_lane(music):
    project = Project.of(Hpss()).with_step(Subtract(), (Input("step-1/harmonic"),), (Input("step-1/percussive"),))
    stems = stems_of(project, music)
    assert list(stems) == ["percussive", "target", "rest"]
    np.testing.assert_allclose(sum(stems.values()), music, atol=1e-6)


def test_a_region_has_its_own_settings_and_changes_nothing_beyond_its_fades(music):
    project = with_regions(Hpss(), Region(0.3, 0.6, {"margin": 3}))
    stems, outside, inside = (stems_of(chain, music) for chain in (project, Hpss(), Hpss(margin=3)))
    start, stop = round(0.3 * RATE), round(0.6 * RATE)
    beyond, within = np.r_[: start - HALF_FADE, stop + HALF_FADE : RATE], np.r_[start + HALF_FADE : stop - HALF_FADE]
    assert list(stems) == ["harmonic", "percussive", "residual"]
    for name, stem in stems.items():
        np.testing.assert_allclose(stem[:, within], inside[name][:, within], atol=1e-6)
        np.testing.assert_allclose(stem[:, beyond], outside.get(name, 0 * music)[:, beyond], atol=1e-6)
    np.testing.assert_allclose(sum(stems.values()), music, atol=1e-6)
    assert_any_cut_gives_the_same_samples(project, music)


def test_regions_that_touch_or_are_shorter_than_a_fade_do_not_click():
    hum = tone(100)
    regions = [Region(0, 0.2, off=True), Region(0.2, 0.205, {"cutoff_hz": 60}), Region(0.5, 9, off=True)]
    stems = stems_of(with_regions(FilterSplit(cutoff_hz=1000), *regions), hum)
    assert np.abs(np.diff(stems["low"])).max() < 1.2 * np.abs(np.diff(hum)).max()
    assert not stems["low"][:, :8000].any() and not stems["low"][:, -8000:].any()
    np.testing.assert_allclose(stems["low"] + stems["high"], hum, atol=1e-6)


def test_where_a_repair_is_off_each_stem_is_as_it_was(music):
    everything = Paint([{"tool": "rectangle", "points": [[0, 0], [1, 22_050]]}])
    project = Project.of(Hpss()).with_step(everything, (Input("step-1/harmonic"), Input("step-1/percussive")))
    stems = stems_of(project.changing_step("step-2", regions=(Region(0.5, 1, off=True),)), music)
    plain, late = stems_of(Hpss(), music), np.s_[:, RATE // 2 + HALF_FADE :]
    assert np.abs(stems["percussive"][:, 5000:20_000]).max() < 1e-4
    for name, stem in stems.items():
        np.testing.assert_allclose(stem[late], plain[name][late], atol=1e-6)


@pytest.mark.parametrize("regions", [[Region(1, 1)], [Region(0, 2), Region(1, 3)], [Region(-1, 1)]])
def test_regions_that_overlap_or_are_empty_are_refused(regions):
    with pytest.raises(WorkbenchError, match="each region"):
        replace(Project.of(Hpss()).steps[0], regions=tuple(regions))


def test_a_steps_curve_follows_its_regions(music):
    def curve(project):
        (tracer,) = rendered(project, music).tracers()
        return tracer.trace(0, RATE, Scope())

    joined = curve(with_regions(BassSplit(), Region(0.2, 0.5, {"bias": 1}), Region(0.7, 0.9, off=True)))
    plain, biased = curve(Project.of(BassSplit())), curve(Project.of(BassSplit(bias=1)))
    expected = np.where((plain.seconds >= 0.2) & (plain.seconds < 0.5), biased.values, plain.values)
    expected[(plain.seconds >= 0.7) & (plain.seconds < 0.9)] = np.nan
    assert (biased.values != plain.values).any()
    np.testing.assert_array_equal(joined.values, expected)
