import json
import os
import random
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from workbench.core.errors import WorkbenchError
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.methods.merge import Merge
from workbench.methods.paint.method import Paint
from workbench.methods.paint.strokes import MAX_POINTS, Stroke
from workbench.methods.registry import METHODS
from workbench.project.model import MAX_SNAPSHOTS, Fader, Project
from workbench.project.snapshots import taking
from workbench.project.source_paths import demo_folder
from workbench.project.stem_files import demo_sources
from workbench.project.steps import Input, Source, Step
from workbench.project.storage import is_project_file, load_project, save_project

# Users have files like this one, so it must never be edited to suit the code.
VERSION_1 = Path(__file__).resolve().with_name("version-1.stemproject")


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(VERSION_1, tmp_path / "song.stemproject"))


def edit(path, keys, value):
    document = parent = json.loads(VERSION_1.read_bytes())
    for key in keys[:-1]:
        parent = parent[key]
    parent[keys[-1]] = value
    path.write_text(json.dumps(document))


def refusal(path):
    with pytest.raises(WorkbenchError) as caught:
        load_project(path)
    assert path.name in str(caught.value) and len(str(caught.value).splitlines()) == 1
    return str(caught.value)


def test_version_1_opens_whole():
    project, view = load_project(VERSION_1)
    folder, digest = VERSION_1.parent, "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
    hpss = Hpss(250, 500, 2, "hard", 3, "hamming", 4096, 300, True, 256, follow_rate=False)
    split = FilterSplit(180, 60, False, 300, 0.99, 90, "iir", 280, 0.69, 200, "fir")
    assert project == Project(
        (
            Source("mixture", "mixture", "Sång.wav", folder / "audio" / "Sång.wav", digest=digest),
            Source("reference-1", "reference", "bass", folder.parent / "song.stem.mp4", 2, -0.025),
            Source("imported-1", "imported", "flute", demo_folder() / "flute.flac", 0, 1.5),
        ),
        (
            Step("step-1", hpss),
            Step("step-2", split, (Input("step-1/harmonic", "left"),), bypassed=True),
            Step("step-3", Merge(), (Input("step-2/low"), Input("reference-1", "mono")), allows_overlap=True),
        ),
        {"step-1/percussive": "drums", "step-3/merged": "低音", "reference-1": "true bass"},
        {"step-1/percussive": Fader(-4.5, muted=True), "step-3/merged": Fader(solo=True)},
        ("step-3", "reference", "step-1"),
    )
    assert view == {"seconds": [1.0, 9.5], "scale": "log"}


def test_saving_loses_nothing(path):
    opened = load_project(path)
    save_project(path, *opened)
    assert load_project(path) == opened
    sources = [source | {"sound_digest": ""} for source in json.loads(VERSION_1.read_bytes())["sources"]]
    assert json.loads(path.read_bytes())["sources"] == sources
    assert "低音" in path.read_text(encoding="utf-8")


@pytest.mark.parametrize("method", METHODS.values())
def test_every_parameter_of_every_method_is_spelled_out(path, method):
    save_project(path, Project.of(method()), {})
    assert json.loads(path.read_bytes())["steps"][0]["parameters"].keys() == method.declared().keys()
    assert load_project(path) == (Project.of(method()), {})


