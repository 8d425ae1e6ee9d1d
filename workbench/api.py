"""The functions that `workbench` exports. They check arrays, call a task, and hand back arrays.

Audio is floating point, shaped (channels, samples) or (samples,). A `progress` function is told the name of each phase
and the fraction of it that is done, and may raise an exception to cancel.

What only one function needs is imported inside it, so that a script that only separates starts sooner.
"""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Array, Audio
from workbench.core.errors import WorkbenchError
from workbench.engine import models
from workbench.engine.signals import Signal
from workbench.engine.weights import pretrained_method
from workbench.io.decoding.decoded_file import read_audio
from workbench.methods.large_models.finding import names_a_file
from workbench.project.stem_files import file_source, unread_tracks_notice
from workbench.project.steps import MIXTURE
from workbench.tasks.chains import Chain, Method, RegionSpec
from workbench.tasks.opening import array_signal, as_arrays, named_references
from workbench.tasks.projects import complete_rendition, opened_project
from workbench.tasks.reporter import PhaseProgress, Reporter
from workbench.tasks.result import Result
from workbench.tasks.typed_edits import TypedEdits

if TYPE_CHECKING:
    from workbench.tasks.score import NamedPairs, StemScores
    from workbench.tasks.tune import Tuned

FilePath = str | os.PathLike[str]
Stems = Mapping[Any, ArrayLike] | Sequence[ArrayLike] | Array
"""Arrays by name. Those of a list are named 0, 1, 2 and so on."""
Pairs = Mapping[Any, Any]
"""For a stem's name, the name of its reference, or a list of those whose sum it should be."""


def load(path: FilePath, track: int | None = None) -> tuple[Audio, int]:
    """Read an audio file: float32 (channels, samples) and its rate. A damaged file loads with a warning.

    `track` counts from 1. Without it, a file of several audio tracks gives its default one, and a warning names it.
    """
    source = file_source(MIXTURE, "mixture", Path(path), track)
    audio, rate, damage = read_audio(source.path, source.stream)
    for notice in (unread_tracks_notice(source) if track is None else "", damage):
        if notice:
            warnings.warn(notice, stacklevel=2)
    return audio, rate


def save(
    path: FilePath,
    audio: ArrayLike,
    rate: int,
    format: str | None = None,
    *,
    to_rate: int | None = None,
    bit_rate_kbps: int | None = None,
) -> None:
    """Write an audio file, whole or not at all, replacing any that is there.

    The suffix chooses the format unless `format` names one; .wav is 32-bit float. `to_rate` resamples. Audio that would
    clip in another format is turned down, with a warning.
    """
    from workbench.tasks.export import export, format_for

    chosen = format_for(Path(path), format, to_rate, bit_rate_kbps)
    for notice in export({Path(path): array_signal(audio, rate)}, chosen).notices:
        warnings.warn(notice, stacklevel=2)


def separate(
    audio: ArrayLike,
    rate: int,
    method: Method,
    *,
    regions: Iterable[RegionSpec] = (),
    edits: TypedEdits = (),
    progress: PhaseProgress | None = None,
    **parameters: Any,
) -> dict[str, Audio]:
    """Split audio into named stems of the same shape.

    `method` is a method's name, a recipe's name or path, or a Separator. The parameters of a recipe name their step:
    `**{"1.margin": 2}`. `stem-workbench methods` lists all of them. An output that a switch of its name asks for, as
    `noise=True` does for "tonal-transient", follows the stems and is no part of their sum.

    Each of `regions` gives a span in seconds other settings, as `(10, 20, {"margin": 3})` does, or switches a step off
    there: `(10, 20, "off")`, or `(10, 20, "2.off")` in a recipe.

    Each of `edits` is a stroke that moves sound between the stems, by their names:
    `{"tool": "rectangle", "points": [[1, 4000], [2, 16000]], "source": "harmonic", "into": "percussive"}`.
    """
    reporter = Reporter(progress)
    chain = Chain.of(method, parameters, reporter).with_regions(regions).with_edits(edits)
    rendition = complete_rendition(chain.recipe, {MIXTURE: array_signal(audio, rate)}, reporter)
    return as_arrays(chain.wanted_stems(rendition), reporter, flat=np.ndim(audio) == 1)


