import json

import numpy as np
import pytest
import soundfile

import workbench
from tests.methods.made_for import as_loud_as, gain_db, harmonic_stroke, note
from tests.support import RATE, assert_any_cut_gives_the_same_samples, demo, snr_db, stems_of, tone
from workbench.cli.arguments import parse
from workbench.cli.run import run
from workbench.core.errors import WorkbenchError
from workbench.methods.filter_split import FilterSplit
from workbench.methods.paint.method import Paint
from workbench.methods.paint.strokes import MAX_POINTS, MAX_STROKES
from workbench.project.model import Project
from workbench.project.recipes import find_recipe, save_recipe
from workbench.project.steps import Input
from workbench.project.storage import load_project, save_project

AROUND_1K = {
    "brush": {"tool": "brush", "points": [[0, 1000], [1, 1000]], "radius_octaves": 0.3},
    "linear brush": {"tool": "brush", "points": [[0, 1000], [1, 1000]], "radius_hz": 200},
    "rectangle": {"tool": "rectangle", "points": [[1, 800], [0, 1200]]},
    "lasso": {"tool": "lasso", "points": [[-1, 700], [2, 700], [2, 1400], [0.5, 1200], [-1, 1400]]},
}
EVERYTHING = {"tool": "rectangle", "points": [[-1, 0], [99, 1e6]]}
MIDDLE = np.s_[:, RATE // 5 : -RATE // 5]
ALL_TOOLS = [
    *AROUND_1K.values(),
    harmonic_stroke(330, 0.3, 1.2),
    {"tool": "eraser", "points": [[0.5, 100], [0.7, 5000]]},
    {"tool": "wand", "points": [[1, 50], [1.2, 90], [1.2, 60], [1.4, 300]], "into": 2},
]


def between_two(paint):
    return Project.of(FilterSplit(cutoff_hz=2000)).with_step(paint, (Input("step-1/low"), Input("step-1/high")))


@pytest.mark.parametrize("rate", [8000, RATE, 96_000])
@pytest.mark.parametrize("stroke", AROUND_1K.values(), ids=AROUND_1K)
def test_a_stroke_takes_what_lies_under_it_at_any_rate(stroke, rate):
    wanted, others = tone(1000, rate=rate), tone(400, rate=rate) + tone(2500, rate=rate)
    stems, middle = stems_of(Paint([stroke]), wanted + others, rate), np.s_[:, rate // 5 : -rate // 5]
    assert snr_db(wanted[middle], stems["painted"][middle]) > 40
    np.testing.assert_allclose(stems["painted"] + stems["rest"], wanted + others, atol=1e-6)


def test_the_eraser_undoes_earlier_strokes_and_not_later_ones():
    low, high, eraser = tone(400), tone(1000), AROUND_1K["brush"] | {"tool": "eraser"}
    assert snr_db(low[MIDDLE], stems_of(Paint([EVERYTHING, eraser]), low + high)["painted"][MIDDLE]) > 40
    assert snr_db(low + high, stems_of(Paint([eraser, EVERYTHING]), low + high)["painted"]) > 100


def test_a_stroke_thinner_than_a_bin_and_a_frame_still_takes_something():
    dot = {"tool": "brush", "points": [[0.51, 60]], "radius_s": 0, "radius_octaves": 0}
    painted = stems_of(Paint([dot]), tone(60))["painted"]
    assert np.abs(painted).max() > 0.02
    assert not painted[:, : RATE // 4].any()


def test_soft_edges_fade_and_binary_masks_do_not():
    def levels(**settings):
        paint = Paint([AROUND_1K["linear brush"]], **settings)
        return paint.canvas(np.array([0.5]), 0.01, np.arange(0.0, 2000, 10), RATE)[0]

    assert levels(softness=0.5)[[69, 80, 91]].tolist() == pytest.approx([0, 0.5, 1])
    assert 0.5 < levels(softness=1)[91] < 0.9
    assert set(levels(mask="hard").tolist()) == {0, 1}


@pytest.mark.parametrize("error_cents", [0, 45, -45])
def test_a_harmonic_stroke_takes_one_of_two_notes_even_if_drawn_out_of_tune(error_cents):
    vibrato = 2 ** (0.015 * np.sin(2 * np.pi * 5 * np.arange(RATE) / RATE))
    wanted, other = note(311 * vibrato), note(np.full(RATE, 247))
    stems = stems_of(Paint([harmonic_stroke(311 * 2 ** (error_cents / 1200), 0, 1)]), wanted + other)
    assert gain_db(wanted, stems["painted"], wanted + other) >= 8
    assert gain_db(other, stems["rest"], wanted + other) >= 8


def test_a_harmonic_stroke_takes_a_real_flute_from_a_violin(corpus):
    flute, violin = (
        workbench.load(corpus / f"solo/{name}_note.flac")[0][:, : 2 * RATE] for name in ("flute", "violin")
    )
    mixture = flute + as_loud_as(violin, flute)
    assert gain_db(flute, stems_of(Paint([harmonic_stroke(440, 0, 2)]), mixture)["painted"], mixture) >= 8


def test_material_moves_both_ways_between_two_stems():
    kept_low, raised, lowered, kept_high = (tone(hertz, level=0.2) for hertz in (300, 1000, 4000, 9000))
    strokes = [AROUND_1K["brush"] | {"into": 2}, {"tool": "rectangle", "points": [[0, 3500], [1, 4500]], "into": 1}]
    stems = stems_of(between_two(Paint(strokes)), kept_low + raised + lowered + kept_high)
    assert snr_db((kept_low + lowered)[MIDDLE], stems["low"][MIDDLE]) > 40
    assert snr_db((kept_high + raised)[MIDDLE], stems["high"][MIDDLE]) > 40


@pytest.mark.parametrize("chain", [Paint(ALL_TOOLS), Paint(ALL_TOOLS, "hard"), between_two(Paint(ALL_TOOLS))])
def test_any_cut_through_strokes_gives_the_same_samples(chain):
    assert_any_cut_gives_the_same_samples(chain, demo(seconds=1.5))


def test_strokes_survive_projects_recipes_and_the_command_line(tmp_path):
    project, audio = Project.of(Paint(ALL_TOOLS)), demo(seconds=1.5)
    save_project(tmp_path / "a.stemproject", project, {})
    save_recipe(tmp_path / "a.json", "A", "", project)
    assert load_project(tmp_path / "a.stemproject")[0] == find_recipe(str(tmp_path / "a.json")).chain == project
    soundfile.write(tmp_path / "song.wav", audio.T, RATE, "FLOAT")
    method = ["--method", "paint", "--set", f"strokes={json.dumps(ALL_TOOLS)}"]
    assert run(parse(["separate", str(tmp_path / "song.wav"), *method, "-o", str(tmp_path)])) == 0
    written = soundfile.read(tmp_path / "song/painted.wav")[0].T
    np.testing.assert_allclose(written, stems_of(project, audio)["painted"], atol=1e-6)


def test_a_step_at_both_limits_can_be_saved(tmp_path):
    points = [[12345.12345, 12345.12]] * (MAX_POINTS // MAX_STROKES)
    save_project(tmp_path / "a.json", Project.of(Paint([{"tool": "brush", "points": points}] * MAX_STROKES)), {})
    assert (tmp_path / "a.json").stat().st_size < 5 * 2**20


@pytest.mark.parametrize(
    "strokes",
    [
        "nonsense",
        "3",
        '{"tool": "brush"}',
        [{"tool": "spray", "points": [[0, 1]]}],
        [{"tool": "brush", "points": []}],
        [{"tool": "brush", "points": [[0, float("nan")]]}],
        [{"tool": "brush", "points": [[0, -5]]}],
        [{"tool": "brush", "points": [[0, 1]], "colour": "red"}],
        [{"tool": "brush", "points": [[0, 1]], "into": 3}],
        [{"tool": "rectangle", "points": [[0, 1]]}],
        [{"tool": "brush", "points": [[0, 1]] * (MAX_POINTS + 1)}],
        [EVERYTHING] * (MAX_STROKES + 1),
    ],
)
def test_malformed_or_too_many_strokes_are_refused_with_the_limits(strokes):
    with pytest.raises(WorkbenchError, match="strokes must be up to 2000 strokes with 40000 points"):
        Paint(strokes)
