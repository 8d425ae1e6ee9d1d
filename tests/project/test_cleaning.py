"""Learning a noise and filling a gap, from a selection, in chains that are already there."""

import numpy as np
import pytest

from tests.support import RATE, demo, recipe, rendered, stems_of
from workbench.core.errors import WorkbenchError
from workbench.methods.registry import make_separator
from workbench.project.cleaning import with_noise_learnt, with_span_filled
from workbench.project.model import Project
from workbench.project.steps import MIXTURE

SPLIT = Project.of(make_separator("filter-split", {})).renaming("step-1/low", "bass")
GAP = (0.5, 0.52)


def heard(project, audio):
    rendition = rendered(project, audio)
    gains = project.gains(rendition.lanes)
    return sum(gains[lane] * rendition.signals[lane].read(0, audio.shape[1]) for lane in rendition.lanes)


@pytest.mark.parametrize("chain", [Project(), SPLIT], ids=["no steps", "split"])
def test_a_gap_in_the_mixture_is_filled_for_all_stems(chain):
    sound, gap = demo("flute", seconds=1), np.s_[:, RATE // 2 : round(0.52 * RATE)]
    damaged = sound.copy()
    damaged[gap] = 0
    project = with_span_filled(chain, MIXTURE, GAP)
    assert np.std(heard(project, damaged)[gap] - sound[gap]) < 0.5 * sound[gap].std()
    np.testing.assert_allclose(sum(stems_of(project, damaged).values()), damaged, atol=1e-5)


def test_a_filled_stem_keeps_its_name_and_further_spans_join_its_step():
    project = with_span_filled(with_span_filled(SPLIT, "step-1/low", GAP), "step-2/clean", (0.1, 0.11))
    assert project.step("step-2").separator.spans == ((0.1, 0.11), GAP)
    assert list(stems_of(project, demo(seconds=1))) == ["bass", "high", "blemishes"]


def test_filling_before_the_recipe_keeps_the_clean_lanes_name_and_fader():
    chain = recipe("remove-noise").renaming("step-3/clean", "voice").changing_fader("step-3/clean", gain_db=-3)
    project = with_span_filled(chain, MIXTURE, GAP)
    assert (project.name("step-3/clean"), project.fader("step-3/clean").gain_db) == ("voice", -3)


@pytest.mark.parametrize("address", [MIXTURE, "step-1/hum", "step-3/noise", "step-3/clean"])
def test_any_lane_of_the_recipe_teaches_its_own_step(address):
    project = with_noise_learnt(recipe("remove-noise"), address, (1, 2))
    assert len(project.steps) == 3 and project.step("step-3").separator.learn_from == ((1, 2),)


def test_each_stem_learns_its_own_noise():
    project = with_noise_learnt(with_noise_learnt(SPLIT, "step-1/low", (1, 2)), "step-1/high", (3, 4))
    learnt = {s.inputs[0].address: s.separator.learn_from for s in project.steps[1:]}
    assert learnt == {"step-1/low": ((1, 2),), "step-1/high": ((3, 4),)}


def test_a_selection_of_the_wrong_length_is_explained():
    with pytest.raises(WorkbenchError, match=r"at most 0\.5 s, and the selection lasts 2 s"):
        with_span_filled(SPLIT, MIXTURE, (1, 3))
