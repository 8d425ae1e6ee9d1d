"""A spectrogram as a picture with axes and colour bar, or as numbers. The window and the command line share it."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from workbench.core.arrays import Progress, no_progress
from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_write
from workbench.engine.cache import Cache
from workbench.engine.scan import in_order
from workbench.engine.signals import Signal
from workbench.io.atomic import replacing
from workbench.spectrograms.analyser import Analyser
from workbench.spectrograms.axes import FrequencyAxis, time_ticks
from workbench.spectrograms.colours import colour_range, colour_table
from workbench.spectrograms.settings import QUANTITIES, View
from workbench.spectrograms.tiles import Lane, TileGrid, TileRenderer
from workbench.spectrograms.waveform import Overview

SUFFIXES = (".png", ".svg", ".pdf", ".npz")
_SIZE_INCHES, _DPI = (10.0, 5.0), 200
_LEFT, _BOTTOM, _WIDTH, _HEIGHT = 0.075, 0.11, 0.81, 0.81
_LEGEND_COLUMNS, _MARGIN_PIXELS = 4, 10
_MAX_TITLE_LENGTH, _MAX_NAME_LENGTH = 80, 28
_ANY_STEM = "#b4b4b4"
"""The colour bar of a picture by stem shows brightness alone."""
_OWN_FAMILY = "DejaVu Sans"


@dataclass(frozen=True, eq=False)
class Tint:
    name: str
    signal: Signal
    colour: str
    """As "#rrggbb"."""


@dataclass(frozen=True, eq=False)
class Figure:
    signal: Signal
    view: View
    title: str
    start: int
    stop: int
    zoom: tuple[float, float] | None = None
    peak: float | None = None
    """It sets the automatic colour range. By default it is the signal's own."""
    stems: Sequence[Tint] = ()
    """If given, a picture takes the colours of those that dominate, as the mixture's lane can. Phase never does."""

    def save(self, path: Path, progress: Progress = no_progress) -> None:
        """Write the file, in the format that its suffix names."""
        if path.suffix.lower() not in SUFFIXES:
            raise cannot_write(path, f"the name must end in one of {', '.join(SUFFIXES)}")
        if self.stop <= self.start:
            raise WorkbenchError("There is no audio in that span.")
        with replacing(path) as (temporary,):
            if path.suffix.lower() == ".npz":
                self._write_numbers(temporary, progress)
            else:
                self._draw(temporary, path.suffix.lower()[1:], progress)

    def _write_numbers(self, path: Path, progress: Progress) -> None:
        """The values may be gigabytes, so they are written as they come: frame by frame, which is Fortran's order."""
        analyser, rate = Analyser(self.view, self.signal.rate), self.signal.rate
        frames = analyser.frames(self.signal, self.start, self.stop)
        times = np.arange(frames.start, frames.stop) * self.view.hop / rate
        settings = {name: getattr(self.view, name) for name in self.view.measured.declared()}
        with path.open("wb") as file:
            np.savez(file, times_s=times, frequencies_hz=analyser.frequencies, rate=rate, **settings)
        shape = (analyser.planes(self.signal), len(analyser.frequencies), len(frames))
        with ZipFile(path, "a") as archive, archive.open("values.npy", "w", force_zip64=True) as entry:
            np.lib.format.write_array_header_1_0(entry, {"descr": "<f4", "fortran_order": True, "shape": shape})
            for values in analyser.parts(self.signal, frames, progress):
                entry.write(np.stack(list(values), axis=-1, dtype="<f4").data)

    def _renderer(self, progress: Progress) -> TileRenderer:
        view, peak = self.view, self.peak
        if peak is None:
            overview = Overview(self.signal)
            overview.scan(lambda _: progress(0.0))
            peak = overview.peak
        width, height = _WIDTH * _SIZE_INCHES[0] * _DPI, _HEIGHT * _SIZE_INCHES[1] * _DPI
        lanes = [Lane("", self.signal, int(0.95 * height), view.colour_map)]
        if view.quantity != "phase":
            lanes += [Lane(stem.name, stem.signal, 0, stem.colour) for stem in self.stems]
        axis = FrequencyAxis.of(view, self.signal.rate, self.zoom)
        grid = TileGrid.fitting(view, (self.stop - self.start) / width)
        return TileRenderer(lanes, view, axis, grid, colour_range(view, peak), by_stem=len(lanes) > 1)

    def _draw(self, path: Path, format: str, progress: Progress) -> None:
        from matplotlib.cm import ScalarMappable
        from matplotlib.colors import ListedColormap, Normalize
        from matplotlib.figure import Figure as Canvas
        from matplotlib.transforms import Bbox

        view, rate, renderer = self.view, self.signal.rate, self._renderer(progress)
        indices = renderer.grid.indices(self.start, self.stop)
        tiles = in_order(lambda index: renderer.tile(index, Cache(0), no_progress), indices, progress)
        pixels = np.concatenate([tile.pictures[""].pixels for tile in tiles], axis=2)
        planes = np.stack([(pixels >> shift).astype(np.uint8) for shift in (16, 8, 0)], axis=-1)
        extent = (renderer.grid.span(indices[0])[0] / rate, renderer.grid.span(indices[-1])[1] / rate, 0, 1)

        canvas = Canvas(_SIZE_INCHES, _DPI)
        box = {"left": _LEFT, "right": _LEFT + _WIDTH, "bottom": _BOTTOM, "top": _BOTTOM + _HEIGHT, "hspace": 0.04}
        plots = canvas.subplots(len(planes), sharex=True, squeeze=False, gridspec_kw=box)[:, 0]
        for plot, plane, channel in zip(plots, planes, self.signal.channel_labels, strict=False):
            plot.imshow(plane, aspect="auto", interpolation="nearest", extent=extent)
            ticks = renderer.axis.ticks(18 / len(planes), view.ticks == "notes")
            plot.set_yticks([position for position, _ in ticks], [label for _, label in ticks])
            name, unit = ("Note", "Note") if view.ticks == "notes" else ("Frequency (Hz)", "Hz")
            plot.set_ylabel(name if len(planes) == 1 else f"{channel} ({unit})")
        ticks = time_ticks(self.start / rate, self.stop / rate, 12)
        plots[-1].set_xticks([seconds for seconds, _ in ticks], [label for _, label in ticks])
        plots[-1].set(xlim=(self.start / rate, self.stop / rate), xlabel="Time (min:s)")
        (title,), families = drawable([self.title], _MAX_TITLE_LENGTH)
        captions: list[Any] = [plots[0].set_title(title, parse_math=False, loc="left", family=families)]

        table = colour_table(_ANY_STEM if renderer.by_stem else view.colour_map)
        colours = ListedColormap(table[:: 1 if renderer.levels[0] <= renderer.levels[1] else -1])
        label = QUANTITIES[view.quantity].removesuffix(" (dB)") + (f" ({view.unit})" if view.unit else "")
        bar = canvas.add_axes((_LEFT + _WIDTH + 0.015, _BOTTOM, 0.02, _HEIGHT))
        canvas.colorbar(
            ScalarMappable(Normalize(min(renderer.levels), max(renderer.levels)), colours), cax=bar, label=label
        )
        if renderer.by_stem:
            captions.append(_legend(canvas, self.stems))
        # The page grows around what users' names need, and the picture keeps its size.
        page = Bbox.union([canvas.bbox, *(caption.get_window_extent().padded(_MARGIN_PIXELS) for caption in captions)])
        # It is saved to memory first, because Matplotlib's PDF writer hides a full disk behind an error of its own.
        canvas.savefig(picture := BytesIO(), format=format, bbox_inches=Bbox(page.get_points() / _DPI))
        path.write_bytes(picture.getvalue())


