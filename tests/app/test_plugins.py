"""Plug-ins in a running session: reloading, and what becomes of their failures."""

from dataclasses import replace

import numpy as np
import pytest

from tests.plugins import SHARE, line_of, no_plugins_left, write_plugin  # noqa: F401
from workbench.app import chain
from workbench.app.exporting import Exporting, refusal
from workbench.app.monitor import Monitor
from workbench.app.plugins import Plugins
from workbench.engine.jobs import Job
from workbench.engine.rendition import Rendition
from workbench.methods.registry import METHODS, register
from workbench.project import snapshots
from workbench.project.steps import Input
from workbench.tasks.export import Destination
from workbench.tasks.plugins import plugin_folder

CACHED_STAGES = (
    SHARE.replace("self.amount * block", "self.amount * block.fitted * block.analysis * block")
    + """
    def segment(self, layout):
        return 4096

    def fit(self, read, layout, progress):
        return 1.0  # fit

    def analyse(self, block):
        return 1.0  # analyse
"""
)


class Author:
    """Someone who edits a plug-in's file while a step of it plays."""

    def __init__(self, app, path):
        self.app, self.session, self.path = app, app.session, path
        self.plugins = Plugins(app.session)
        self.withdrawn = []
        app.session.withdrawn.connect(self.withdrawn.append)

    def start(self, source=SHARE):
        self.plugins.load(write_plugin(self.path, source))
        self.app.settle()
        chain.add_step(self.session, METHODS["share"](amount=0.5))
        self.app.settle()

    def save(self, source):
        write_plugin(self.path, source)
        self.watch()

    def watch(self):
        self.plugins.watch()
        self.app.settle()

    def share_heard(self):
        rendition = self.session.rendition
        taken, mixture = (signal.read(0, 9000) for signal in (rendition.signals["step-1/taken"], rendition.mixture))
        return pytest.approx(np.sum(taken * mixture) / np.sum(mixture**2))

    @property
    def problem(self):
        return str(self.session.rendition.steps["step-1"].problem or "")


@pytest.fixture
def author(app, tmp_path):
    return Author(app, tmp_path / "mine.py")


@pytest.mark.parametrize("stage", ["fit", "analyse"])
def test_saving_the_file_leaves_nothing_stale_in_any_cache(author, stage):
    author.start(CACHED_STAGES)
    assert author.share_heard() == 0.5
    author.save(CACHED_STAGES.replace(f"1.0  # {stage}", f"0.5  # {stage}"))
    assert author.share_heard() == 0.25


def test_a_reload_keeps_settings_and_is_no_edit(author, tmp_path):
    author.start()
    chain.tune(author.session, "step-1", {"amount": 0.8})
    author.app.save(tmp_path / "song.stemproject")
    gained = "= 0.25\n    gain: Annotated[float, Number('Gain', '', 0, 1)] = 0.5"
    author.save(SHARE.replace("= 0.25", gained).replace("self.amount", "self.amount * self.gain"))
    assert author.share_heard() == 0.4
    assert not author.session.has_unsaved_work
    author.session.undo()
    author.app.settle()
    assert author.share_heard() == 0.25


def test_a_setting_that_is_no_longer_allowed_returns_to_its_default(author):
    author.start()
    author.save(SHARE.replace(", 0, 1)", ", 0, 0.3)"))
    assert author.share_heard() == 0.25


def test_a_broken_save_stops_the_old_code_until_it_is_mended(author):
    postponed = f"from __future__ import annotations\n{SHARE}"
    author.start(postponed)
    for _ in range(2):
        author.save(postponed.replace("def stems", "de stems"))
    assert f"mine.py, line {line_of('def stems', postponed)}: SyntaxError" in author.problem
    assert f"{author.problem}." == author.app.notices[-1].text
    assert refusal(author.session.rendition)
    author.save(postponed)
    assert author.withdrawn[-1] == author.app.notices[-2].text
    assert author.share_heard() == 0.5


def test_a_step_outlasts_its_file_in_the_plugin_folder(app):
    author = Author(app, plugin_folder() / "mine.py")
    author.save(SHARE)
    chain.add_step(app.session, METHODS["share"](amount=0.5))
    author.path.unlink()
    author.watch()
    assert "there is no method 'share'" in author.problem
    author.save(SHARE)
    assert author.share_heard() == 0.5