def run(
    audio: ArrayLike,
    rate: int,
    method: Method,
    *,
    guides: Stems | None = None,
    regions: Iterable[RegionSpec] = (),
    edits: TypedEdits = (),
    progress: PhaseProgress | None = None,
    **parameters: Any,
) -> Result:
    """Like `separate`, but return all that the method has to show: `.stems`, `.masks`, `.extras` and `.fits`.

    `guides` are arrays that a method only reads, such as the true stems.
    """
    reporter = Reporter(progress)
    chain = Chain.of(method, parameters, reporter).with_regions(regions).with_edits(edits)
    signals = {MIXTURE: array_signal(audio, rate)}
    if guides is not None:
        sources, guide_signals = named_references(_signals(guides, rate, "guides"))
        if any(guide.length != signals[MIXTURE].length for guide in guide_signals.values()):
            raise WorkbenchError("each guide must be as long as the audio")
        chain = chain.with_guides(sources)
        signals |= guide_signals
    return Result(complete_rendition(chain.recipe, signals, reporter), chain, reporter, flat=np.ndim(audio) == 1)


def render(
    project: FilePath,
    content: str = "stems",
    *,
    extras: bool = False,
    speed: float | None = None,
    semitones: float | None = None,
    progress: PhaseProgress | None = None,
) -> tuple[dict[str, Audio], int]:
    """Render a saved project's "stems", "mix", "karaoke" or "binaural" mix. Return arrays by name, and their rate.

    `speed` is from 0.5 to 1.5, and `semitones` from −12 to 12. A mix has the project's by default, and stems have none.
    """
    from workbench.tasks.mixes import practice_for, practised
    from workbench.tasks.render import project_outputs

    reporter = Reporter(progress)
    with opened_project(Path(project), reporter) as rendition:
        practice = practice_for(rendition.project, content != "stems", speed, semitones)
        signals, _ = practised(project_outputs(rendition, content, extras), practice)
        return as_arrays(signals, reporter), rendition.mixture.rate


def stretch(
    audio: ArrayLike, rate: int, speed: float = 1.0, semitones: float = 0.0, *, progress: PhaseProgress | None = None
) -> Audio:
    """Return audio at another speed, from 0.5 to 1.5, and pitch, from −12 to 12 semitones, as the window plays it."""
    from workbench.project.practice import Practice
    from workbench.tasks.mixes import practised

    signals, _ = practised({"audio": array_signal(audio, rate)}, Practice().overridden(speed, semitones))
    return as_arrays(signals, Reporter(progress), flat=np.ndim(audio) == 1)["audio"]


def beats(audio: ArrayLike, rate: int, *, progress: PhaseProgress | None = None) -> Array:
    """Return the times of the beats in seconds, as the window finds them. Silence has none."""
    from workbench.tasks.beats.finding import find_beats

    with Reporter(progress).phase("Finding the beat") as report:
        grid = find_beats(array_signal(audio, rate), report)
    return np.array(grid.beats_s if grid else ())


def show(
    audio: ArrayLike, rate: int, stems: Stems | None = None, references: Stems | None = None, title: str = "Python"
) -> Path:
    """Open audio in the window, with `stems` as lanes that are scored against `references`, and return at once.

    The window stays open when the script ends. Return the path of the project that it opens.
    """
    from workbench.tasks.show import show_signals

    stem_signals = {} if stems is None else _signals(stems, rate, "stems")
    reference_signals = {} if references is None else _signals(references, rate, "references")
    return show_signals(array_signal(audio, rate), stem_signals, reference_signals, title, Reporter())


def download_weights(method: FilePath, install: bool = False) -> None:
    """Fetch the weights of a method such as "scnet", or of a model card. Nothing else here downloads anything.

    With `install`, pip first adds the packages that the method needs to this Python, as PyTorch for "demucs".
    """
    name = os.fspath(method)
    if names_a_file(name):
        models.add_own_model(name, download=True)
    else:
        models.download_weights(pretrained_method(name), with_extra=install)


