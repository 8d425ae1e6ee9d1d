"""Saving never destroys work: neither another's, nor what was done while it ran."""

import shutil
from dataclasses import replace

import pytest

from tests.app.harness import gain_in, write_noise
from tests.loopback import wait_until
from workbench.methods.hpss import Hpss
from workbench.project.model import Project
from workbench.project.recipes import find_recipe
from workbench.project.storage import load_project


@pytest.fixture
def project_file(app, tmp_path):
    """The file that `app` has saved, in a folder that also holds its audio."""
    folder = tmp_path / "projects" / "first"
    app.open(write_noise(folder / "audio" / "song.wav"))
    app.save(folder / "work.stemproject")
    return folder / "work.stemproject"


def test_two_windows_on_one_project_both_keep_their_work(app, new_app, project_file):
    other = new_app()
    other.open(project_file)
    other.set_gain(-6)
    other.save()
    app.set_gain(-3)
    app.save()
    copy = project_file.with_stem("work (2)")
    assert (gain_in(project_file), gain_in(copy), app.session.path) == (-6, -3, copy)
    assert copy.name in app.told

    for harness, gain_db in ((app, -4), (other, -7)):
        harness.set_gain(gain_db)
        harness.save()
    assert (gain_in(project_file), gain_in(copy), other.told) == (-7, -4, "")


def test_an_editors_change_is_spared_and_the_window_does_not_quit_before_it_has_said_so(app, project_file):
    project_file.write_text(edited := project_file.read_text().replace("song.wav", "half typed"))
    app.documents.save(project_file, {}, then=lambda: pytest.fail("the window went on to quit"))
    app.settle()
    assert project_file.read_text() == edited
    assert "another window or program" in app.told


def test_a_project_file_that_was_only_touched_or_is_saved_twice_gets_no_copy(app, project_file):
    project_file.write_bytes(project_file.read_bytes())
    for gain_db in (-1, -2):
        app.set_gain(gain_db)
        app.documents.save(project_file, {})
    app.settle()
    assert (list(project_file.parent.glob("*.stemproject")), gain_in(project_file)) == ([project_file], -2)


@pytest.mark.parametrize("changed_meanwhile", [False, True])
def test_recovered_work_replaces_only_the_file_that_it_was_made_from(app, new_app, project_file, changed_meanwhile):
    app.set_gain(-3)
    app.documents.keep_for_recovery({})
    app.settle()
    app.die()
    later = new_app()
    if changed_meanwhile:
        later.open(project_file)
        later.set_gain(-6)
        later.save()
    later.restore_abandoned()
    later.save()
    assert (gain_in(project_file), gain_in(later.session.path)) == (-6 if changed_meanwhile else -3, -3)


def test_the_work_of_every_killed_window_is_offered(new_app, song):
    for gain_db in (-3, -6):
        killed = new_app()
        killed.open(song)
        killed.set_gain(gain_db)
        killed.documents.keep_for_recovery({})
        killed.settle()
        killed.die()
    later, offered = new_app(), []
    later.documents.find_abandoned(offered.append)
    later.settle()
    assert {gain_in(state.project) for state in offered} == {-3, -6}


def test_an_edit_made_during_a_save_stays_unsaved_and_recoverable(app, new_app, project_file):
    app.set_gain(-3)
    app.documents.save(project_file, {})
    app.set_gain(-6)
    app.settle()
    assert (gain_in(project_file), app.session.has_unsaved_work) == (-3, True)
    app.die()
    later = new_app()
    later.restore_abandoned()
    assert gain_in(later.session.project) == -6


def test_a_project_that_is_opened_again_during_its_save_is_the_saved_one(app, project_file):
    app.set_gain(-3)
    app.documents.save(project_file, {})
    app.open(project_file)
    assert (gain_in(app.session.project), app.session.has_unsaved_work) == (-3, False)


def test_a_project_that_is_saved_while_it_is_opened_again_is_the_saved_one(app, project_file):
    app.documents.open([project_file])
    wait_until(lambda: not app.documents.opening.busy)
    app.set_gain(-3)
    app.save()
    assert gain_in(app.session.project) == -3
    app.save()
    assert app.session.path == project_file


def test_the_open_project_follows_a_renamed_folder_without_a_save(app, project_file):
    renamed = project_file.parent.rename(project_file.parent.with_name("renamed"))
    app.watch_files()
    session = app.session
    assert (session.path.parent, session.project.sources[0].path) == (renamed, renamed / "audio" / "song.wav")
    assert (session.has_unsaved_work, len(app.notices)) == (False, 1)


@pytest.mark.parametrize("levels_up", [0, 1])
def test_saving_follows_a_renamed_folder(app, new_app, project_file, levels_up):
    old_folder = project_file.parents[levels_up]
    moved_file = old_folder.rename(old_folder.with_name("renamed")) / project_file.relative_to(old_folder)
    app.set_gain(-3)
    app.save()
    assert (old_folder.exists(), app.session.path, app.session.has_unsaved_work) == (False, moved_file, False)

    app.session.undo()
    app.set_gain(-6)
    app.save()
    again = new_app()
    again.open(moved_file)
    assert (gain_in(again.session.project), again.told) == (-6, "")


def test_a_folder_that_has_gone_elsewhere_is_not_made_again(app, project_file, tmp_path):
    moved_folder = shutil.move(project_file.parent, tmp_path / "archive")
    app.set_gain(-3)
    app.save()
    assert (project_file.parent.exists(), app.session.has_unsaved_work) == (False, True)
    assert "moved or deleted" in app.told

    app.documents.saver.name_needed.connect(lambda: app.documents.save(moved_folder / project_file.name, {}))
    app.choose("Save project as…")
    project, _ = load_project(moved_folder / project_file.name)
    assert (gain_in(project), project.sources[0].path) == (-3, moved_folder / "audio" / "song.wav")


def test_replacing_a_recipe_spares_a_version_that_this_window_has_not_seen(app, new_app, song):
    def save_recipe(harness, description):
        harness.session.edit(replace(harness.session.project, steps=Project.of(Hpss()).steps))
        harness.documents.save_recipe("Mine", description, done=lambda: None, taken=None)
        harness.settle()

    other = new_app()
    other.open(song)
    save_recipe(app, "first")
    save_recipe(other, "the other's")
    save_recipe(app, "second")
    assert [find_recipe(title).description for title in ("Mine", "Mine (2)")] == ["the other's", "second"]


@pytest.mark.parametrize("save_as", [None, "elsewhere.stemproject"])
def test_a_renamed_folder_is_followed_although_a_new_one_has_its_name(new_app, tmp_path, save_as):
    app, old_folder = new_app(), tmp_path / "new"
    app.open(write_noise(old_folder / "song.wav"))
    app.save(old_folder / "song.stemproject")
    folder = old_folder.rename(tmp_path / "ballad")
    old_folder.mkdir()
    app.set_gain(-4)
    app.save(save_as and tmp_path / save_as)
    project, _ = load_project(tmp_path / save_as if save_as else folder / "song.stemproject")
    assert (gain_in(project), project.sources[0].path) == (-4, folder / "song.wav")
    assert not list(old_folder.iterdir())
