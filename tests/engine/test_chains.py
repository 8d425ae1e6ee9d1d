from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import soxr

import workbench
from tests.support import RATE, assert_any_cut_gives_the_same_samples, demo, noise, rendered, stems_of
from workbench.core.names import safe_name
from workbench.engine.engine import Engine
from workbench.engine.scan import read_whole
from workbench.engine.signals import Aligned, ArraySignal
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.methods.merge import Merge
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, Input, Source

CHAIN = Project.of(Hpss()).with_step(FilterSplit(), (Input("step-1/harmonic"),))


@pytest.fixture(scope="module")
def music():
    return demo(seconds=2)


def test_a_chain_equals_its_steps_run_one_after_the_other(music):
    first = workbench.separate(music, RATE, "hpss")
    expected = {"percussive": first["percussive"], **workbench.separate(first["harmonic"], RATE, "filter-split")}
    stems = stems_of(CHAIN, music)
    assert list(stems) == list(expected)
    for name, stem in stems.items():
        np.testing.assert_allclose(stem, expected[name], atol=1e-6)
    assert rendered(CHAIN, music).adds_up
    assert_any_cut_gives_the_same_samples(CHAIN, music)


def test_a_change_recomputes_only_what_follows_it(music):
    renders = []

    @dataclass(frozen=True)
    class Counted(Hpss):
        def render(self, block):
            renders.append(block.start)
            return super().render(block)

    engine, sources, project = (
        Engine(),
        {MIXTURE: ArraySignal(music, RATE)},
        CHAIN.changing_step("step-1", separator=Counted()),
    )

    def low(project):
        return engine.render(project, sources).signals["step-2/low"].read(30_000, 50_000)

    before = low(project)
    after = low(project.changing_step("step-2", separator=FilterSplit(cutoff_hz=900)))
    assert len(renders) == 1
    assert not np.allclose(before, after, atol=1e-3)
    low(project.changing_step("step-1", separator=Counted(harmonic_ms=100)))
    assert len(renders) == 2


def test_a_bypassed_step_hands_its_input_on(music):
    stems = stems_of(CHAIN.changing_step("step-1", bypassed=True), music)
    assert list(stems) == ["low", "high"]
    np.testing.assert_allclose(stems["low"], workbench.separate(music, RATE, "filter-split")["low"], atol=1e-6)


def test_of_two_steps_on_one_stem_the_selected_one_plays(music):
    forked = CHAIN.with_step(Hpss(), (Input("step-1/harmonic"),))
    assert list(rendered(forked, music).stems()) == ["percussive", "harmonic", "percussive-2"]
    assert list(rendered(forked.selecting("step-2"), music).stems()) == ["percussive", "low", "high"]
    assert list(rendered(forked.selecting("step-2").selecting("step-1"), music).stems()) == [
        "percussive",
        "low",
        "high",
    ]


def test_merging_and_renaming(music):
    project = CHAIN.with_step(Merge(), (Input("step-1/percussive"), Input("step-2/high"))).renaming(
        "step-3/merged", "LOW"
    )
    stems, parts = stems_of(project, music), stems_of(CHAIN, music)
    assert list(stems) == ["low", "LOW-2"], "names must differ as file names too"
    np.testing.assert_allclose(stems["LOW-2"], parts["percussive"] + parts["high"], atol=1e-6)
    assert rendered(project, music).adds_up


@pytest.mark.parametrize(("pick", "weights"), [("left", [1, 0]), ("right", [0, 1]), ("mono", [0.5, 0.5])])
def test_a_step_can_take_one_channel(music, pick, weights):
    project = Project().with_step(FilterSplit(), (Input(MIXTURE, pick),))
    np.testing.assert_allclose(sum(stems_of(project, music).values()), [np.dot(weights, music)], atol=1e-6)
    assert not rendered(project, music).adds_up


def test_a_broken_step_says_why_and_leaves_its_input_in_the_lanes(music):
    rendition = rendered(CHAIN.with_step(Hpss(hop=2048), (Input("step-2/low"),)), music)
    assert list(rendition.stems()) == ["percussive", "low", "high"]
    with pytest.raises(workbench.WorkbenchError, match=r"step 3 \(hpss\).*inverted"):
        rendition.require_complete()


def test_removing_a_step_rewires_what_it_fed():
    assert CHAIN.soloing("step-1/percussive").without("step-1") == Project(
        steps=(replace(CHAIN.steps[1], inputs=(Input(),)),), branches=("step-2",)
    )


def test_stems_alone_make_the_mixture_at_the_highest_rate_and_longest_length():
    long, short = noise(2, 30_000), noise(1, 5000, seed=1)
    sources = (
        Source("reference-1", "reference", "a", Path()),
        Source("reference-2", "reference", "b", Path(), offset_s=0.1),
    )
    signals = {"reference-1": ArraySignal(long, RATE), "reference-2": ArraySignal(short, RATE // 2)}
    rendition = Engine().render(Project(sources, branches=("reference",)), signals)
    expected = long.copy()
    expected[:, 4410:14_410] += soxr.resample(short[0], RATE // 2, RATE)
    inner = np.r_[0:4000, 4410:14_410, 15_000:30_000]
    np.testing.assert_allclose(read_whole([rendition.mixture])[0][:, inner], expected[:, inner], atol=1e-5)
    assert (list(rendition.stems()), rendition.adds_up) == (["a", "b"], True)


@pytest.mark.parametrize("rates", [(48_000, 44_100), (8000, 96_000), (96_000, 11_025)])
def test_resampling_agrees_however_it_is_cut(rates):
    signal = Aligned(ArraySignal(noise(2, rates[0]), rates[0]), rates[1], rates[1])
    pieces = [signal.read(start, start + 1234) for start in range(0, rates[1], 1234)]
    np.testing.assert_allclose(np.concatenate(pieces, axis=1)[:, : rates[1]], signal.read(0, rates[1]), atol=1e-5)


def test_a_signal_that_stands_in_for_two_inputs_is_not_counted_twice(music):
    project = Project.of(Hpss()).with_step(Merge(), (Input("step-1/harmonic"), Input("step-1/percussive")))
    for shortened in (project.without("step-1"), project.changing_step("step-1", bypassed=True)):
        np.testing.assert_array_equal(stems_of(shortened, music)["merged"], music)


def test_a_recipe_leaves_files_on_the_stage_muted():
    project = Project((Source("stage-1", "stage", "rain", Path()),)).changing_fader("stage-1", muted=True)
    assert project.with_recipe(CHAIN).fader("stage-1").muted


def test_equal_names_of_many_bytes_are_told_apart(music):
    project = Project.of(Hpss()).renaming("step-1/harmonic", "鼓" * 60).renaming("step-1/percussive", "鼓" * 60)
    assert len({safe_name(name) for name in rendered(project, music).stems()}) == 2
