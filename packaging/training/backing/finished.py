"""Cut excerpts from the finished music in Debian's packages. It has no stems, but it teaches what is no voice."""

import argparse
import io
import subprocess
import tomllib
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np
import soundfile
import soxr

from training.backing import storage
from training.debian import unpacked
from training.effects import RATE

EXCERPT_S = 16
# Shorter files are jingles and sound effects.
_SHORTEST_TRACK_S = 25
_RECORDINGS = (".ogg", ".oga", ".opus", ".flac", ".wav", ".mp3")
# What libsndfile cannot read, with FFmpeg's name for it.
_FFMPEG_FORMATS = {".g722": "g722"} | dict.fromkeys((".xm", ".it", ".s3m", ".mod"), "libopenmpt")
_ARCHIVES = (".pk3", ".zip")


@cache
def packages() -> dict[str, dict]:
    return tomllib.loads(Path(__file__).with_name("finished.toml").read_text(encoding="utf-8"))


def is_excluded(package: str, file: str) -> bool:
    return any(part in file for part in packages()[package].get("excluded", []))


def _files(root: Path) -> Iterator[tuple[str, Path | zipfile.Path]]:
    """Yield the name of every file in a package, also of those inside archives, and the way to read it."""
    for path in sorted(root.rglob("*")):
        if path.is_symlink() or not path.is_file():
            continue
        name = path.relative_to(root).as_posix()
        if path.suffix in _ARCHIVES:
            archive = zipfile.ZipFile(path)
            yield from ((f"{name}/{member}", zipfile.Path(archive, member)) for member in archive.namelist())
        else:
            yield name, path


def _cut(data: bytes, weight: float) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the start in seconds and the audio of excerpts spread over a track: more of them, the more it counts."""
    with soundfile.SoundFile(io.BytesIO(data)) as file:
        duration_s = file.frames / file.samplerate
        if duration_s < _SHORTEST_TRACK_S:
            return
        count = min(round(1 + 2 * weight), int(duration_s / EXCERPT_S))
        for number in range(count):
            start_s = int((number + 0.5) / count * duration_s - EXCERPT_S / 2)
            file.seek(start_s * file.samplerate)
            audio = file.read(EXCERPT_S * file.samplerate, dtype="float32", always_2d=True)
            yield start_s, soxr.resample(audio[:, :2], file.samplerate, RATE, "MQ").T


def _readable(file: Path | zipfile.Path, suffix: str) -> bytes:
    """Return the file's bytes, converted where need be to a format that libsndfile reads."""
    if suffix in _FFMPEG_FORMATS:
        arguments = ["-f", _FFMPEG_FORMATS[suffix], "-i", str(file), "-t", "100"]
    elif file.name == "song.ogg":
        # Frets on Fire keeps the guitar apart from the rest of the song.
        arguments = ["-i", str(file), "-i", f"{file.parent}/guitar.ogg", "-filter_complex", "amix"]
    else:
        return file.read_bytes()
    command = ["ffmpeg", "-v", "error", *arguments, "-f", "au", "-"]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout


def _excerpts(package: str, root: Path) -> Iterator[tuple[storage.Entry, np.ndarray]]:
    settings = packages()[package]
    for name, file in _files(root):
        suffix = PurePosixPath(name).suffix.lower()
        is_audio = suffix in _RECORDINGS or suffix in _FFMPEG_FORMATS
        if not is_audio or settings.get("folder", "") not in name or is_excluded(package, name):
            continue
        try:
            for start_s, audio in _cut(_readable(file, suffix), settings["weight"]):
                if audio.shape[1] > 10 * RATE and audio.std() > 1e-3:
                    yield {"package": package, "file": name, "start_s": start_s}, audio
        except (soundfile.LibsndfileError, subprocess.CalledProcessError):
            print(f"{package}: cannot decode {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the folder to fill; packages that it holds already are kept")
    parser.add_argument("--debian", type=Path, required=True, help="the folder for the unpacked packages")
    parser.add_argument("--only", nargs="+", choices=packages(), metavar="PACKAGE", help="cut just these packages")
    arguments = parser.parse_args()
    for package in arguments.only or packages():
        path = arguments.library / "finished" / f"{package}.json"
        if not path.exists():
            excerpts = list(_excerpts(package, unpacked(package, arguments.debian)))
            storage.save(path, excerpts)
            print(f"{package}: {len(excerpts)} excerpts", flush=True)


if __name__ == "__main__":
    main()