def test_a_missing_parameter_takes_its_default_and_a_stated_size_holds_at_any_rate(path):
    edit(path, ("steps", 0, "parameters"), {"window_length": 4096})
    assert load_project(path)[0].steps[0].separator == Hpss(window_length=4096, hop=Hpss().hop, follow_rate=False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_text_editor_changes_nothing(path, encoding):
    opened = load_project(path)
    text = json.dumps(json.loads(path.read_bytes()), indent="\t", sort_keys=True, ensure_ascii=False)
    path.write_text(text, encoding=encoding, newline="\r\n")
    assert load_project(path) == opened


def test_audio_moves_with_the_project_and_the_demo_stays_with_the_app(tmp_path):
    own = Source("imported-1", "imported", "a", tmp_path / "old" / "audio" / "a.wav")
    save_project(tmp_path / "old" / "p.stemproject", Project((*demo_sources(), own)), {})
    (tmp_path / "far").mkdir()
    moved = (tmp_path / "old").rename(tmp_path / "far" / "new")
    assert load_project(moved / "p.stemproject")[0].sources == (
        *demo_sources(),
        replace(own, path=moved / "audio" / "a.wav"),
    )


@pytest.mark.skipif(os.name == "nt", reason="needs links and names that are not Unicode")
def test_a_project_opened_through_a_link_finds_its_audio(tmp_path):
    audio = tmp_path / "deep" / os.fsdecode(b"caf\xe9.wav")
    project = Project((Source("mixture", "mixture", audio.name, audio),))
    save_project(tmp_path / "deep" / "projects" / "p.stemproject", project, {})
    (tmp_path / "link").symlink_to(tmp_path / "deep" / "projects")
    assert load_project(tmp_path / "link" / "p.stemproject")[0] == project


@pytest.mark.parametrize("stored", ["//host/share/a.wav", r"\\host\share\a.wav", r"\\?\UNC\host\s\a.wav", r"/\h/a.wav"])
def test_a_network_path_is_taken_to_lie_beside_the_project(path, stored):
    edit(path, ("sources", 0, "path"), stored)
    assert load_project(path)[0].sources[0].path == path.with_name("a.wav")


@pytest.mark.parametrize(
    ("keys", "value", "cause"),
    [
        (("version",), 3, "newer"),
        (("version",), True, "version must"),
        (("format",), "other", "not a Stem Workbench project"),
        (("stpes",), [], "unknown entry 'stpes'"),
        (("view",), [], "view must be an object"),
        (("view", "scale"), float("nan"), "not a finite number"),
        (("steps",), [{}] * 65, "limit is 64"),
        (("sources",), [{}] * 129, "limit is 128"),
        (("steps", 0, "parameters", "margin"), 11, "steps[0].parameters, margin must be a number from 1 to 10"),
        (("steps", 0, "parameters", "self"), 1, "unknown entry 'self'"),
        (("steps", 0, "inputs"), [], "at least one input"),
        (("steps", 0, "inputs", 0, "address"), "step-1/harmonic", "earlier step"),
        (("steps", 1, "inputs", 0, "address"), "step-1", "earlier step"),
        (("steps", 1, "inputs", 0, "channel"), "centre", "one of all, left"),
        (("steps", 1, "id"), "step-1", "taken"),
        (("steps", 0, "id"), "reference", "taken"),
        (("steps", 0, "id"), "a/b", "steps[0].id must"),
        (("steps", 0, "bypassed"), "false", "true or false"),
        (("sources", 1, "role"), "mixture", "sources[1].role"),
        (("sources", 1, "stream"), 1.5, "whole number"),
        (("sources", 1, "offset_s"), 1e300, "sources[1].offset_s"),
        (("sources", 1, "path"), "a\0b", "path of a file"),
        (("faders", "step-3/merged", "gain_db"), 400, "from -48 to 12"),
    ],
)
def test_a_fault_is_named(path, keys, value, cause):
    edit(path, keys, value)
    assert cause in refusal(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b'{\n"format": "stem', "line 2"),
        (b"RIFF\xff\xfe\x80\x81", "not text"),
        (b'{"version": 1, "version": 1}', "twice"),
        (b"[" * 100_000, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_refused_and_left_alone(path, content, cause):
    path.write_bytes(content)
    assert cause in refusal(path)
    assert path.read_bytes() == content


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    assert "no such file" in refusal(tmp_path / "gone.stemproject").lower()
    assert "it is a folder" in refusal(tmp_path)


def test_a_file_past_the_limit_is_refused(path):
    os.truncate(path, 64 * 2**20 + 1)
    assert "limit of 64 MB" in refusal(path)


def test_the_fullest_painting_fits_in_every_snapshot(path):
    """Measured on a hundredth of it, held twice."""
    points = np.random.default_rng(0).uniform(0, 20_000, (MAX_POINTS // 100, 2)).round(2)
    painted = Project.of(Paint(strokes=(Stroke("brush", points),)))
    save_project(path, taking(painted, binaural=False), {})
    assert 100 * path.stat().st_size / 2 * (MAX_SNAPSHOTS + 1) < 64 * 2**20
    assert load_project(path)[0].steps == painted.steps


@pytest.mark.parametrize("view", [{"zoom": float("inf")}, {"zoom": object()}])
def test_what_would_not_open_again_does_not_replace_a_good_file(path, view):
    with pytest.raises(WorkbenchError, match=r"Cannot write .*song\.stemproject"):
        save_project(path, Project(), view)
    assert path.read_bytes() == VERSION_1.read_bytes()
    assert list(path.parent.iterdir()) == [path]


def places(value, keys=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place for key, child in children for place in [(*keys, key), *places(child, (*keys, key))]]


def test_a_mangled_file_is_refused_or_opens_as_something_that_saves(path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # Waiting for the disk would be most of the time.
    chance, original = random.Random(0), VERSION_1.read_bytes()
    everywhere, opened = places(json.loads(original)), 0
    oddities = [None, True, -1, 0.5, 10**400, "", "/", "a\nb", "\ud800", "mixture", [], [[]], {}, {"a\n": 1}]
    for trial in range(600):
        if trial % 4:
            edit(path, chance.choice(everywhere), chance.choice(oddities))
        else:
            at = chance.randrange(len(original))
            path.write_bytes(original[:at] + chance.randbytes(chance.randrange(2)) + original[at + 1 :])
        try:
            project, view = load_project(path)
        except WorkbenchError as error:
            assert path.name in str(error) and len(str(error).splitlines()) == 1
        else:
            opened += 1
            save_project(path, project, view)
            assert load_project(path) == (project, view)
    assert 50 < opened < 300


def test_projects_are_known_by_their_suffix():
    names = ["a.stemproject", "A.JSON", "a.wav", "stemproject"]
    assert [is_project_file(Path(name)) for name in names] == [True, True, False, False]
