import threading

import pytest

from tests.app.harness import gain_in, write_noise
from workbench.core.errors import Cancelled
from workbench.engine.jobs import Job
from workbench.methods.registry import make_separator
from workbench.project.steps import MIXTURE, Input


def test_a_fader_move_keeps_the_signals_and_needs_no_worker(app):
    before = app.session.rendition
    app.set_gain(-6)
    assert not app.session.busy
    assert gain_in(app.session.rendition.project) == -6
    assert app.session.rendition.signals is before.signals
    app.session.undo()
    assert gain_in(app.session.rendition.project) == 0


def test_a_fader_move_during_a_fit_is_part_of_its_result(app):
    session = app.session
    session.edit(session.project.with_step(make_separator("hpss", {}), (Input(MIXTURE),)))
    app.set_gain(-6)
    app.settle()
    assert session.rendition.project == session.project
    assert len(session.rendition.lanes) == 2


def test_the_old_files_stay_open_for_an_export_and_close_even_if_it_is_cancelled(app, tmp_path):
    session, started = app.session, threading.Event()
    old_library, old_mixture = session.library, session.rendition.mixture

    def export(progress):
        while True:
            started.set()
            progress(0.0)

    session.exports.add(Job(export))
    assert started.wait(10)
    app.documents.open([write_noise(tmp_path / "other.wav", seed=1)])
    app.settle(until=lambda: session.library is not old_library and session.rendition)
    assert old_mixture.read(0, 10).any()
    session.exports.cancel()
    app.settle()
    with pytest.raises(Cancelled):
        old_mixture.read(0, 10)
