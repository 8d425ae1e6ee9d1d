"""Awkward audio, awkward names, strangers' files and sudden ends, through the commands."""

import errno
import json
import os
import select
import signal
import socket
import sys
from pathlib import Path

import numpy as np
import pytest

import workbench
from tests.cli.support import write
from tests.methods.test_awkward_audio import CASES
from tests.support import noise
from workbench.methods.filter_split import FilterSplit
from workbench.project.model import Project
from workbench.project.storage import save_project

SPLIT = ("--method", "filter-split")
AUDIO = noise(2, 2000)


def sum_of(folder):
    return sum(workbench.load(path)[0] for path in Path(folder).glob("*.wav"))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", CASES)
def test_awkward_audio_passes_through_files_unharmed(command, case):
    audio, rate = CASES[case]
    song = write("song.wav", audio, rate)
    status, _, messages = command("separate", song, *SPLIT, "-o", ".")
    assert status == 0
    assert ["above full scale" in message for message in messages] == ([True] if case == "over-full-scale" else [])
    assert workbench.load("song/low.wav")[1] == rate
    np.testing.assert_allclose(sum_of("song"), audio, atol=1e-5 * np.abs(audio).max(), rtol=0)

    assert command("picture", song, "-o", "song.npz")[::2] == (0, [])
    with np.load("song.npz") as saved:
        assert len(saved["values"]) and np.isfinite(saved["values"]).all()

    scores = json.loads(command("score", "--references", song, "--estimates", song, "--metrics", "snr", "--json")[1])
    assert scores["song"]["snr"] > 100 if audio.any() else scores["song"]["snr"] is None


@pytest.mark.parametrize(
    "line",
    [
        "separate song/bad.wav --method hpss -o out",
        "picture song/bad.wav -o out.png",
        "spatialize song/bad.wav@0 -o out.wav",
        "score --references song --estimates song",
        "tune song --method filter-split --vary cutoff_hz -o out.json",
    ],
    ids=lambda line: line.split()[0],
)
def test_nan_is_reported_with_the_file_and_the_time(command, line):
    write("song/bad.wav", np.insert(AUDIO, 441, np.nan, axis=1))
    code, _, errors = command(*line.split())
    assert code == 0 and "bad.wav has 2 samples that are NaN or infinite, first at 0:00.010" in errors[0]


@pytest.mark.skipif(os.name == "nt", reason="Windows forbids these names")
def test_any_name_is_an_input(command):
    names = ["-dash", "http:a", "a\nb\x1b[2J", "曲" * 83, *(["caf\udce9"] if sys.platform == "linux" else [])]
    songs = [write(f"{name}.wav", AUDIO) for name in names]
    code, output, _ = command("separate", *SPLIT, "-o", "out", "--", *songs)
    assert code == 0
    assert [line.isprintable() for line in output.splitlines()] == [True] * 2 * len(names)
    folders = list(Path("out").iterdir())
    assert len(folders) == len(names) and Path("out/http_a") in folders
    for folder in folders:
        np.testing.assert_allclose(sum_of(folder), AUDIO, atol=1e-6)


def test_names_that_macos_takes_for_one_get_two_folders(command):
    songs = write("a/\u00e9.wav", AUDIO), write("b/e\u0301.wav", -AUDIO)
    command("separate", *songs, *SPLIT, "-o", "out")
    np.testing.assert_allclose(sum_of("out/\u00e9-2"), -AUDIO, atol=1e-6)


@pytest.mark.parametrize(
    ("names", "encoding", "files"),
    [
        (("../../x", "/x"), "utf-8", {"_._x.wav", "_x.wav"}),
        (("CON", "con"), "utf-8", {"_CON.wav", "con-2.wav"}),
        (("低", "高"), "latin-1", {"_.wav", "_-2.wav"}),
    ],
)
def test_a_recipe_names_only_files_inside_the_folder(command, monkeypatch, names, encoding, files):
    chain = Project.of(FilterSplit()).renaming("step-1/low", names[0]).renaming("step-1/high", names[1])
    save_project(Path("recipe.json"), chain, {})
    song, before = write("song.wav", AUDIO), contents(".")
    monkeypatch.setattr(sys, "getfilesystemencoding", lambda: encoding)
    assert command("separate", song, "--recipe", "recipe.json", "-o", "out")[0] == 0
    assert contents(".").keys() - before.keys() == {Path("out/song", name) for name in files}


@pytest.mark.parametrize(
    "line",
    [
        "picture song/a.png -o song/a.png",
        "tune song --recipe work.stemproject --vary cutoff_hz -o work.stemproject",
        "tune a.json --references song --method filter-split --vary cutoff_hz -o a.json",
    ],
)
def test_an_input_is_never_the_output(command, line):
    for name in ("song/a.png", "song/low.wav", "a.json"):
        write(name, AUDIO)
    save_project(Path("work.stemproject"), Project.of(FilterSplit()), {"zoom": 2})
    before = contents(".")
    code, _, (error,) = command(*line.split(), "--overwrite")
    assert code == 1 and "is an input" in error
    assert contents(".") == before


def test_neither_a_url_nor_a_playlist_reaches_the_network(command):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a.mp3"
        Path("a.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{url}\n#EXT-X-ENDLIST\n")
        Path("b.wav").write_text(f"ffconcat version 1.0\nfile {url}\n")
        code, _, errors = command("separate", url, "a.m3u8", "b.wav", *SPLIT, "-o", "out")
        assert (code, len(errors)) == (1, 3)
        assert not select.select([listener], [], [], 0)[0]


def test_a_full_disk_under_standard_output_gets_one_line(command, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(sys.stdout, "write", refuse)
        patch.setattr(sys.stdout, "close", lambda: None)
        assert command("methods")[::2] == (1, ["stem-workbench: no space left on device"])


def test_a_request_to_end_while_writing_leaves_the_old_stems_and_nothing_else(command, monkeypatch):
    song, old = write("song.wav", AUDIO), contents(write("song/low.wav", -AUDIO).parent)
    handlers = {}
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    monkeypatch.setattr(os, "fsync", lambda _: handlers[signal.SIGTERM](signal.SIGTERM, None))
    assert command("separate", song, *SPLIT, "-o", ".", "--overwrite") == (130, "", ["stem-workbench: interrupted"])
    assert contents("song") == old
