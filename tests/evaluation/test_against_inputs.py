"""A step's stems, scored against what the step was really given."""

import numpy as np

from tests.engine.test_step_contract import narrowband_stereo
from tests.support import noise, rendered
from workbench.engine.scan import read_whole
from workbench.evaluation.renditions import against_inputs
from workbench.methods.filter_split import FilterSplit
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, Input


def test_the_inputs_keep_their_rate_whatever_the_method_works_at():
    audio = noise(samples=5000)
    comparison = against_inputs(rendered(narrowband_stereo(set()), audio, 48_000), "step-1")
    assert comparison.rate == 48_000
    np.testing.assert_array_equal(read_whole([comparison.references[MIXTURE]])[0], audio)


def test_an_input_that_passes_a_bypassed_step_has_its_own_name():
    project = Project.of(FilterSplit()).with_step(FilterSplit(), (Input("step-1/low"),))
    rendition = rendered(project.changing_step("step-1", bypassed=True), noise(samples=5000))
    assert list(against_inputs(rendition, "step-2").references) == [MIXTURE]
