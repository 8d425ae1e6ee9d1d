"""The tasks of the tiles, alone and together."""

from itertools import permutations

import numpy as np
import pytest

from workbench.app import chain
from workbench.app.exporting import likely_content
from workbench.app.take_out import FOUR_STEMS, NOISE_RECIPE, take_out_instruments, take_out_noise, take_out_sound
from workbench.engine.scan import read_whole
from workbench.methods.filter_split import FilterSplit
from workbench.methods.follow.method import Follow
from workbench.methods.paint.edit import Edit
from workbench.project.hand_edits import NEW_STEM, TURN_DOWN, StrokeEditor
from workbench.project.recipes import find_recipe
from workbench.project.storage import load_project
from workbench.tasks.render import project_outputs

REMOVED = {"noise", "hum", "clicks"}


def do(app, task):
    if task == "noise":
        take_out_noise(app.session, find_recipe(NOISE_RECIPE).chain)
    elif task == "sound":
        take_out_sound(app.session, Follow(((0.2, 440.0),)))
    elif task == "split":
        chain.add_step(app.session, FilterSplit())
    else:
        take_out_instruments(app.session, FOUR_STEMS if task == "all" else [task])
    app.settle()
    assert app.session.rendition.problems() == []
    return set(app.session.rendition.stems())


def methods(app):
    return [step.separator.name for step in app.session.project.steps]


def test_instruments_come_out_one_by_one_from_a_single_network(app):
    assert do(app, "vocals") == do(app, "vocals") == {"vocals", "instrumental"}
    vocals = app.session.rendition.stems()["vocals"].key
    assert do(app, "drums") == {"vocals", "drums", "rest"}
    assert do(app, "bass") == set(FOUR_STEMS)
    assert (methods(app), app.session.rendition.stems()["vocals"].key) == (["four-stems"], vocals)
    for _ in range(3):
        app.session.undo()
    assert methods(app) == []
    assert do(app, "all") == set(FOUR_STEMS)


@pytest.mark.parametrize("tasks", list(permutations(["noise", "vocals", "drums"], 3))[::2])
def test_the_song_is_cleaned_first_in_whatever_order_it_is_asked_for(app, tasks, tmp_path):
    for task in (*tasks, "noise"):
        lanes = do(app, task)
    assert lanes == {"vocals", "drums", "rest", *REMOVED}
    assert methods(app) == ["dehum", "declick", "denoise", "four-stems", "merge"]
    project, rendition = app.session.project, app.session.rendition
    assert project.name(project.steps[3].inputs[0].address) == "clean"
    assert {rendition.name(lane) for lane, gain in project.gains(rendition.lanes).items() if not gain} == REMOVED
    mixture, *stems = read_whole([rendition.mixture, *rendition.stems().values()])
    np.testing.assert_allclose(sum(stems), mixture, atol=1e-5)
    app.save(tmp_path / "song.stemproject")
    assert load_project(tmp_path / "song.stemproject")[0].steps == project.steps


def test_other_steps_go_on_with_what_is_left(app):
    do(app, "split")
    assert do(app, "vocals") == {"vocals", "low", "high"}
    assert do(app, "all") == {"vocals", "drums", "bass", "low", "high"}
    assert app.session.project.steps[-1].inputs[0].address.endswith("/other")


def test_noise_is_taken_out_of_a_soloed_stem(app):
    do(app, "vocals")
    app.session.edit(app.session.project.soloing("step-1/vocals"))
    assert "instrumental" in do(app, "noise")
    assert app.session.project.steps[2].inputs[0].address == "step-1/vocals"


@pytest.mark.parametrize("tasks", [("sound", "vocals", "noise"), ("noise", "vocals", "sound")])
def test_a_clicked_sound_joins_the_other_tasks_and_removed_sound_lies_last(app, tasks):
    for task in tasks:
        do(app, task)
    assert methods(app) == ["dehum", "declick", "denoise", "follow", "four-stems", "merge"]
    assert list(app.session.rendition.stems()) == ["target", "vocals", "instrumental", "hum", "clicks", "noise"]


def test_a_recipe_is_offered_the_clean_sound_and_not_the_noise(app):
    do(app, "noise")
    assert chain.editor(app.session).default_input(remainder=True) == "step-3/clean"


def test_removed_sound_stays_out_of_a_karaoke_track_and_does_not_decide_what_is_exported(app):
    do(app, "noise")
    assert likely_content(app.session.rendition) == "mix"
    do(app, "vocals")
    assert likely_content(app.session.rendition) == "stems"
    app.session.edit(app.session.project.changing_fader("step-4/vocals", muted=True))
    rendition = app.session.rendition
    assert likely_content(rendition) == "karaoke"
    stems, karaoke = rendition.stems(), project_outputs(rendition, "karaoke")["karaoke"]
    karaoke, instrumental, noise = read_whole([karaoke, stems["instrumental"], stems["noise"]])
    assert np.abs(noise).max() > 0.01
    np.testing.assert_array_equal(karaoke, instrumental)


def paint_on_mixture(app, destination):
    stroke = Edit("rectangle", ((0.1, 200.0), (0.4, 3000.0)))
    app.session.edit(StrokeEditor(app.session.project, {}).add(stroke, "mixture", destination))
    app.settle()


def test_an_edited_song_keeps_its_name_and_fader_when_it_is_cleaned(app):
    paint_on_mixture(app, TURN_DOWN)
    lane = app.session.rendition.lanes[0]
    app.session.edit(app.session.project.renaming(lane, "mine").changing_fader(lane, gain_db=-6))
    assert do(app, "noise") == {"mine", "removed", *REMOVED}
    assert app.session.project.fader(lane).gain_db == -6


def test_a_stroke_on_the_mixture_does_not_bring_the_noise_back(app):
    do(app, "noise")
    noise = app.session.rendition.stems()["noise"].key
    paint_on_mixture(app, NEW_STEM)
    assert app.session.rendition.stems()["noise"].key == noise
