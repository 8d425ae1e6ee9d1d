import gc
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.engine.cancellation import cancelled_by
from workbench.engine.signals import FileSignal
from workbench.io import disk_cache
from workbench.io.decoding.decoded_file import DecodedAudio, read_audio, stream_key
from workbench.io.decoding.decoder import Decoder


@pytest.fixture
def gate(monkeypatch):
    """Holds decoders after their first block until it is set."""
    event = threading.Event()
    blocks = Decoder.blocks

    def held(self):
        for block in blocks(self):
            yield block
            event.wait(10)

    monkeypatch.setattr(Decoder, "blocks", held)
    yield event
    event.set()


def finished(path):
    decoded = DecodedAudio(path)
    assert decoded.wait(10)
    return decoded


@pytest.mark.parametrize(("name", "subtype"), [("a.wav", "PCM_16"), ("a.wav", "FLOAT"), ("a.flac", "PCM_24")])
def test_any_range_from_any_thread(saved, song, name, subtype):
    decoded = DecodedAudio(saved(name, subtype=subtype))
    assert (decoded.rate, decoded.channels, decoded.expected_length) == (44100, 2, song.shape[1])
    padded = np.pad(song, ((0, 0), (0, 100_000)))
    ranges = [(0, 0), (300_000, 300_010), *np.sort(np.random.default_rng(0).integers(0, 350_000, (30, 2))).tolist()]
    with ThreadPoolExecutor(4) as pool:
        for (start, stop), audio in zip(ranges, pool.map(lambda span: decoded.read(*span), ranges), strict=True):
            assert audio.dtype == np.float32 and audio.flags.c_contiguous and audio.flags.writeable
            assert_array_equal(audio, padded[:, start:stop])
    assert decoded.wait()
    assert (decoded.available, decoded.notice) == (song.shape[1], "")


def test_channel_names_only_where_the_file_states_them(saved):
    six = np.zeros((6, 100), np.float32)
    assert DecodedAudio(saved("a.wav", six, format="WAVEX")).channel_names == ("FL", "FR", "FC", "LFE", "BL", "BR")
    assert DecodedAudio(saved("b.wav", six)).channel_names == ()


def test_the_start_is_readable_while_the_rest_waits(saved, song, gate):
    decoded = DecodedAudio(saved("a.flac"))
    assert_array_equal(decoded.read(0, 1000), song[:, :1000])
    assert not decoded.wait(0.01) and decoded.available < song.shape[1]
    with ThreadPoolExecutor(1) as pool:
        late = pool.submit(decoded.read, 250_000, 251_000)
        assert not late.done()
        gate.set()
        assert_array_equal(late.result(10), song[:, 250_000:251_000])


def test_a_signals_wait_for_the_decoder_can_be_cancelled(saved, gate):
    signal, cancel = FileSignal(DecodedAudio(saved("a.flac"))), threading.Event()
    threading.Timer(0.1, cancel.set).start()
    with cancelled_by(cancel), pytest.raises(Cancelled):
        signal.read(250_000, 251_000)
    gate.set()


def test_close_wakes_readers_and_removes_the_partial_file(saved, gate, cache):
    decoded = DecodedAudio(saved("a.flac"))
    with ThreadPoolExecutor(1) as pool:
        late = pool.submit(decoded.read, 250_000, 251_000)
        late.add_done_callback(lambda _: gate.set())
        decoded.close()
        assert isinstance(late.exception(10), Cancelled)
    decoded.close()
    assert not list(cache.iterdir())
    with pytest.raises(Cancelled):
        decoded.wait()


def test_garbage_collection_closes(saved, gate, cache):
    decoded = DecodedAudio(saved("a.flac"))
    threading.Timer(0.2, gate.set).start()
    del decoded
    gc.collect()
    assert not list(cache.iterdir())


def test_exit_closes(saved, cache):
    code = (
        "import pathlib, sys, time; from workbench.io.decoding import decoder as decode, decoded_file as decoded;"
        "blocks = decode.Decoder.blocks;"
        "decode.Decoder.blocks = lambda self: (time.sleep(0.2) or block for block in blocks(self));"
        "audio = decoded.DecodedAudio(pathlib.Path(sys.argv[1]))"
    )
    subprocess.run([sys.executable, "-c", code, saved("a.flac")], check=True)
    assert not list(cache.iterdir())


def test_the_second_opening_decodes_nothing(saved, cache, monkeypatch):
    path = saved("a.flac")
    path.write_bytes(path.read_bytes()[:100_000])
    audio, _, notice = read_audio(path)
    first = finished(path)
    first.close()
    assert next(cache.glob("*.pcm")).stat().st_size == pytest.approx(2 * audio.size, abs=500)
    monkeypatch.setattr(Decoder, "__init__", None)
    second = DecodedAudio(path)
    assert second.finished and second.notice == notice != ""
    assert (second.key, second.channel_names) == (first.key, ("FL", "FR"))
    assert_array_equal(second.read(0, second.available), audio)


