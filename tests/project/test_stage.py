import json
from dataclasses import replace

import pytest

from workbench.core.errors import WorkbenchError
from workbench.methods.hpss import Hpss
from workbench.project.model import Project
from workbench.project.stage import LAYOUTS, Acoustics, Listener, Place, Stage, layout_azimuths
from workbench.project.steps import MIXTURE, Source
from workbench.project.storage import load_project, save_project
from workbench.spatial.scene import SoundScene


def staged(folder):
    sources = (
        Source(MIXTURE, "mixture", "song", folder / "song.wav"),
        Source("stage-1", "stage", "rain", folder / "r.wav"),
    )
    places = {"step-1/harmonic": Place(30, 10, 2, 45, -20), "stage-1": Place(-120)}
    stage = Stage(places, Listener(15, 0.5, -1), Acoustics(room=0, mirror=True), folder / "heads" / "mine.sofa")
    return replace(Project.of(Hpss()), sources=sources, stage=stage)


def test_the_stage_is_saved_and_moves_with_its_folder(tmp_path):
    (tmp_path / "a").mkdir()
    save_project(tmp_path / "a" / "p.stemproject", staged(tmp_path / "a"), {})
    (tmp_path / "a").rename(tmp_path / "b")
    assert load_project(tmp_path / "b" / "p.stemproject")[0] == staged(tmp_path / "b")


def test_a_file_without_a_stage_opens_with_the_default(tmp_path):
    (tmp_path / "p.stemproject").write_text('{"format": "stem-workbench", "version": 1}')
    assert load_project(tmp_path / "p.stemproject")[0].stage == Stage()


@pytest.mark.parametrize(
    ("stage", "cause"),
    [
        ([], "stage must be an object"),
        ({"places": {"x": {"elevation_deg": 91}}}, r"stage.places\['x'\], elevation_deg"),
        ({"places": {"x": {"azimuth": 0}}}, "unknown entry 'azimuth'"),
        ({"listener": {"left_m": None}}, "left_m"),
        ({"acoustics": {"room_size": []}}, "room_size"),
        ({"hrtf": "a\0b"}, "stage.hrtf"),
    ],
)
def test_a_damaged_stage_is_refused_with_the_place_of_the_fault(tmp_path, stage, cause):
    (tmp_path / "p.stemproject").write_text(json.dumps({"format": "stem-workbench", "version": 1, "stage": stage}))
    with pytest.raises(WorkbenchError, match=cause):
        load_project(tmp_path / "p.stemproject")


def test_other_edits_keep_the_stage(tmp_path):
    project = staged(tmp_path)
    without_the_stems = replace(project.stage, places={"stage-1": Place(-120)})
    assert project.with_recipe(Project.of(Hpss(margin=2))).stage == without_the_stems
    assert project.without("step-1").stage == without_the_stems


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("count", [1, 2, 5, 40])
def test_layouts_give_every_sound_a_valid_place(layout, count):
    places = [Place(azimuth) for azimuth in layout_azimuths(layout, count)]
    assert len(places) == count
    assert len(set(places)) == (1 if layout == "centre" else count)


def test_newcomers_stand_clear_of_the_stereo_mixture_and_of_each_other():
    song, *others = SoundScene.of(Stage(), [MIXTURE, "stage-1", "stage-2"]).places.values()
    assert song == Place(width_deg=60)
    assert sorted(place.azimuth_deg for place in others) == [-60, 60]
