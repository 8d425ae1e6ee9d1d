"""Snapshots, anchors and loudness, without the window."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pyloudnorm
import pytest
import soundfile
from scipy.signal import freqz

from tests.support import RATE, demo, tone
from workbench.core.arrays import no_progress
from workbench.core.errors import WorkbenchError
from workbench.engine.engine import Engine
from workbench.engine.library import Library
from workbench.evaluation.listening_tests.model import HIDDEN_REFERENCE, LOW_ANCHOR, MID_ANCHOR, BlindTest, Item
from workbench.evaluation.loudness import Level, matching_gains, measure, measured_spans
from workbench.methods.filter_split import FilterSplit
from workbench.project import snapshots
from workbench.project.model import Project
from workbench.project.stage import Place
from workbench.project.steps import MIXTURE, Input, Source
from workbench.project.storage import load_project, save_project
from workbench.tasks.stimuli import SnapshotRenderer, anchor_filter


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Two snapshots: the highs of the demo from the left of the stage, and the lows turned up."""
    sources, folder = [], tmp_path_factory.mktemp("song")
    for name, role in ((MIXTURE, "mixture"), ("bass", "reference"), ("drums", "reference")):
        soundfile.write(path := folder / f"{name}.wav", demo(name, seconds=2).T, RATE, "FLOAT")
        sources.append(Source(name, role, name, path))
    split = Project(tuple(sources)).with_step(FilterSplit(cutoff_hz=300), (Input(),))
    split = replace(split, stage=split.stage.placing({"step-1/high": Place(azimuth_deg=90)}))
    first = snapshots.taking(split.soloing("step-1/high"), binaural=True)
    return snapshots.taking(first.soloing("step-1/low").changing_fader("step-1/low", gain_db=12), binaural=False)


@pytest.fixture
def renderer(project):
    with closing(Library()) as library:
        yield SnapshotRenderer(Engine(), library, project.sources)


@pytest.mark.parametrize("rate", [22_050, 44_100, 96_000])
@pytest.mark.parametrize(("anchor", "scale"), [(LOW_ANCHOR, 1), (MID_ANCHOR, 2)])
def test_anchors_meet_the_recommendation(anchor, scale, rate):
    hertz, response = freqz(anchor_filter(anchor, rate).taps, worN=8192, fs=rate)
    gain_db = 20 * np.log10(np.abs(response) + 1e-12)
    assert np.abs(gain_db[hertz <= 3500 * scale]).max() < 0.1
    assert gain_db[hertz >= 4000 * scale].max() < -50


