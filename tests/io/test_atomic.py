import errno
import os
import subprocess
import sys

import pytest

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.names import safe_name
from workbench.io.atomic import replacing
from workbench.io.encoding.encoder import FORMATS, AudioWriter


def test_files_appear_together_with_ordinary_permissions(tmp_path):
    old, new = tmp_path / "old.wav", tmp_path / "a" / "b" / ("n" * 251 + ".wav")
    old.write_text("old")
    ordinary = old.stat().st_mode
    with replacing(old, new) as temporaries:
        for temporary, target in zip(temporaries, (old, new), strict=True):
            assert temporary.parent == target.parent and temporary.name.startswith(".")
            temporary.write_text("new")
        assert old.read_text() == "old" and not new.exists()
    assert {path: path.read_text() for path in tmp_path.rglob("*") if path.is_file()} == {old: "new", new: "new"}
    assert new.stat().st_mode == ordinary


@pytest.mark.parametrize("failure", [Cancelled, KeyboardInterrupt, ValueError, WorkbenchError])
def test_a_failure_changes_nothing(tmp_path, failure):
    old = tmp_path / "old.wav"
    old.write_text("old")
    with pytest.raises(failure), replacing(old, tmp_path / "new.wav") as temporaries:
        temporaries[0].write_text("new")
        raise failure
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions and pipes")
def test_what_is_private_stays_so_and_what_is_protected_or_no_file_is_not_replaced(tmp_path, monkeypatch):
    private, pipe = tmp_path / "private", tmp_path / "pipe"
    private.touch(0o600)
    with replacing(private):
        pass
    assert private.stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe)
    with pytest.raises(WorkbenchError, match="pipe: it is not a regular file"), replacing(pipe):
        pass
    monkeypatch.setattr(os, "access", lambda *_: False)  # Taking away permissions would not stop root.
    with pytest.raises(WorkbenchError, match="private: it is read-only"), replacing(private):
        pass


ENDS_WITHOUT_UNWINDING = """
import os, pathlib, sys
from workbench.io.atomic import replacing
with replacing(pathlib.Path(sys.argv[1])) as (temporary,):
    temporary.write_text("half")
    os._exit(0)
"""


def test_a_kill_keeps_the_old_file_and_only_its_leftover_is_removed_later(tmp_path):
    old, foreign = tmp_path / "old.wav", tmp_path / ".download.part"
    old.write_text("old")
    foreign.touch()
    subprocess.run([sys.executable, "-c", ENDS_WITHOUT_UNWINDING, old], check=True)
    (killed,) = set(tmp_path.iterdir()) - {old, foreign}
    assert old.read_text() == "old"
    with replacing(tmp_path / "a") as (live,):
        for path in (foreign, killed):
            os.utime(path, (0, 0))
        with replacing(tmp_path / "b"):
            assert (live.exists(), foreign.exists(), killed.exists()) == (True, True, False)


def test_a_failed_sync_replaces_no_file(tmp_path, monkeypatch):
    outcomes = [OSError(errno.ENOSPC, "No space left on device"), None]

    def sync(_):
        if error := outcomes.pop():
            raise error

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(WorkbenchError, match=r"b\.wav: no space"), replacing(tmp_path / "a.wav", tmp_path / "b.wav"):
        pass
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["folder", "file/a.wav", "n" * 300], ids=["folder", "under a file", "too long"])
def test_an_impossible_target_fails_before_the_work(tmp_path, name):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(WorkbenchError) as caught, replacing(tmp_path / "fine.wav", tmp_path / name):
        pytest.fail("the block ran")
    assert str(tmp_path / name) in str(caught.value)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "folder"]


def test_a_full_disk_names_the_target_and_not_the_temporary(tmp_path, song, disk_full_after):
    def write_audio(path):
        with AudioWriter(path, FORMATS["wav"], 44100, 2, song.shape[1]) as writer:
            writer.write(song)

    for write in (write_audio, lambda path: path.write_bytes(bytes(700_000))):
        with (
            disk_full_after(600_000) as cause,
            pytest.raises(WorkbenchError) as caught,
            replacing(tmp_path / "bass.wav") as (temporary,),
        ):
            write(temporary)
        assert str(caught.value) == f"Cannot write {tmp_path / 'bass.wav'}: {cause}."
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Lead vocal 2.1", "Lead vocal 2.1"),
        ("ベース é", "ベース é"),
        ("../up", "_up"),
        ("a..b", "a.b"),
        ('a\\b/c:*?"<>|\n', "a_b_c________"),
        (" .hidden. ", "hidden"),
        ("..", "untitled"),
        ("", "untitled"),
        ("con", "_con"),
        ("LPT1.left", "_LPT1.left"),
        ("console", "console"),
        ("\udcff", "_"),
        ("曲" * 100, "曲" * 39),
    ],
    ids=ascii,
)
def test_safe_name(text, name):
    assert safe_name(text) == name == safe_name(name)
