"""The functions that `workbench` exports."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Array, Audio
from workbench.core.errors import WorkbenchError
from workbench.engine import weights
from workbench.engine.engine import Engine
from workbench.engine.scan import read_whole
from workbench.engine.signals import ArraySignal
from workbench.evaluation.named import StemScores, compare_named, require_alike, stem_scores
from workbench.io.decoding.decoded_file import read_audio
from workbench.io.limits import MAX_CHANNELS, MAX_RATE
from workbench.methods.registry import make_separator
from workbench.project.model import Project
from workbench.project.stage import Acoustics, Place, Stage
from workbench.project.stem_files import file_source, unread_tracks_notice
from workbench.project.steps import MIXTURE
from workbench.spatial.signals import Feed, spatialized
from workbench.spectrograms.analyser import Analyser
from workbench.spectrograms.settings import Spectrogram


def load(path: str | os.PathLike[str], track: int | None = None) -> tuple[Audio, int]:
    """Read an audio file: float32 (channels, samples) and its rate. A damaged file loads with a warning.

    `track` counts from 1. Without it, a file of several audio tracks gives its default one, and a warning names it.
    """
    source = file_source(MIXTURE, "mixture", Path(path), track)
    audio, rate, damage = read_audio(source.path, source.stream)
    for notice in (unread_tracks_notice(source) if track is None else "", damage):
        if notice:
            warnings.warn(notice, stacklevel=2)
    return audio, rate


def separate(audio: ArrayLike, rate: int, method: str, **parameters: Any) -> dict[str, Audio]:
    """Split audio, shaped (channels, samples) or (samples,), into named stems of the same shape.

    An output that a switch of its name asks for, as `noise=True` does for "tonal-transient", follows the stems and is
    no part of their sum. `stem-workbench methods` lists the methods and their parameters.
    """
    separator = make_separator(method, parameters)
    rendition = Engine().render(Project.of(separator), {MIXTURE: _as_signal(audio, rate)})
    rendition.require_complete()
    outputs = rendition.stems(with_extras=True)
    stems = rendition.stems() | {name: outputs[name] for name in separator.extras() if name in separator.declared()}
    arrays = read_whole(list(stems.values()))
    return {name: array[0] if np.ndim(audio) == 1 else array for name, array in zip(stems, arrays, strict=True)}


def download_weights(method: str) -> None:
    """Fetch the weights of a method such as "demucs" from Hugging Face. Nothing else here downloads anything."""
    weights.download_weights(weights.pretrained_method(method))


def import_weights(method: str, folder: str | os.PathLike[str]) -> None:
    """Copy the weights of a method such as "demucs" from a folder, for all later use."""
    weights.import_weights(weights.pretrained_method(method), Path(folder))


def spectrogram(audio: ArrayLike, rate: int, **settings: Any) -> Array:
    """A spectrogram in dB, shaped (channels, bands, frames). Frame t is centred on sample t × hop.

    With the defaults, and with `scale="mel"`, these are the numbers of librosa's `power_to_db` with `top_db=None`.
    `stem-workbench picture --help` lists the settings.
    """
    signal = _as_signal(audio, rate)
    return Analyser(Spectrogram().changed(settings), signal.rate).whole(signal, 0, signal.length)[0]


def score(
    references: Mapping[str, ArrayLike],
    estimates: Mapping[str, ArrayLike],
    rate: int,
    metrics: Sequence[str] | None = None,
    pairs: Mapping[str, str | Sequence[str]] | None = None,
) -> dict[str, StemScores]:
    """For each estimate, its scores by key, with NaN for "undefined". All the audio must have one shape.

    Estimates pair with references as `pairs` says, such as {"harmonic": ["bass", "vocals"]}, or else by name, or else
    one to one. Each result's `.references` tells how, and its `.flags` give reasons to doubt it.
    `stem-workbench score --help` lists the metrics.
    """
    if not all(isinstance(stems, Mapping) and stems for stems in (references, estimates)):
        raise WorkbenchError("references and estimates must each be a dict of one or more named arrays")
    true, given = (
        {name: _as_signal(audio, rate) for name, audio in stems.items()} for stems in (references, estimates)
    )
    described = {f"the reference {name!r}": signal for name, signal in true.items()}
    require_alike(described | {f"the estimate {name!r}": signal for name, signal in given.items()})
    groups = {stem: [group] if isinstance(group, str) else group for stem, group in (pairs or {}).items()}
    return stem_scores(compare_named(true, given, groups), metrics)


def spatialize(
    sources: Iterable[Sequence[Any]], rate: int, hrtf: str | os.PathLike[str] | None = None, **settings: Any
) -> Audio:
    """Sounds as heard on headphones from around the head, shaped (2, samples).

    Each source is (audio, azimuth_deg), with 90° to the left, and may go on with elevation_deg, distance_m, width_deg
    and orbit_deg_s. `hrtf` is a SOFA file. `stem-workbench spatialize --help` lists the settings; `room=0` with
    `equalise=False` is plain convolution. The result is never clipped, and outlasts the longest source by the whole
    tail of the responses.
    """
    entries = list(sources) if isinstance(sources, Iterable) else []
    if not entries or not all(isinstance(entry, tuple | list) and len(entry) > 1 for entry in entries):
        raise WorkbenchError("sources must be a list of one or more (audio, azimuth_deg)")
    feeds, places = [Feed(_as_signal(entry[0], rate)) for entry in entries], [Place.at(entry[1:]) for entry in entries]
    stage = Stage(acoustics=Acoustics().changed(settings), hrtf=None if hrtf is None else Path(hrtf))
    return read_whole([spatialized(feeds, places, stage)])[0]


def _as_signal(audio: ArrayLike, rate: int) -> ArraySignal:
    samples = np.asarray(audio)
    if samples.dtype.kind != "f":
        raise WorkbenchError(f"audio must be floating point, with full scale at ±1, not {samples.dtype}")
    if samples.ndim not in (1, 2) or not samples.size or len(np.atleast_2d(samples)) > MAX_CHANNELS:
        raise WorkbenchError(
            f"audio must be shaped (channels, samples) with 1 to {MAX_CHANNELS} channels, not {samples.shape}"
        )
    if not isinstance(rate, int | float | np.number) or not 1 <= rate <= MAX_RATE or rate != int(rate):
        raise WorkbenchError(f"the rate must be a whole number of hertz up to {MAX_RATE}, not {rate!r}")
    return ArraySignal(np.atleast_2d(samples).astype(np.float32, copy=False), int(rate))
