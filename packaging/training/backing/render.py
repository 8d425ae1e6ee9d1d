"""Render the parts from which training makes its stems: for each short song, several players of every role."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator

from training.backing import players, storage
from training.backing.drums import drums
from training.backing.material import Material, recording
from training.backing.song import Song
from training.debian import unpacked

_SONGS_PER_FILE = 20
# How many players of each role a song gets.
_BAND = {
    "drums": (2, drums),
    "bass": (3, players.bass),
    "accompaniment": (4, players.accompaniment),
    "lead": (2, players.lead),
}
# Excerpts of these two are among the corpus's multitracks, which must stay unseen.
_HELD_OUT_SONGS = ("chaos_god", "Feelings")


def _songs(rng: Generator, material: Material, first: int) -> Iterator[tuple[storage.Entry, np.ndarray]]:
    for number in range(first, first + _SONGS_PER_FILE):
        song = Song.random(rng)
        for role, (count, player) in _BAND.items():
            for _ in range(count):
                kind, audio = player(rng, material, song)
                if np.isfinite(audio).all() and audio.std() > 1e-3:
                    yield {"song": number, "role": role, "kind": kind}, audio


def _recordings(debian: Path, corpus: Path) -> Iterator[tuple[storage.Entry, np.ndarray]]:
    """Yield the recordings of single stems. They keep their own tempo and key."""
    guitars = [
        path
        for package in ("fretsonfire-songs-muldjord", "fretsonfire-songs-sectoid")
        for path in sorted(unpacked(package, debian).rglob("guitar.ogg"))
        if path.parent.name not in _HELD_OUT_SONGS
    ]
    for role, paths in (("drums", sorted(corpus.glob("drums/*"))), ("other", sorted(corpus.glob("other/*")) + guitars)):
        for path in paths:
            yield {"role": role, "file": f"{path.parent.name}/{path.name}"}, recording(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the folder to fill; files that it holds already are kept")
    parser.add_argument("--debian", type=Path, required=True, help="the folder for the unpacked packages")
    parser.add_argument("--corpus", type=Path, required=True, help="the corpus's folder of training recordings")
    parser.add_argument("--songs", type=int, default=480)
    arguments = parser.parse_args()
    if not (path := arguments.library / "recordings/recordings.json").exists():
        storage.save(path, list(_recordings(arguments.debian, arguments.corpus)))
    material = Material(arguments.debian)
    for first in range(0, arguments.songs, _SONGS_PER_FILE):
        if not (path := arguments.library / f"songs/{first:04}.json").exists():
            storage.save(path, list(_songs(np.random.default_rng(first), material, first)))
            print(path, flush=True)


if __name__ == "__main__":
    main()