def import_weights(method: str, folder: FilePath) -> None:
    """Copy the weights of a method such as "demucs" from a folder, for all later use."""
    models.import_weights(pretrained_method(method), Path(folder))


def stft(audio: ArrayLike, **settings: Any) -> Array:
    """Return the complex STFT, shaped (channels, bins, frames) or (bins, frames), with the numbers of librosa's.

    The settings are `window="hann"`, `window_length=2048`, `hop`, which is a quarter of that, and `padding=1`.
    """
    from workbench.tasks.transform import stft_with, whole_spectrum

    spectrum = whole_spectrum(array_signal(audio, rate=1), stft_with(settings))
    return spectrum[0] if np.ndim(audio) == 1 else spectrum


def istft(spectrum: ArrayLike, length: int, **settings: Any) -> Audio:
    """Invert `stft`, given the same settings and the audio's length in samples."""
    from workbench.tasks.transform import stft_with, whole_audio

    return whole_audio(np.asarray(spectrum), length, stft_with(settings))


def spectrogram(audio: ArrayLike, rate: int, **settings: Any) -> Array:
    """Return a spectrogram in dB, shaped (channels, bands, frames). Frame t is centred on sample t × hop.

    With the defaults, and with `scale="mel"`, these are the numbers of librosa's `power_to_db` with `top_db=None`.
    `stem-workbench picture --help` lists the settings.
    """
    from workbench.spectrograms.analyser import Analyser
    from workbench.spectrograms.settings import Spectrogram

    signal = array_signal(audio, rate)
    return Analyser(Spectrogram().changed(settings), signal.rate).whole(signal, 0, signal.length)[0]


def picture(
    path: FilePath,
    audio: ArrayLike,
    rate: int,
    title: str = "",
    *,
    progress: PhaseProgress | None = None,
    **settings: Any,
) -> None:
    """Draw a spectrogram to a .png, .svg or .pdf file, as `stem-workbench picture` does and with its settings."""
    from workbench.tasks.picture import draw, view_with

    draw(array_signal(audio, rate), view_with(settings), title, Path(path), Reporter(progress))


def score(
    references: Stems,
    estimates: Stems,
    rate: int,
    metrics: Sequence[str] | None = None,
    pairs: Pairs | None = None,
    *,
    match: str | None = None,
    progress: PhaseProgress | None = None,
) -> dict[Any, "StemScores"]:
    """Return each estimate's scores by metric, with NaN for "undefined". All the audio must have one shape.

    Estimates pair with references as `pairs` says, such as {"harmonic": ["bass", "vocals"]}, or else by name, or else
    one to one. So two lists pair in order. `match="si_sdr"` or `"sir"` instead finds the order with the best mean of
    that metric. Each result's `.references` tells how it was paired, and its `.flags` give reasons to doubt it.
    `stem-workbench score --help` lists the metrics.
    """
    from workbench.tasks.score import compare_named, matched, require_alike, stem_scores

    if pairs and match:
        raise WorkbenchError("give either pairs or match, not both")
    true, given = _signals(references, rate, "references"), _signals(estimates, rate, "estimates")
    are_lists = not isinstance(references, Mapping) and not isinstance(estimates, Mapping)
    if are_lists and len(true) != len(given) and not (pairs or match):
        raise WorkbenchError(f"{len(given)} estimate(s) cannot be paired in order with {len(true)} reference(s)")
    described = {f"the reference {name!r}": signal for name, signal in true.items()}
    require_alike(described | {f"the estimate {name!r}": signal for name, signal in given.items()})
    comparison = compare_named(true, given, _as_groups(pairs))
    reporter = Reporter(progress)
    with reporter.phase("Pairing") as report:
        comparison = matched(comparison, match, report) if match else comparison.paired(report)
    with reporter.phase("Scoring") as report:
        scores = stem_scores(comparison, metrics, report)
    for stem, result in scores.items():
        for flag in result.flags:
            if flag.kind == "swapped":  # The figures alone do not show this.
                warnings.warn(f"{stem!r}: {flag.text}", stacklevel=2)
    return scores


