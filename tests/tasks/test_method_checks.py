"""Each toy method has one fault, which `check_separator` must name. The same method passes once it is mended."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest

from tests.support import RATE, demo
from workbench.plugin import Choice, Number, Separator, WorkbenchError, check_separator

REACH = 50


@pytest.fixture(scope="module")
def clip():
    return [demo(seconds=0.5)]


def rms(audio):
    return np.sqrt(np.mean(np.square(audio)))


@dataclass(frozen=True)
class Toy(Separator):
    name = title = summary = "toy"

    def stems(self, layout):
        return ("taken", "left")

    def render(self, block):
        taken = self.taken(block).astype(np.float32)
        return [taken, block.core(block.inputs[0]) - taken]

    def taken(self, block):
        return block.core(block.inputs[0]) / 2


@dataclass(frozen=True)
class Smoother(Toy):
    declared_context: Annotated[int, Number("", "", 0, REACH, integer=True)] = REACH

    def context(self, layout):
        return self.declared_context

    def taken(self, block):
        padded = np.pad(block.inputs[0], ((0, 0), (REACH, REACH)))
        kernel = np.ones(2 * REACH + 1) / (2 * REACH + 1)
        return block.core(np.array([np.convolve(channel, kernel, "valid") for channel in padded]))


def test_missing_context_is_found_and_measured(clip):
    with pytest.raises(WorkbenchError, match="lacks context: `context` returns 20, and `render` needs about 30 more"):
        check_separator(Smoother(20), clip)
    check_separator(Smoother(REACH), clip)


@dataclass(frozen=True)
class Leveller(Toy):
    """Its gain follows the level, which it measures once for each segment or at both of a segment's ends."""

    gain: Annotated[str, Choice("", "", {"faded": "", "stepped": ""})] = "faded"

    def segment(self, layout):
        return RATE  # Longer than the clip, which the check has to extend by itself.

    def context(self, layout):
        return 4096

    def analyse(self, block):
        audio = block.inputs[0]
        return np.array([rms(audio[:, : 2 * block.context]), rms(audio[:, -2 * block.context :])])

    def taken(self, block):
        first, last = 5 * block.analysis
        gain = first if self.gain == "stepped" else np.linspace(first, last, block.stop - block.start, endpoint=False)
        return gain * block.core(block.inputs[0])


def test_a_click_at_a_seam_is_found_in_any_variant_of_a_class():
    clip = [demo(seconds=0.7)]
    with pytest.raises(WorkbenchError, match="toy with gain='stepped': 'taken' clicks where two segments meet"):
        check_separator(Leveller, clip)
    check_separator(Leveller("faded"), clip)


def test_a_click_is_also_found_at_a_low_working_rate():
    class Narrow(Leveller):
        def working_rate(self, layout):
            return 16_000

    with pytest.raises(WorkbenchError, match="clicks where two segments meet"):
        check_separator(Narrow("stepped"), [demo(seconds=0.7)])
    check_separator(Narrow("faded"), [demo(seconds=0.7)])


def staged(stage, used_in):
    @dataclass(frozen=True)
    class Staged(Toy):
        share: Annotated[float, Number("", "", 0, 1, stage=stage)] = 0.5

        def segment(self, layout):
            return 8192

        def fit(self, read, layout, progress):
            return self.share if used_in == "fit" else 1.0

        def analyse(self, block):
            return np.array(self.share if used_in == "analyse" else 1.0)

        def taken(self, block):
            return block.fitted * block.analysis * block.inputs[0]

    return Staged


@pytest.mark.parametrize(("stage", "used_in"), [("render", "analyse"), ("render", "fit"), ("analyse", "fit")])
def test_a_wrong_stage_is_found_and_the_right_one_named(clip, stage, used_in):
    advice = f'share is declared with stage="{stage}", but `{used_in}` depends on it.*stage="{used_in}"'
    with pytest.raises(WorkbenchError, match=advice):
        check_separator(staged(stage, used_in), clip)
    check_separator(staged(used_in, used_in), clip)


@pytest.mark.parametrize("stage", ["render", "analyse"])
def test_estimates_on_disk_hide_no_wrong_stage(clip, stage):
    @dataclass(frozen=True)
    class Estimator(Toy):
        share: Annotated[float, Number("", "", 0, 1, stage=stage)] = 0.5

        def segment(self, layout):
            return 16_384

        def context(self, layout):
            return 1024

        def estimate(self, block, progress):
            return self.share * block.inputs[0]

        def taken(self, block):
            return block.analysis

    advice = 'Declare it with stage="analyse"'
    with pytest.raises(WorkbenchError, match=advice) if stage == "render" else nullcontext():
        check_separator(Estimator, clip)


class Normaliser(Toy):
    def taken(self, block):
        return block.inputs[0] * np.abs(block.inputs[0]).max()


class Dither(Toy):
    def taken(self, block):
        return np.random.default_rng().uniform(-0.01, 0.01, block.inputs[0].shape)


class Leaky(Toy):
    def render(self, block):
        return [block.inputs[0] / 2, block.inputs[0] / 3]


class Vandal(Toy):
    def taken(self, block):
        block.inputs[0][:] /= 2
        return block.inputs[0]


@pytest.mark.parametrize(
    ("method", "advice"),
    [
        (Normaliser, "take statistics in `fit`"),
        (Dither, "Seed any random generator"),
        (Leaky, "Make the last stem the input minus the others"),
        (Vandal, "writes to its input|read-only"),
    ],
)
def test_other_faults_are_named(clip, method, advice):
    untouched = clip[0].copy()
    with pytest.raises(WorkbenchError, match=advice):
        check_separator(method, clip)
    np.testing.assert_array_equal(clip[0], untouched)
