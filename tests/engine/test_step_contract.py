"""What the engine does for a method that it has never seen: keys, guides, adapting, the whole signal and failures."""

import sys
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
import pytest

from tests.support import RATE, assert_any_cut_gives_the_same_samples, noise, rendered, snr_db, stems_of, tone
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.parameters import Number
from workbench.engine.engine import Engine
from workbench.engine.scan import read_whole
from workbench.engine.signals import ArraySignal, content_key
from workbench.methods.contract import Separator
from workbench.methods.failures import MethodError
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.methods.whole_signal import WholeSignal
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, Input


@dataclass(frozen=True)
class Share(Separator):
    name = title = summary = "share"

    gain: Annotated[float, Number("Gain", "", 0, 1)] = 0.25

    def stems(self, layout):
        return ("share", "rest")

    def render(self, block):
        audio = block.core(block.inputs[0])
        return [self.gain * audio, (1 - self.gain) * audio]


def share_with(**functions):
    return type("Variant", (Share,), functions)


def test_a_parameter_that_names_no_stage_repeats_the_fit_and_the_analysis():
    method = share_with(
        fit=lambda self, *_: self.gain,
        segment=lambda *_: 1000,
        analyse=lambda self, block: self.gain,
        render=lambda self, block: [block.fitted * block.inputs[0], block.analysis * block.inputs[0]],
    )
    engine, sources = Engine(), {MIXTURE: ArraySignal(np.ones((1, 3000), np.float32), RATE)}
    for gain in (0.25, 0.5):
        stems = engine.render(Project.of(method(gain)), sources).stems().values()
        assert [stem.read(0, 1).item() for stem in stems] == [gain, gain]


def test_keys_tell_arrays_apart_by_every_value():
    long, other = np.zeros(5000), np.zeros(5000)
    other[2500] = 1e-12
    assert content_key([long]) == content_key([long.copy()]) != content_key([other])
    assert content_key(long) != content_key(long.reshape(2, -1))


def test_fields_that_happen_to_be_called_hop_and_window_length_are_left_alone():
    @dataclass(frozen=True)
    class Sizes(Share):
        window_length: Annotated[int, Number("", "", 1, 9999, integer=True)] = 2048
        hop: Annotated[int, Number("", "", 1, 9999, integer=True)] = 512

    assert Sizes().changed({"window_length": 4096}).hop == 512
    assert Hpss().changed({"window_length": 4096}).hop == 1024


def test_a_field_that_is_no_parameter_is_named():
    @dataclass(frozen=True)
    class Plain(Share):
        sizes: tuple = field(default=())

    with pytest.raises(WorkbenchError, match=r"Plain\.sizes must be declared"):
        Plain()


def narrowband_stereo(seen):
    def render(self, block):
        seen.add((block.layout.rate, block.layout.channels, len(block.inputs[0])))
        return Share.render(self, block)

    return share_with(working_rate=lambda *_: 16_000, working_channels=lambda *_: 2, render=render)()


@pytest.mark.parametrize(("rate", "channels"), [(8000, 1), (16_000, 5), (44_100, 2), (48_000, 3)])
def test_a_method_gets_its_own_rate_and_channels_and_its_stems_get_the_inputs(rate, channels):
    seen = set()
    low = np.concatenate([tone(300 * (channel + 1), rate=rate) for channel in range(channels)])
    audio = low + (tone(15_000, rate=rate) if rate > 30_000 else 0)
    stems = stems_of(narrowband_stereo(seen), audio, rate)
    assert seen == {(16_000, 2, 2)}
    assert snr_db(low[:, 500:-500] / 4, stems["share"][:, 500:-500]) > 60
    np.testing.assert_allclose(stems["share"] + stems["rest"], audio, atol=1e-6)


def test_an_adapted_method_in_a_chain_gives_the_same_samples_in_any_cut():
    chain = Project.of(FilterSplit()).with_step(narrowband_stereo(set()), (Input("step-1/high"),))
    assert_any_cut_gives_the_same_samples(chain.with_step(FilterSplit(), (Input("step-2/rest"),)), noise(channels=3))


def test_a_dc_offset_does_not_ring_on_its_way_to_the_methods_rate():
    method = share_with(working_rate=lambda *_: 16_000, fit=lambda _, read, layout, __: read(0, layout.length))
    seen = rendered(method(), np.full((1, 5000), 0.5, np.float32)).steps["step-1"].node.fitted.inputs[0]
    np.testing.assert_allclose(seen, 0.5, atol=1e-4)