def _legend(canvas: Any, stems: Sequence[Tint]) -> Any:
    from matplotlib.patches import Patch

    names, families = drawable([stem.name for stem in stems], _MAX_NAME_LENGTH)
    patches = [Patch(color=stem.colour, label="stem") for stem in stems]
    where = {"loc": "upper center", "bbox_to_anchor": (_LEFT + _WIDTH / 2, 0.015), "ncols": _LEGEND_COLUMNS}
    legend = canvas.legend(handles=patches, frameon=False, prop={"family": families, "size": 9}, **where)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)  # As a label, a name that begins with "_" would be left out.
    return legend


def drawable(texts: list[str], max_length: int) -> tuple[list[str], list[str]]:
    """Put each text on one line of bounded length, and find the installed font families that together draw them.

    Matplotlib's own font has no CJK and few emoji. A character that no font has is spelled as its code point, which
    unlike an empty box still tells names apart.
    """
    from matplotlib.font_manager import get_font

    lines = [unicodedata.normalize("NFC", " ".join(text.split())) for text in texts]
    characters, families = set("".join(lines)), []
    unprintable = {c for c in characters if unicodedata.category(c) in ("Cc", "Cs")}
    missing = characters - unprintable
    for family, path in _fonts():
        font = get_font(path)
        found = {character for character in missing if font.get_char_index(ord(character))}
        if found or family == _OWN_FAMILY:
            families.append(family)
        if not (missing := missing - found):
            break
    spelled = {ord(character): f"[U+{ord(character):04X}]" for character in missing | unprintable}
    return [_shortened(line.translate(spelled), max_length) for line in lines], families


def _shortened(text: str, max_length: int) -> str:
    """Cut a long text in the middle, since names often differ only at the end."""
    return text if len(text) <= max_length else f"{text[: max_length // 2]}…{text[-(max_length // 2) :]}"


def _fonts() -> Iterator[tuple[str, str]]:
    """Yield each family that has a regular face, with the file that Matplotlib would take for it."""
    from matplotlib.font_manager import FontProperties, findfont, fontManager

    regular = (font for font in fontManager.ttflist if (font.style, font.weight) == ("normal", 400))
    # Matplotlib keeps its list between runs. The Last Resort font has a box for every character.
    others = {font.name for font in regular if Path(font.fname).is_file() and "Last Resort" not in font.name}
    for family in (_OWN_FAMILY, *sorted(others - {_OWN_FAMILY})):
        yield family, findfont(FontProperties(family=[family]))