def test_stimuli_are_equally_loud_and_leave_headroom(project, renderer):
    stimuli = renderer.stimuli(BlindTest(project, (Item(0.5, 2),), ("bass", "drums")), 0, no_progress)
    heard = {key: signal.read(RATE // 2, 2 * RATE) for key, signal in stimuli.items()}
    loudness = [pyloudnorm.Meter(RATE).integrated_loudness(audio.T) for audio in heard.values()]
    assert len(loudness) == 5
    assert np.ptp(loudness) < 0.01
    assert max(np.abs(audio).max() for audio in heard.values()) <= 0.5 + 1e-6
    truth = sum(soundfile.read(source.path)[0].T for source in project.sources[1:])[:, RATE // 2 :]
    assert np.corrcoef(truth.ravel(), heard[HIDDEN_REFERENCE].ravel())[0, 1] > 0.99
    left, right = np.square(heard["snapshot-1"]).sum(axis=1)
    assert left > 1.2 * right


def test_a_silent_reference_is_refused(project, renderer):
    muted = project.soloing(None).changing_fader("step-1/low", muted=True).changing_fader("step-1/high", muted=True)
    test = BlindTest(snapshots.taking(muted, binaural=True), (Item(0, 1),), (), "snapshot-3")
    with pytest.raises(WorkbenchError, match="silent in item 1"):
        renderer.stimuli(test, 0, no_progress)


def playing(project, *states):
    """A test of one snapshot for each state of the project."""
    kept = [replace(snapshots.taking(state, False).snapshots[-1], id=f"s{n}") for n, state in enumerate(states)]
    return BlindTest(replace(project, snapshots=tuple(kept)), (Item(0, 2),))


def test_the_reference_is_the_truth_of_the_stems_that_are_heard(project, renderer):
    def reference(*states):
        return renderer.true_reference(playing(project, *states), no_progress)

    whole = project.soloing(None)
    low, high = (whole.soloing(f"step-1/{stem}") for stem in ("low", "high"))
    assert reference(low) == reference(whole, low, low) == ("bass",)
    assert reference(high) == reference(whole.changing_fader("step-1/low", muted=True)) == ("drums",)
    assert reference(low.pairing("step-1/low", ("bass", "drums"))) == ("bass", "drums")
    assert reference(whole) == (MIXTURE,)
    with pytest.raises(WorkbenchError, match=r"plays bass, but .* plays drums"):
        reference(low, high)
    with pytest.raises(WorkbenchError, match="“low” is paired with no reference"):
        reference(low.pairing("step-1/low", ()))


def test_without_true_stems_the_reference_is_the_mixture(project, renderer):
    alone = project.without("bass").without("drums")
    test = playing(alone, alone)
    assert replace(renderer, sources=alone.sources).true_reference(test, no_progress) == (MIXTURE,)


@pytest.mark.parametrize("unknown", ["digest", "sound_digest"], ids=["tagged since", "saved by version 1"])
def test_a_test_finds_its_audio_by_content(project, renderer, tmp_path, unknown):
    digested = renderer.sources_with_digests(no_progress)
    sources = tuple(replace(source, path=tmp_path / "old" / source.path.name, **{unknown: ""}) for source in digested)
    test = BlindTest(replace(project, sources=sources), (Item(0, 1),))
    found = renderer.for_test(test, no_progress).sources
    assert [source.path for source in found] == [source.path for source in project.sources]
    with pytest.raises(WorkbenchError, match=r"needs “drums\.wav”"):
        replace(renderer, sources=project.sources[:2]).for_test(test, no_progress)


def test_audio_that_has_moved_since_it_was_opened_is_never_taken_for_another(project, renderer):
    renderer.library.finish(project.sources)
    for source in project.sources:
        source.path.rename(source.path.with_suffix(".moved"))
    with pytest.raises(WorkbenchError, match="This test needs"):
        renderer.for_test(BlindTest(project, (Item(0, 1),)), no_progress)


def test_matching_only_turns_down_and_ignores_silence():
    levels = {"loud": Level(-10, 0.9), "soft": Level(-30, 0.1), "hiss": Level(-65, 0.001)}
    levels["none"] = measure(np.zeros((2, RATE), np.float32), RATE)
    assert matching_gains(levels) == pytest.approx({"loud": 0.1, "soft": 1, "hiss": 1, "none": 1})
    assert matching_gains(levels | {"soft": Level(-30, 2)}) == pytest.approx(
        {"loud": 0.05, "soft": 0.5, "hiss": 1, "none": 1}
    )


def test_loudness_of_the_standard_tone_even_when_shorter_than_a_block():
    for seconds in (1, 0.05):
        stereo = np.repeat(tone(1000, seconds, level=10 ** (-23 / 20)), 2, axis=0)
        assert measure(stereo, RATE).lufs == pytest.approx(-23, abs=0.1)


def test_an_hour_is_measured_in_half_a_minute_from_end_to_end():
    spans = measured_spans(0, 3600 * RATE, RATE)
    assert (spans[0][0], spans[-1][1], sum(stop - start for start, stop in spans)) == (0, 3600 * RATE, 30 * RATE)


def test_snapshots_are_saved_and_outlive_steps_recipes_and_sources(project, tmp_path):
    project = snapshots.taking(project.with_step(FilterSplit(), (Input("bass"),)), binaural=False)
    assert project.without("step-1").snapshots == project.with_recipe(Project()).snapshots == project.snapshots
    for saved in (project, project.without("bass")):
        save_project(tmp_path / "song.stemproject", saved, {})
        assert load_project(tmp_path / "song.stemproject")[0] == saved


def test_a_file_staged_later_is_no_part_of_an_earlier_snapshot(project):
    added = replace(project.sources[1], id="guest", role="stage")
    later = snapshots.taking(replace(project, sources=(*project.sources, added)), binaural=True)
    muted = [snapshots.returning_to(later, snapshot).fader("guest").muted for snapshot in later.snapshots]
    assert muted == [True, True, False]
