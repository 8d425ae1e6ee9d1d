from pathlib import Path

import av
import numpy as np
import pytest

from tests.io.media import SAMPLES, encoded
from workbench.core.errors import WorkbenchError
from workbench.project.stem_files import demo_sources, grouping, sources_for_opening, stem_sources
from workbench.project.steps import Source


def touched(folder, names):
    paths = [folder / name for name in names.split()]
    for path in paths:
        path.touch()
    return paths


def summary(sources):
    return [(source.id, source.name) for source in sources]


def container(path, count):
    with av.open(str(path), "w") as output:
        for stream in [output.add_stream("aac", rate=44_100, layout="mono") for _ in range(count)]:
            frame = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), format="fltp", layout="mono")
            frame.sample_rate, frame.pts = 44_100, 0
            output.mux(stream.encode(frame) + stream.encode(None))
    return path


def test_one_file_is_the_mixture_whatever_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert sources_for_opening([Path("vocals.xyz")]) == (
        Source("mixture", "mixture", "vocals.xyz", tmp_path / "vocals.xyz"),
    )


@pytest.mark.parametrize("as_folder", [True, False])
def test_the_musdb_layout(tmp_path, as_folder):
    stems = "bass.wav drums.WAV Mixture.flac other.wav vocals.mp3"
    paths = touched(tmp_path, f"{stems} accompaniment.wav linear_mixture.wav ._bass.wav cover.jpg bass.wav.asd")
    assert summary(sources_for_opening([tmp_path] if as_folder else paths)) == [
        ("mixture", "Mixture.flac"),
        *((f"reference-{number}", name) for number, name in enumerate(["bass", "drums", "other", "vocals"], 1)),
    ]


def test_an_accompaniment_without_its_parts_is_a_stem_and_no_mixture_is_invented(tmp_path):
    touched(tmp_path, "vocals.wav accompaniment.wav")
    assert summary(sources_for_opening([tmp_path])) == [("reference-1", "accompaniment"), ("reference-2", "vocals")]


def test_a_stem_container_has_five_streams(tmp_path):
    path = container(tmp_path / "song.stem.mp4", 5)
    stems = [("drums", 1), ("bass", 2), ("other", 3), ("vocals", 4)]
    assert [(source.name, source.stream) for source in sources_for_opening([path])] == [(path.name, 0), *stems]
    assert [(source.name, source.stream) for source in stem_sources([path], "imported", ())] == stems
    assert summary(sources_for_opening([container(tmp_path / "a.stem.mp4", 1)])) == [("mixture", "a.stem.mp4")]


def test_added_stems_get_fresh_ids_and_are_not_added_twice(tmp_path):
    song, bass, *_ = touched(tmp_path, "song.wav bass.wav drums.wav mixture.wav")
    existing = sources_for_opening([song])
    existing += stem_sources([bass], "reference", existing)
    added = stem_sources([tmp_path], "reference", existing)
    assert summary(added) == [("reference-2", "drums")]
    assert summary(stem_sources([tmp_path], "imported", existing)) == [("imported-1", "bass"), ("imported-2", "drums")]
    with pytest.raises(WorkbenchError, match="already has"):
        stem_sources([tmp_path], "reference", existing + added)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("notes.txt", "no audio files"),
        ("mixture.wav mixture.flac", "one song at a time"),
        ("song.stem.mp4", "song.stem.mp4: the file is empty"),
        (" ".join(f"{number}.wav" for number in range(129)), "limit is 128"),
    ],
    ids=["no audio", "two mixtures", "damaged", "too many"],
)
def test_a_folder_that_is_not_one_song_is_refused(tmp_path, names, cause):
    touched(tmp_path, names)
    with pytest.raises(WorkbenchError, match=cause):
        sources_for_opening([tmp_path])


def test_the_demo_brings_its_references():
    mixture, *references = demo_sources()
    assert mixture.role == "mixture" and mixture.path.is_file()
    assert [source.name for source in references] == ["bass", "drums", "flute", "glockenspiel", "piano"]


def test_a_stem_container_gives_its_own_names():
    _, *stems = sources_for_opening([SAMPLES / "named.stem.mp4"])
    assert [(stem.name, stem.stream) for stem in stems] == [("Kick", 1), ("Vocals", 2), ("Bass", 3), ("Synths", 4)]


def test_a_file_of_several_tracks_opens_on_its_default_one():
    assert sources_for_opening([SAMPLES / "two-tracks.mkv"])[0].stream == 1


def test_a_folder_may_hold_stems_of_any_readable_type(tmp_path):
    touched(tmp_path, "a.mkv b.mov c.m4b d.mogg e.txt")
    assert [source.name for source in sources_for_opening([tmp_path])] == ["a", "b", "c", "d"]


@pytest.mark.parametrize(
    ("lengths", "expected"),
    [
        ({"bass": 8000, "Lead Vocals": 8000}, "one song"),
        ({"mixture": 8000, "anything": 4000}, "one song"),
        ({"Yesterday": 8000, "Help": 8000}, "unclear"),
        ({"Drum Song": 8000, "Piano Man": 16_000}, "unclear"),
    ],
)
def test_files_are_taken_for_one_song_only_on_good_grounds(tmp_path, lengths, expected):
    for name, length in lengths.items():
        encoded(tmp_path / f"{name}.wav", np.zeros((1, length), np.float32), "pcm_s16le", 8000)
    assert grouping([tmp_path]) == expected
