import json

import numpy as np
import pytest
import soundfile

import workbench
from tests.methods.made_for import harmonic_stroke, note
from tests.support import RATE, assert_any_cut_gives_the_same_samples, demo, noise, snr_db, stems_of, tone
from workbench.cli.arguments import parse
from workbench.cli.run import run
from workbench.core.errors import WorkbenchError
from workbench.methods.contract import Layout
from workbench.methods.filter_split import FilterSplit
from workbench.methods.paint.edits import MAX_LAYERS, Edits
from workbench.project.model import Project
from workbench.project.steps import Input, Region

MIDDLE = np.s_[:, RATE // 5 : -RATE // 5]


def box(start_s, stop_s, low_hz=0, high_hz=RATE / 2, **more):
    return {"tool": "rectangle", "points": [[start_s, low_hz], [stop_s, high_hz]], **more}


def on_two_bands(*strokes):
    return Project.of(FilterSplit(cutoff_hz=2000)).with_step(
        Edits(strokes), (Input("step-1/low"), Input("step-1/high"))
    )


TANGLE = on_two_bands(
    box(0.2, 1.2, 100, 900, source=1, into=2, strength=0.7),
    box(0.6, 0.605, source=2),
    harmonic_stroke(330, 0.3, 1.2, into="note"),
    box(0, 1.5, 3000, 9000, source=2, into=1, part="percussive"),
    {"tool": "eraser", "points": [[0.5, 100], [0.7, 5000]]},
    {"tool": "lasso", "points": [[0, 40], [1.5, 50], [1.5, 70]], "source": ["note", 1], "into": "hum"},
)


def test_any_cut_gives_the_same_samples_and_the_stems_add_up():
    audio = demo(seconds=1.5)
    assert_any_cut_gives_the_same_samples(TANGLE, audio)
    stems = stems_of(TANGLE, audio)
    assert list(stems) == ["low", "high", "note", "removed", "hum"]
    np.testing.assert_allclose(sum(stems.values()), audio, atol=1e-5)


def test_where_a_region_switches_the_edits_off_the_new_stems_are_silent():
    audio = demo(seconds=1.5)
    stems = stems_of(TANGLE.changing_step("step-2", regions=(Region(0.4, 0.8, off=True),)), audio)
    np.testing.assert_allclose(sum(stems.values()), audio, atol=1e-5)
    assert not stems["removed"][:, RATE // 2 : 3 * RATE // 4].any()


@pytest.mark.parametrize("rate", [16_000, RATE, 96_000])
def test_taking_out_a_click_leaves_the_sound_beside_it_untouched(rate):
    bed, click = noise(1, rate, level=0.01), np.zeros((1, rate), np.float32)
    click[0, rate // 2] = 1
    stems = stems_of(Edits([box(0.498, 0.502, 0, rate / 2)]), bed + click, rate)
    assert np.abs(stems["edited"]).max() < 0.05
    assert np.ptp(np.flatnonzero(stems["removed"])) < 0.008 * rate


def test_taking_only_the_hit_out_of_a_thin_stroke_leaves_no_hole_in_a_note():
    held, click = note(np.full(RATE, 220)), np.zeros((1, RATE), np.float32)
    click[0, RATE // 2] = 0.5
    left = stems_of(Edits([box(0.498, 0.502, part="percussive")]), held + click)["edited"]
    assert np.abs(left - held).max() < 0.05


def test_taking_out_a_hum_leaves_the_notes_beside_it():
    hum, bass = tone(60, 3, level=0.2), tone(49, 3, level=0.2) + tone(73.4, 3, level=0.2)
    stems, middle = stems_of(Edits([box(0, 3, 57, 63)]), hum + bass), np.s_[:, RATE // 2 : -RATE // 2]
    assert snr_db(bass[middle], stems["edited"][middle]) > 30


def test_a_stroke_over_the_whole_file_leaves_nothing_at_its_ends():
    assert np.abs(stems_of(Edits([box(0, 1, window_ms=743)]), noise())["edited"]).max() < 1e-5


def test_strength_is_the_share_that_moves_and_a_second_stroke_takes_its_share_of_the_rest():
    audio, half = noise(), box(0, 1, strength=0.5)
    np.testing.assert_allclose(stems_of(Edits([half]), audio)["edited"], audio / 2, atol=1e-5)
    np.testing.assert_allclose(stems_of(Edits([half, half]), audio)["edited"], audio / 4, atol=1e-5)


def test_a_stroke_takes_what_earlier_strokes_of_any_resolution_have_left_in_its_stem():
    audio, click = noise(), box(0.5, 0.504, into="click")
    after = stems_of(Edits([box(0, 1, into="all"), click | {"source": "all"}]), audio)
    before = stems_of(Edits([click, box(0, 1, into="all")]), audio)
    alone = stems_of(Edits([click]), audio)
    for stems in (after, before):
        np.testing.assert_allclose(stems["click"], alone["click"], atol=1e-5)
        np.testing.assert_allclose(stems["all"], alone["edited"], atol=1e-5)


def test_an_eraser_cancels_only_earlier_strokes_of_its_own_stem():
    audio = tone(500) + tone(5000)
    eraser = {"tool": "eraser", "points": [[0, 1000], [1, 1000]], "radius_octaves": 20, "source": 1}
    strokes = [box(0, 1, source=1), box(0, 1, source=2), eraser]
    assert snr_db(tone(5000)[MIDDLE], stems_of(on_two_bands(*strokes), audio)["removed"][MIDDLE]) > 30
    assert snr_db(audio, stems_of(on_two_bands(*reversed(strokes)), audio)["removed"]) > 60


def test_a_cymbal_goes_and_the_note_under_it_stays():
    held = note(np.full(2 * RATE, 440))
    ring = noise(1, 2 * RATE, level=0.05) * np.exp(-(np.arange(2 * RATE) % RATE) / RATE).astype(np.float32)
    hits = stems_of(Edits([box(0, 2, part="percussive")]), held + ring)
    notes = stems_of(Edits([box(0, 2, part="harmonic")]), held + ring)
    assert snr_db(held, hits["edited"]) > snr_db(held, held + ring) + 8
    np.testing.assert_allclose(notes["removed"], hits["edited"], atol=1e-5)


def test_python_and_the_command_line_move_sound_between_stems_by_their_names(tmp_path):
    low, moved, cut, high = (tone(hertz, level=0.2) for hertz in (300, 1000, 4000, 9000))
    audio = low + moved + cut + high
    edits = [box(0, 1, 800, 1200, source="low", into="high"), box(0, 1, 3500, 4500, into="My whistle")]
    stems = workbench.separate(audio, RATE, "filter-split", cutoff_hz=2000, edits=edits)
    for name, wanted in {"low": low, "high": moved + high, "My whistle": cut}.items():
        assert snr_db(wanted[MIDDLE], stems[name][MIDDLE]) > 40
    soundfile.write(tmp_path / "song.wav", audio.T, RATE, "FLOAT")
    options = ["--method", "filter-split", "--set", "cutoff_hz=2000", "--edits", json.dumps(edits)]
    assert run(parse(["separate", str(tmp_path / "song.wav"), *options, "-o", str(tmp_path)])) == 0
    for name, stem in stems.items():
        np.testing.assert_allclose(soundfile.read(tmp_path / f"song/{name}.wav")[0], stem[0], atol=1e-6)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ("nonsense", "must be a list of strokes"),
        ([box(0, 1, source="drums")], "edit 1: there is no stem 'drums'; there are: low, high, mixture"),
        ([box(0, 1), box(0, 1, strength=70)], "edit 2: strength must be a number from 0 to 1"),
        ([box(0, 1, source="low", into="low")], "in “low” already"),
        ([{"tool": "brush", "points": [[0]]}], "points are malformed"),
    ],
)
def test_a_faulty_edit_is_refused_with_its_cause(edits, message):
    with pytest.raises(WorkbenchError, match=message):
        workbench.separate(noise(), RATE, "filter-split", edits=edits)


def test_a_stroke_on_a_stem_that_the_step_lacks_is_refused():
    with pytest.raises(WorkbenchError, match="stroke 1 names the stem 2"):
        stems_of(Edits([box(0, 1, into=2)]), noise())


def test_strokes_that_do_not_meet_need_no_more_context_and_a_full_step_is_followed_by_another():
    layout = Layout(RATE, 1, RATE)
    apart = [box(2 * n, 2 * n + 1, into=f"stem-{n % 2}") for n in range(100)]
    assert Edits(apart).context(layout) == Edits(apart[:1]).context(layout)
    to_and_fro = [box(0, 0.1, source="low", into="high"), box(0, 0.1, source="high", into="low")] * (
        MAX_LAYERS // 2 + 1
    )
    audio = noise(1, RATE // 10)
    np.testing.assert_allclose(
        workbench.separate(audio, RATE, "filter-split", edits=to_and_fro)["low"], audio, atol=1e-4
    )