def test_a_changed_file_is_decoded_again(saved, song):
    path = saved("a.wav")
    first = finished(path)
    saved("a.wav", -song)
    os.utime(path, (1, 1))
    second = finished(path)
    assert second.key != first.key
    assert_array_equal(second.read(0, 1000), -song[:, :1000])


def test_what_an_earlier_decoder_wrote_is_not_served(saved, monkeypatch):
    path = saved("a.wav")
    with monkeypatch.context() as earlier:
        earlier.setattr("workbench.io.decoding.decoded_file._DECODER_VERSION", 2)
        stale = finished(path)
    assert disk_cache.SampleFile.find(stale.key) and not disk_cache.SampleFile.find(stream_key(path, 0))


@pytest.mark.parametrize("kept", [slice(0), slice(20), slice(-1), slice(4, None)])
def test_a_damaged_entry_is_passed_over(saved, song, cache, kept):
    path = saved("a.wav")
    finished(path).close()
    entry = next(cache.iterdir())
    entry.write_bytes(entry.read_bytes()[kept])
    assert_array_equal(finished(path).read(0, song.shape[1]), song)


def test_two_at_once_do_not_disturb_each_other(saved, song, gate):
    path = saved("a.flac")
    first, second = DecodedAudio(path), DecodedAudio(path)
    gate.set()
    first.close()
    assert_array_equal(second.read(0, song.shape[1]), song)


def test_the_least_recently_used_goes_first(saved, song, cache, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 2.5 * 2 * song.size)
    paths = [saved(f"{name}.wav") for name in "abc"]
    keys = []
    for age, path in enumerate(paths[:2]):
        keys.append(finished(path).key)
        os.utime(next(cache.glob(f"{keys[-1]}*.pcm")), (age, age))
    finished(paths[0])
    keys.append(finished(paths[2]).key)
    assert sorted(file.name.split("-")[0] for file in cache.iterdir()) == sorted([keys[0], keys[2]])


def test_a_nearly_full_disk_evicts_early_and_what_is_open_stays_readable(saved, song, cache, monkeypatch):
    evicted = finished(saved("a.wav"))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    kept = finished(saved("b.wav", -song))
    assert [file.name.split("-")[0] for file in cache.iterdir()] == [kept.key] or os.name == "nt"
    assert_array_equal(evicted.read(0, song.shape[1]), song)


def test_a_file_over_the_cap_works_and_is_not_kept(saved, song, cache, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 1000)
    decoded = finished(saved("a.wav"))
    assert_array_equal(decoded.read(0, song.shape[1]), song)
    decoded.close()
    assert not list(cache.iterdir())


def test_audio_arrays_and_what_a_killed_process_left_share_one_budget(saved, song, cache, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 2.5 * 2 * song.size)
    array = np.ones(2 * song.size, np.uint8)
    cache.mkdir(parents=True)
    (cache / "killed-1.pcm").write_bytes(array.tobytes())
    os.utime(cache / "killed-1.pcm", (0, 0))
    disk_cache.save_array("old", array)
    os.utime(disk_cache.arrays_folder() / "old.npy", (1, 1))
    disk_cache.save_array("new", array)
    assert not list(cache.iterdir()) and disk_cache.load_array("new") is not None
    finished(saved("a.wav"))
    assert disk_cache.load_array("old") is None
    assert_array_equal(disk_cache.load_array("new"), array)


def test_a_bad_file_fails_at_once(tmp_path):
    (tmp_path / "text.wav").write_text("hello")
    for name in ("text.wav", "missing.wav"):
        with pytest.raises(WorkbenchError, match=name):
            DecodedAudio(tmp_path / name)


def test_a_late_failure_reaches_waiters_and_readers(saved, cache, monkeypatch):
    monkeypatch.setattr("workbench.io.decoding.decoder.MAX_HOURS", 5 / 3600)
    decoded = DecodedAudio(saved("a.mp3"))  # Its stated length may be a guess, so only decoding finds it too long.
    for call in (decoded.wait, lambda: decoded.read(0, 10)):
        with pytest.raises(WorkbenchError, match="longer than the limit"):
            call()
    assert not decoded.finished
    decoded.close()
    assert not list(cache.iterdir())


def test_a_full_disk_is_named(saved, disk_full_after):
    path = saved("a.wav")
    with disk_full_after(600_000) as cause, pytest.raises(WorkbenchError, match=f"a.wav.*cache.*{cause}"):
        DecodedAudio(path).wait()
