"""The examples in docs/plugins.md, run as a reader would: in files of their own."""

import json
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import workbench
from tests.plugins import no_plugins_left  # noqa: F401
from tests.support import RATE, demo
from workbench.plugin import separator
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, Source
from workbench.project.storage import save_project

PAGE = (Path(__file__).parents[1] / "docs" / "plugins.md").read_text(encoding="utf-8")


@pytest.fixture
def examples(tmp_path, monkeypatch):
    for source, name in re.findall(r"```python\n(# (\S+\.py)\n.*?)```", PAGE, re.DOTALL):
        (tmp_path / name).write_text(source, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def run_command(name, *more):
    (line,) = re.findall(rf"^stem-workbench ({name} .*)$", PAGE, re.MULTILINE)
    subprocess.run([sys.executable, "-m", "workbench", *shlex.split(line), *more], check=True)


def test_the_examples_pass_their_own_check(examples):
    assert runpy.run_path("test_mine.py")["Gate"].name == "gate"


def test_the_function_separates_alike_by_command_and_from_python(examples):
    workbench.save("song.flac", demo(seconds=1), RATE)
    run_command("separate")
    attacks, audio = runpy.run_path("attacks.py")["attacks"], workbench.load("song.flac")[0]
    stems = workbench.separate(audio, RATE, attacks, rise=2)
    np.testing.assert_allclose(stems["attacks"], attacks.__wrapped__(audio, RATE, rise=2)["attacks"], atol=1e-6)
    for name in ("attacks", "sustain"):
        (path,) = Path("stems").rglob(f"*{name}.wav")
        np.testing.assert_allclose(workbench.load(path)[0], stems[name], atol=1e-6)


def test_the_function_can_be_tuned(examples):
    Path("true-stems").mkdir()
    for name in ("drums", "flute"):
        workbench.save(f"true-stems/{name}.wav", demo(name, seconds=1), RATE)
    run_command("tune", "--vary", "rise")
    (step,) = json.loads(Path("tuned.json").read_text(encoding="utf-8"))["steps"]
    assert step["method"] == "attacks"
    assert step["parameters"]["rise"] != 1.5


def test_python_renders_a_project_once_its_plugin_is_loaded(examples):
    workbench.save("song.wav", demo(seconds=1), RATE)
    chain = Project.of(runpy.run_path("attacks.py")["attacks"]())
    song = Project((Source(MIXTURE, "mixture", "song", Path("song.wav")),))
    save_project(Path("song.stemproject"), song.with_recipe(chain), {})
    with pytest.raises(workbench.WorkbenchError, match="there is no method 'attacks'"):
        workbench.render("song.stemproject")
    (example,) = re.findall(r"```python\n(import workbench.plugin\n.*?)```", PAGE, re.DOTALL)
    exec(example, names := {})
    assert list(names["stems"]) == ["attacks", "sustain"]


@pytest.mark.parametrize("with_mixture", [True, False])
def test_commands_guide_a_method_by_the_songs_references(examples, with_mixture):
    bass, flute = demo("bass", seconds=1), demo("flute", seconds=1)
    Path("song").mkdir()
    for name, audio in ({"bass": bass, "flute": flute} | ({"mixture": bass + flute} if with_mixture else {})).items():
        workbench.save(f"song/{name}.wav", audio, RATE)
    for words in ("tune --method subtract --pair known=bass -o tuned.json", "separate --recipe tuned.json -o stems"):
        command = [sys.executable, "-m", "workbench", *words.split(), "song", "--plugin", "subtract.py"]
        subprocess.run(command, check=True)
    assert sorted(path.stem for path in Path("stems/song").iterdir()) == ["known", "rest"]
    np.testing.assert_allclose(workbench.load("stems/song/rest.wav")[0], flute, atol=1e-3)


def test_a_function_gets_its_guides():
    @separator("known")
    def subtract(audio, rate, guides):
        return {"known": sum(guides)}

    bass, drums, flute = (demo(name, seconds=1) for name in ("bass", "drums", "flute"))
    stems = workbench.run(bass + drums + flute, RATE, subtract, guides=[bass, drums]).stems
    np.testing.assert_allclose(stems["residual"], flute, atol=1e-6)
    with pytest.raises(workbench.WorkbenchError, match="at least 1 guide"):
        workbench.separate(bass, RATE, subtract)
