"""Edits of a step's settings over spans of time."""

import numpy as np
import pytest

from workbench.core.errors import WorkbenchError
from workbench.methods.contract import Layout
from workbench.methods.four_stems.method import FourStems
from workbench.methods.hpss import Hpss
from workbench.methods.large_models.onnx_models import Scnet
from workbench.methods.remix import Remix
from workbench.project import regions
from workbench.project.edits import ChainEditor
from workbench.project.model import Project
from workbench.project.steps import MAX_REGIONS, MIXTURE, Input, Region, Step

STEP = Step("step-1", Hpss())


def test_random_edits_agree_with_keeping_the_settings_of_every_second():
    random, step = np.random.default_rng(0), STEP
    expected = [(Hpss(), False)] * 12
    for _ in range(150):
        start, stop = sorted(random.choice(13, 2, replace=False).tolist())
        span, kind, off = (start, stop), random.integers(4), bool(random.integers(2))
        changes = {str(random.choice(["margin", "power"])): int(random.integers(1, 3))}
        if kind == 0:
            step = regions.cleared(step, span)
            expected[start:stop] = [(Hpss(), False)] * (stop - start)
        elif kind == 1:
            step = regions.switched(step, span, off)
            expected[start:stop] = [(separator, off) for separator, _ in expected[start:stop]]
        else:
            step = regions.with_settings(step, span, changes)
            expected[start:stop] = [
                (separator.changed(changes), was_off) for separator, was_off in expected[start:stop]
            ]
        pieces = [regions.main_piece(step, (second, second + 1)) for second in range(12)]
        assert [(step.separator_in(piece), piece.off) for piece in pieces] == expected
        assert all(region.has_effect for region in step.regions)


def test_a_region_follows_the_song_in_all_that_it_does_not_change():
    step = regions.with_settings(regions.with_settings(STEP, (1, 2), {"margin": 3}), None, {"power": 4, "margin": 2})
    assert regions.settings_in(step, (1, 2)) == Hpss(margin=3, power=4)
    assert regions.with_settings(step, (1, 2), {"margin": 2}).regions == ()
    assert regions.used_everywhere(step, (1, 2)) == Step("step-1", Hpss(margin=3, power=4))


def test_a_hop_that_is_set_back_does_not_follow_the_regions_window():
    step = regions.with_settings(STEP, (1, 2), {"window_length": 4096})
    assert regions.settings_in(step, (1, 2)).hop == 1024
    inside = regions.settings_in(regions.with_settings(step, (1, 2), {"hop": 512}), (1, 2))
    assert (inside.window_length, inside.hop) == (4096, 512)


def test_a_regions_matrix_is_resized_with_the_steps():
    stems = tuple(Input(f"step-1/{name}") for name in ("harmonic", "percussive", "residual"))
    project = Project.of(Hpss(margin=2)).with_step(Remix(((1, 0), (0, 1))), stems[:2])
    project = project.changing_step("step-2", regions=(Region(1, 2, {"matrix": ((1, 2), (3, 4))}),))
    step = ChainEditor(project, {MIXTURE: Layout(44_100, 2, 1)}).rewire("step-2", stems).step("step-2")
    assert regions.settings_in(step, (1, 2)).matrix == ((1, 2, 0), (3, 4, 0), (0, 0, 1))


def test_another_stem_model_keeps_the_sliders_and_any_other_method_only_the_spans_that_are_off():
    spans = (Region(1, 2, {"drums_db": -3}), Region(3, 4, {"bass_db": 1}, off=True))
    project = Project.of(FourStems(vocals_db=2)).changing_step("step-1", regions=spans)
    editor = ChainEditor(project, {MIXTURE: Layout(44_100, 2, 1)})
    assert editor.change_method("step-1", Scnet).steps == (Step("step-1", Scnet(vocals_db=2), regions=spans),)
    assert editor.change_method("step-1", Hpss).steps == (Step("step-1", Hpss(), regions=(Region(3, 4, off=True),)),)


def test_no_more_regions_are_made_than_a_file_can_hold():
    full = Step("step-1", Hpss(), regions=tuple(Region(n, n + 0.5, off=True) for n in range(MAX_REGIONS)))
    with pytest.raises(WorkbenchError, match="at most"):
        regions.switched(full, (0.6, 0.7), off=True)