def test_a_project_never_loads_its_plugin_but_takes_it_up_once_the_user_does(author, new_app, tmp_path):
    author.start()
    author.app.save(tmp_path / "song.stemproject")
    register(str(author.path), [])
    later = Author(new_app(), author.path)
    later.app.open(tmp_path / "song.stemproject")
    later.watch()
    assert "there is no method 'share'" in later.problem
    later.plugins.load(author.path)
    later.app.settle()
    assert later.share_heard() == 0.5
    assert not later.session.has_unsaved_work


def test_settings_made_from_the_old_code_run_on_the_new(author):
    author.start()
    outdated = author.session.project
    author.save(SHARE.replace("self.amount", "self.amount / 2"))
    author.session.edit(outdated)
    author.app.settle()
    assert author.share_heard() == 0.25


@pytest.mark.parametrize("function", ["stems", "extras", "check", "context", "segment", "fit", "analyse", "render"])
def test_an_exception_stays_on_its_card_while_the_rest_plays_on(author, function):
    author.start(CACHED_STAGES)
    session = author.session
    chain.add_step(session, METHODS["filter-split"](), (Input(),))
    session.select_branch("step-1")
    source = f"{CACHED_STAGES}\n    def {function}(self, *arguments):\n        return [][0]\n"
    author.save(source)
    lanes = list(session.rendition.stems().values())
    session.exports.add(Job(lambda _: [lane.read(0, 9000) for lane in lanes]))
    author.app.settle()

    assert f"IndexError: list index out of range (mine.py, line {line_of('[][0]', source)})" in author.problem
    assert "IndexError" not in author.app.told
    assert "IndexError" in refusal(session.rendition)
    rendition = session.rendition
    heard = sum(signal.read(0, 9000) for signal in rendition.stems().values())
    np.testing.assert_allclose(heard, rendition.mixture.read(0, 9000), atol=1e-6)
    author.save(CACHED_STAGES)
    assert author.share_heard() == 0.5


def test_a_faulty_report_is_shown_on_the_card_and_leaves_the_sound_alone(author):
    source = f"{SHARE}\n    def report(self, layout, fitted):\n        return [][0]\n"
    author.start(source)
    assert f"mine.py, line {line_of('[][0]', source)}" in author.session.reports["step-1"].remarks[0]
    assert author.share_heard() == 0.5


def test_an_export_that_is_the_first_to_meet_an_exception_says_so_and_writes_nothing(author, tmp_path):
    author.start(SHARE.replace("taken = ", "assert block.stop < 20_000, 'late'\n        taken = "))
    assert not author.problem
    monitor = Monitor(author.session)
    monitor.player.close()
    folder = tmp_path / "stems"
    Exporting(author.session, monitor).audio(Rendition.stems, Destination(folder), None, pytest.fail, pytest.fail)
    author.app.settle()
    assert "Nothing was exported: the method share failed in render: AssertionError: late" in author.app.told
    assert "AssertionError: late" in author.problem
    assert not list(folder.rglob("*.*"))


@pytest.mark.parametrize(
    ("function", "result", "wanted"),
    [
        ("context", "0.05 * layout.rate", "a whole number"),
        ("segment", "None", "a whole number"),
        ("working_rate", "0", "a whole number from 1"),
        ("stems", "('loud')", "different names"),
        ("stems", "()", "different names"),
        ("stems", "('a', 'a')", "different names"),
        ("stems", "('a/b', 'c')", "different names"),
    ],
)
def test_a_result_of_the_wrong_kind_stays_on_its_card(author, function, result, wanted):
    author.start()
    source = f"{SHARE}\n    def {function}(self, layout):\n        return {result}\n"
    author.save(source)
    assert f"failed in {function}: it must return " in author.problem
    assert wanted in author.problem
    assert f"(mine.py, line {len(source.splitlines()) - 1})" in author.problem


def test_a_snapshot_made_from_the_old_code_runs_on_the_new(author):
    author.start()
    kept = replace(snapshots.taking(author.session.project, binaural=False), steps=(), branches=())
    author.save(SHARE.replace("self.amount", "self.amount / 2"))
    author.session.edit(kept)
    assert type(author.session.project.snapshots[0].state.steps[0].separator) is METHODS["share"]


@pytest.mark.parametrize("result", ["None", "['a plot']"])
def test_a_report_of_the_wrong_kind_is_shown_on_the_card(author, result):
    author.start(f"{SHARE}\n    def report(self, layout, fitted):\n        return {result}\n")
    assert "it must return a Report" in author.session.reports["step-1"].remarks[0]
    assert author.share_heard() == 0.5