def test_each_group_of_channels_has_its_own_fit():
    method = share_with(
        working_channels=lambda *_: 1,
        fit=lambda self, read, *_: read(0, 1).inputs[0].item(),
        render=lambda self, block: [block.inputs[0] * block.fitted, block.inputs[0] * (1 - block.fitted)],
    )
    audio = np.repeat(np.float32([[0.5], [0.25]]), 100, axis=1)
    np.testing.assert_array_equal(stems_of(method(), audio)["share"], audio**2)


def reversing(runs):
    @dataclass(frozen=True)
    class Reverse(WholeSignal):
        name = title = summary = "reverse"
        max_length_s = 10

        def stems(self, layout):
            return ("reversed", "rest")

        def separate(self, block, progress):
            progress(0.5)
            runs.append(block.stop - block.start)
            return [block.inputs[0][:, ::-1], block.inputs[0] - block.inputs[0][:, ::-1]]

    return Reverse()


def test_a_method_that_takes_the_whole_signal_runs_once():
    runs, audio = [], noise(samples=300_001)
    engine, project, sources = Engine(2**20), Project.of(reversing(runs)), {MIXTURE: ArraySignal(audio, RATE)}
    for rendition in [engine.render(project, sources) for _ in range(2)]:
        stem = rendition.stems()["reversed"]
        np.testing.assert_array_equal(stem.read(299_000, 300_001), audio[:, 1000::-1])
        np.testing.assert_array_equal(read_whole([stem])[0], audio[:, ::-1])
    assert runs == [300_001]


def test_it_can_be_cancelled_and_refuses_a_longer_signal():
    def cancel_halfway(fraction):
        if fraction > 0.5:
            raise Cancelled

    runs = []
    with pytest.raises(Cancelled):
        Engine().render(Project.of(reversing(runs)), {MIXTURE: ArraySignal(noise(), RATE)}, cancel_halfway)
    with pytest.raises(WorkbenchError, match=r"at most 10 s, and this one lasts 11\.0 s"):
        stems_of(reversing(runs), noise(samples=11_000), rate=1000)
    assert runs == []


def fail(*_):
    return 1 / 0


def after_a_filter(method):
    engine, sources = Engine(), {MIXTURE: ArraySignal(noise(), RATE)}
    project = Project.of(FilterSplit()).with_step(method(), (Input("step-1/high"),))
    return lambda: engine.render(project, sources)


@pytest.mark.parametrize("function", ["stems", "extras", "working_rate", "check", "context", "segment", "fit"])
def test_a_failure_before_any_read_is_the_steps_problem(function):
    rendition = after_a_filter(share_with(**{function: fail}))()
    (problem,) = rendition.problems()
    assert f"failed in {function}: ZeroDivisionError: division by zero (test_step_contract.py, line" in problem
    assert rendition.lanes == ("step-1/low", "step-1/high")


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        ({"render": fail}, "render: ZeroDivisionError"),
        ({"analyse": fail, "segment": lambda *_: 1000}, "analyse: ZeroDivisionError"),
        ({"render": lambda *_: sys.exit(3)}, "render: SystemExit: 3"),
        ({"render": lambda *_: None}, "render: 'NoneType'"),
        ({"render": lambda _, block: block.inputs}, "must give 2 stems and extras, not 1"),
        ({"render": lambda _, block: block.inputs[0]}, r"shaped \(8192,\), not \(2, 8192\)"),
        ({"render": lambda _, block: [block.inputs[0] * np.nan] * 2}, "NaN"),
    ],
)
def test_a_failure_during_a_read_names_its_node_and_the_other_steps_play_on(functions, message):
    render = after_a_filter(share_with(**functions))
    rendition = render()
    with pytest.raises(MethodError, match=message) as failure:
        rendition.stems()["share"].read(0, 100)
    assert failure.value.node_key == rendition.steps["step-2"].node.key
    again = render()
    assert str(again.steps["step-2"].problem) == str(failure.value)
    assert again.lanes == ("step-1/low", "step-1/high")
    assert again.stems()["high"].read(0, 100).any()


def test_a_faulty_picture_does_not_silence_its_step():
    node = rendered(share_with(report=fail, inspect=fail)(), noise()).steps["step-1"].node
    assert "failed in report" in node.report().remarks[0]
    assert "failed in inspect" in node.inspect(0, 100).remarks[0]
    assert node.output(0).read(0, 100).any()
