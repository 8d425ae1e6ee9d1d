"""The names, formats and contents of what `separate` and `render` write."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import workbench
from tests.cli.support import write
from tests.support import RATE, noise
from workbench.methods.filter_split import FilterSplit
from workbench.project.model import Project
from workbench.project.stem_files import sources_for_opening
from workbench.project.steps import Input
from workbench.project.storage import save_project

SONG = noise(2, 8820)


@pytest.fixture
def project(command):
    """A project in which the lows are called vocals."""
    sources = sources_for_opening([write("song.wav", SONG)])
    project = Project(sources).with_step(FilterSplit(), (Input(),)).renaming("step-1/low", "Vocals")
    save_project(Path("work.stemproject").absolute(), project, {})
    return "work.stemproject"


def test_a_karaoke_track_is_the_same_from_both_commands_and_from_python(command, project):
    expected = workbench.separate(SONG, RATE, "filter-split")["high"]
    command("render", project, "--karaoke", "-o", "out")
    command("separate", "song.wav", "--recipe", project, "--karaoke", "-o", "out")
    (from_python,) = workbench.render_files(project, "out", "karaoke", names="{song} {stem}")
    assert from_python == Path("out/work karaoke.wav")
    for path in ("out/karaoke.wav", "out/song/karaoke.wav", from_python):
        np.testing.assert_allclose(soundfile.read(path)[0].T, expected, atol=1e-6)


def test_there_is_no_karaoke_track_without_a_stem_of_vocals(command, project):
    code, _, (error,) = command("separate", "song.wav", "--method", "filter-split", "--karaoke", "-o", "out")
    assert (code, "called “vocals”" in error, Path("out").exists()) == (1, True, False)


def test_names_format_rate_and_speed_are_obeyed_and_both_files_kept(command, project):
    words = ["render", project, "--mix", "--names", "{song} slow", "--format", "flac16", "--rate", 48_000, "-o", "."]
    assert command(*words)[:2] == (0, "work slow.flac\n")
    assert "--keep-both" in command(*words)[2][0]
    assert command(*words, "--keep-both", "--speed", "50%")[:2] == (0, "work slow (2).flac\n")
    found = [soundfile.info(name) for name in ("work slow.flac", "work slow (2).flac")]
    assert [(info.subtype, info.samplerate, info.frames) for info in found] == [
        ("PCM_16", 48_000, 9600),
        ("PCM_16", 48_000, 19_200),
    ]
