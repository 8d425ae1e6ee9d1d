"""Projects whose methods come and go, as plug-ins do."""

import json
from dataclasses import dataclass
from typing import Annotated

import pytest

from tests.support import noise, rendered
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Number
from workbench.methods.contract import Separator
from workbench.methods.hpss import Hpss
from workbench.methods.merge import Merge
from workbench.methods.registry import METHODS
from workbench.project.model import Project
from workbench.project.plugins import with_current_methods
from workbench.project.steps import Input, Region
from workbench.project.storage import load_project, save_project


def share_method(largest=1):
    @dataclass(frozen=True)
    class Share(Separator):
        name, title, summary, version = "share", "Share", "Splits by level.", 3
        guide_counts = range(2)
        first: Annotated[float, Number("First", "The first stem's share.", 0, largest)] = 0.1
        second: Annotated[float, Number("Second", "The second stem's share.", 0, 1)] = 0.1

        def stems(self, layout):
            return ("one", "two")

        def render(self, block):
            audio = block.core(block.inputs[0])
            return [self.first * audio, (1 - self.first) * audio]

    return Share


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """A project that uses the method, and its file. The method is no longer loaded."""
    method = share_method()
    project = Project.of(Hpss()).with_step(method(0.8, 0.3), (Input("step-1/harmonic"),), (Input(),))
    project = project.changing_step("step-2", regions=(Region(1, 2, {"second": 0.5}),))
    project = project.with_step(Merge(), (Input("step-2/one"), Input("step-1/percussive"))).renaming("step-2/two", "x")
    with monkeypatch.context() as patch:
        patch.setitem(METHODS, "share", method)
        save_project(tmp_path / "song.stemproject", project, {})
    return project, tmp_path / "song.stemproject"


def test_a_project_opens_without_its_method_and_loses_nothing(saved):
    _, path = saved
    before, project = json.loads(path.read_bytes()), load_project(path)[0]
    rendition = rendered(project, noise(samples=5000))
    assert list(rendition.stems()) == ["harmonic", "percussive"]
    assert "there is no method 'share'" in rendition.problems()[0]
    save_project(path, project, {})
    assert json.loads(path.read_bytes()) == before


def test_the_step_runs_again_once_its_method_is_loaded(saved, monkeypatch):
    original, path = saved
    project = load_project(path)[0]
    monkeypatch.setitem(METHODS, "share", type(original.step("step-2").separator))
    assert with_current_methods(project) == original


def test_a_changed_method_keeps_the_settings_that_it_still_takes(saved, monkeypatch):
    original, path = saved
    monkeypatch.setitem(METHODS, "share", share_method(largest=0.5))
    assert with_current_methods(original).step("step-2").separator.values() == {"first": 0.1, "second": 0.3}
    assert "no longer takes" in rendered(load_project(path)[0], noise(samples=5000)).problems()[0]


def ordered_method(error):
    @dataclass(frozen=True)
    class Ordered(share_method()):
        def __post_init__(self):
            super().__post_init__()
            if self.first > self.second:
                raise error("first must not exceed second")

    return Ordered


@pytest.mark.parametrize("error", [WorkbenchError, ValueError])
def test_settings_that_depend_on_each_other_are_judged_together(saved, monkeypatch, error):
    def reloaded(first, second):
        project = Project.of(share_method()(first, second))
        project = project.changing_step("step-1", regions=(Region(1, 2, {"first": 0.2}),))
        step = with_current_methods(project).step("step-1")
        return step.separator.values(), step.regions[0].changes

    monkeypatch.setitem(METHODS, "share", ordered_method(error))
    assert reloaded(0.6, 0.9) == ({"first": 0.6, "second": 0.9}, {"first": 0.2})
    assert reloaded(0.08, 0.05) == ({"first": 0.08, "second": 0.1}, {})
    assert "must not exceed" in rendered(load_project(saved[1])[0], noise(samples=5000)).problems()[0]


def test_a_setting_returns_when_the_plugin_takes_it_again_unless_it_was_changed_since(monkeypatch):
    def reloaded(project, largest):
        monkeypatch.setitem(METHODS, "share", share_method(largest))
        return with_current_methods(project)

    def firsts(project):
        (step,) = project.steps
        return step.separator.first, step.regions[0].changes.get("first")

    tuned = Project.of(share_method()(first=0.8)).changing_step("step-1", regions=(Region(1, 2, {"first": 0.9}),))
    slipped = reloaded(reloaded(tuned, largest=0.2), largest=0.3)
    assert firsts(slipped) == (0.1, None)
    assert firsts(reloaded(slipped, largest=1)) == (0.8, 0.9)
    edited = slipped.changing_step("step-1", separator=slipped.steps[0].separator.changed({"first": 0.25}))
    assert firsts(reloaded(edited, largest=1)) == (0.25, 0.9)
