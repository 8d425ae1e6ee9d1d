"""The commands that write audio pass on what their input said."""

import sys
from pathlib import Path

import pytest

from tests.labelled import COVER, TAGS, TEN_HOURS, broadcast_wav, probe, surround_wav, tagged


def written(command, *words):
    code, output, errors = command(*words)
    assert code == 0, errors
    return [Path(line) for line in output.splitlines()]


def separated(command, *inputs):
    return written(command, "separate", *inputs, "--method", "hpss", "-o", "out")


def test_spatialize_keeps_tags_and_cover(command, tmp_path):
    (path,) = written(command, "spatialize", f"{tagged(tmp_path / 'song.mp4', cover=COVER)}@30", "-o", "near.flac")
    assert probe(path).tags.items() >= {**TAGS, "title": "Jóga (binaural)"}.items()
    assert probe(path).cover == COVER


def test_separate_keeps_tags_and_cover(command, tmp_path):
    for path in separated(command, tagged(tmp_path / "song.mp3", cover=COVER)):
        assert probe(path).tags.items() >= {**TAGS, "title": f"Jóga ({path.stem})"}.items()
        assert probe(path).cover == COVER


def test_separate_reads_tags_that_are_not_utf_8(command, tmp_path):
    song = tagged(tmp_path / "song.wav", {"artist": "Bj_rk"})
    song.write_bytes(song.read_bytes().replace(b"Bj_rk", "Björk".encode("cp1252")))
    assert {probe(path).tags["artist"] for path in separated(command, song)} == {"Björk"}


def test_separate_keeps_the_time_reference_of_microphones(command, tmp_path):
    takes = [broadcast_wav(tmp_path / f"mic {number}.wav") for number in (1, 2)]
    found = [probe(path) for path in separated(command, *takes, "--microphones")]
    assert [(stem.tags["time_reference"], stem.speakers) for stem in found] == [(str(TEN_HOURS), ["NONE"] * 4)] * 2


def test_separate_keeps_the_speakers(command, tmp_path):
    stems = separated(command, surround_wav(tmp_path / "song.wav", 0xB, [400, 600, 60]))
    assert [probe(path).speakers for path in stems] == [["FL", "FR", "LFE"]] * 2


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot make these inputs")
def test_separate_makes_folders_that_windows_can_write(command, tmp_path):
    songs = [tagged(tmp_path / name) for name in ("song .wav", "Takk....flac", "con.wav", "a?.wav", "a*.wav")]
    folders = {path.parent.name for path in separated(command, *songs)}
    assert folders >= {"song", "Takk", "_con", "a_"}
    assert len(folders) == 5 and not set("?*") & set("".join(folders))