def tune(
    audio: ArrayLike,
    rate: int,
    method: Method,
    references: Stems,
    *,
    vary: Sequence[str] = (),
    pairs: Pairs | None = None,
    seconds: float | None = None,
    span: tuple[float, float] | None = None,
    progress: PhaseProgress | None = None,
    **parameters: Any,
) -> "Tuned":
    """Search for the settings with the best mean SI-SDR, starting from `parameters`, as `stem-workbench tune` does.

    The result has `.steps` with their settings and scores, a `.recipe` that `separate` takes, and `.save(path)`.
    With a `span` in seconds, only that is judged, and the best settings become a region there.
    """
    from workbench.tasks.tune import ChainTuner

    reporter = Reporter(progress)
    keys = [vary] if isinstance(vary, str) else vary
    tuner = ChainTuner(Chain.of(method, parameters, reporter), keys, _as_groups(pairs), seconds, reporter, span)
    true = _signals(references, rate, "references")
    return list(tuner.tune_signals(array_signal(audio, rate), true))[-1]


def spatialize(
    sources: Iterable[Sequence[Any]],
    rate: int,
    hrtf: FilePath | None = None,
    *,
    progress: PhaseProgress | None = None,
    **settings: Any,
) -> Audio:
    """Return sounds as heard on headphones from around the head, shaped (2, samples).

    Each source is (audio, azimuth_deg), with 90° to the left, and may go on with elevation_deg, distance_m, width_deg
    and orbit_deg_s. `hrtf` is a SOFA file. `stem-workbench spatialize --help` lists the settings; `room=0` with
    `equalise=False` is plain convolution. The result is never clipped, and outlasts the longest source by the whole
    tail of the responses.
    """
    from workbench.project.stage import Acoustics, Place, Stage
    from workbench.tasks.render import placed_mix

    entries = list(sources) if isinstance(sources, Iterable) else []
    if not entries or not all(isinstance(entry, tuple | list) and len(entry) > 1 for entry in entries):
        raise WorkbenchError("sources must be a list of one or more (audio, azimuth_deg)")
    signals = [array_signal(entry[0], rate) for entry in entries]
    places = [Place.at(entry[1:]) for entry in entries]
    stage = Stage(acoustics=Acoustics().changed(settings), hrtf=None if hrtf is None else Path(hrtf))
    return as_arrays({"binaural": placed_mix(signals, places, stage)}, Reporter(progress))["binaural"]


def virtual_room(
    stems: Stems, rate: int, *, progress: PhaseProgress | None = None, **settings: Any
) -> dict[str, Audio]:
    """Record stems in a simulated room. Return "mixture" and each stem's image, shaped (microphones, samples).

    The stems stand from left to right. `stem-workbench virtual-room --help` lists the settings.
    """
    from workbench.spatial.virtual_room import VirtualRoom

    reporter = Reporter(progress)
    named = [(str(name), signal) for name, signal in _signals(stems, rate, "stems").items()]
    with reporter.phase("Simulating") as report:
        recording = VirtualRoom().changed(settings).recording(named, report)
    return as_arrays(recording, reporter)


def _signals(stems: Stems, rate: int, kind: str) -> dict[Any, Signal]:
    is_list = isinstance(stems, list | tuple) or (isinstance(stems, np.ndarray) and stems.ndim > 1)
    named = dict(enumerate(stems)) if is_list else stems
    if not isinstance(named, Mapping) or not named:
        raise WorkbenchError(f"{kind} must be a dict or a list of one or more arrays")
    return {name: array_signal(audio, rate) for name, audio in named.items()}


def _as_groups(pairs: Pairs | None) -> "NamedPairs":
    return {stem: [group] if isinstance(group, str | int) else group for stem, group in (pairs or {}).items()}
