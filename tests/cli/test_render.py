"""A saved project, from the command line and from Python."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import workbench
from tests.cli.support import write
from tests.support import RATE, noise
from workbench.engine.library import Library
from workbench.methods.filter_split import FilterSplit
from workbench.methods.registry import register
from workbench.project.model import Project
from workbench.project.stage import Place
from workbench.project.stem_files import sources_for_opening
from workbench.project.steps import Input
from workbench.project.storage import save_project

BASS, VOICE = noise(1, 9000, seed=1), noise(1, 9000, seed=2)
PARTS = workbench.separate(BASS, RATE, "filter-split") | {"voice": VOICE}
PLUGIN = """
from dataclasses import dataclass
from workbench.plugin import Separator

@dataclass(frozen=True)
class Halves(Separator):
    name, title, summary, version = "halves", "Halves", "Halves the sound.", 2

    def stems(self, layout):
        return ("one", "other")

    def render(self, block):
        return 2 * [block.core(block.inputs[0]) / 2]
"""


@pytest.fixture
def project(command):
    """The reference `bass` is split, and `voice` stays beside its stems."""
    for name, audio in {"mixture": BASS + VOICE, "bass": BASS, "voice": VOICE}.items():
        write(f"song/{name}.wav", audio)
    sources = sources_for_opening([Path("song")])
    return Project(sources).with_step(FilterSplit(), (Input("reference-1"),))


def saved(project):
    save_project(Path("work.stemproject"), project, {})
    return "work.stemproject"


def test_stems_come_from_the_references_and_ignore_faders(command, project):
    path = saved(project.changing_fader("step-1/low", muted=True))
    code, out, errors = command("render", path, "-o", "out")
    assert (code, errors) == (0, [])
    assert sorted(Path(line).name for line in out.splitlines()) == ["high.wav", "low.wav", "voice.wav"]
    stems, rate = workbench.render(path)
    assert rate == RATE
    for name, expected in PARTS.items():
        np.testing.assert_allclose(stems[name], expected, atol=1e-6)
        np.testing.assert_array_equal(workbench.load(f"out/{name}.wav")[0], stems[name])


def test_the_mix_obeys_faders_and_times(command, project):
    path = saved(project.changing_fader("step-1/low", muted=True).changing_fader("reference-2", gain_db=-20))
    assert command("render", path, "--mix", "--start", "100ms", "-o", "out")[0] == 0
    expected = PARTS["high"] + 0.1 * VOICE
    np.testing.assert_allclose(workbench.load("out/mix.wav")[0], expected[:, 4410:], atol=1e-6)
    np.testing.assert_allclose(workbench.render(path, "mix")[0]["mix"], expected, atol=1e-6)


def test_the_binaural_mix_is_the_stage_as_saved(command, project):
    path = saved(project.soloing("reference-2").placing({"reference-2": Place(70)}))
    assert command("render", path, "--binaural", "-o", "out")[0] == 0
    expected = workbench.spatialize([(VOICE, 70)], RATE)
    np.testing.assert_allclose(workbench.load("out/binaural.wav")[0], expected, atol=1e-5)


def test_changed_audio_is_noticed(command, project):
    library = Library()
    library.finish(project.sources)
    path = saved(replace(project, sources=library.with_digests(project.sources)))
    library.close()
    assert command("render", path, "-o", "before")[2] == []
    write("song/voice.wav", -VOICE)
    code, _, (notice,) = command("render", path, "-o", "after")
    assert code == 0
    assert "voice.wav” has changed" in notice


def test_a_project_finds_its_plugin_once_it_is_named(command, project):
    Path("halves.py").write_text(PLUGIN)
    path = Path(saved(Project(project.sources[:1]).with_recipe(Project.of(FilterSplit()))))
    document = json.loads(path.read_text())
    document["steps"][0] |= {"method": "halves", "version": 1, "parameters": {}}
    path.write_text(json.dumps(document))
    assert "no method 'halves'" in command("render", path, "-o", "out")[2][0]
    try:
        code, _, (notice,) = command("render", path, "--plugin", "halves.py", "-o", "out")
    finally:
        register(str(Path("halves.py").resolve()), [])
    assert code == 0
    assert "saved with version 1" in notice
    np.testing.assert_array_equal(workbench.load("out/one.wav")[0], (BASS + VOICE) / 2)


@pytest.mark.parametrize(
    ("edit", "words", "message"),
    [
        (lambda project: project, ["-o", "song"], "is an input"),
        (lambda project: project, ["--start", "9", "-o", "out"], "before the end"),
        (lambda project: Project.of(FilterSplit()), ["-o", "out"], "is a recipe"),
        (lambda project: Project(project.sources[:1]), ["-o", "out"], "has no stems"),
        (lambda project: project.changing_source("reference-1", path=Path("gone.wav")), ["-o", "out"], "gone.wav"),
    ],
)
def test_mistakes_are_named_and_write_nothing(command, project, edit, words, message):
    code, _, (error,) = command("render", saved(edit(project)), *words, "--overwrite")
    assert code == 1
    assert message in error
    assert not [*Path().glob("out/*"), *Path().glob("song/low.wav")]


def test_the_virtual_room_writes_what_the_function_returns(command, project):
    assert command("virtual-room", "song", "--set", "reverberation_s=0", "--set", "microphones=2", "-o", "take")[0] == 0
    recording = workbench.virtual_room({"bass": BASS, "voice": VOICE}, RATE, reverberation_s=0, microphones=2)
    assert sorted(path.stem for path in Path("take").iterdir()) == sorted(recording) == ["bass", "mixture", "voice"]
    for name, audio in recording.items():
        assert audio.shape == (2, 9000)
        np.testing.assert_allclose(workbench.load(f"take/{name}.wav")[0], audio, atol=1e-6)
