"""Scores as a table, as JSON and as CSV."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any

from workbench.core.messages import shown
from workbench.evaluation.flags import Flag
from workbench.evaluation.meanings import plain_name
from workbench.evaluation.measures import METRICS, Variant, defined_median
from workbench.evaluation.score_text import is_clamped, score_text
from workbench.io.spreadsheet import csv_text
from workbench.tasks.score import Row

_NAME_COLUMNS = 3


def as_table(rows: Sequence[Row], many_songs: bool) -> str:
    """Make one block for each variant, which keeps the lines short and every figure under its variant's name."""
    shown_rows = [*rows, *_medians(rows)] if many_songs else rows
    blocks = []
    for variant, group in groupby(_keys(rows), METRICS.__getitem__):
        keys = list(group)
        heading = ["song", "stem", "reference", *(variant.labels[key] for key in keys)]
        lines = [heading, *(_cells(row, variant, keys) for row in shown_rows)]
        blocks.append("\n".join([variant.title, *_aligned(lines, first=0 if many_songs else 1)]))
    if notes := _notes(rows, many_songs):
        blocks.append("\n".join(["Notes", *map(shown, notes)]))
    return "\n\n".join(blocks)


def as_json(rows: Sequence[Row], many_songs: bool) -> str:
    if many_songs:
        songs = {song: _by_stem(list(group)) for song, group in groupby(rows, lambda row: row.song)}
        result = {"songs": songs, "median": _by_stem(_medians(rows)), "no_median": _without_median(rows)}
        return json.dumps(result, indent=2, allow_nan=False)
    return json.dumps(_by_stem(rows), indent=2, allow_nan=False)


def as_csv(rows: Sequence[Row], many_songs: bool) -> str:
    keys = _keys(rows)
    lines: list[list[object]] = [["song", "stem", "references", "kind", *keys, "clamped", "flags"]]
    for row in rows:
        names = [row.song, row.stem, " + ".join(row.references), row.kind]
        doubts = [" ".join(_clamped(row)), " ".join(flag.kind for flag in row.flags)]
        lines.append([*names, *(_defined(row, key) for key in keys), *doubts])
    return csv_text(lines).removesuffix("\n")


def _keys(rows: Sequence[Row]) -> list[str]:
    return [key for key in METRICS if any(key in row.scores for row in rows)]


def _defined(row: Row, key: str) -> float | None:
    value = row.scores.get(key, math.nan)
    return None if math.isnan(value) else value


def _clamped(row: Row) -> list[str]:
    return [key for key, value in row.scores.items() if is_clamped(value)]


def _cells(row: Row, variant: Variant, keys: Sequence[str]) -> list[str]:
    song = row.song
    if row.counts:
        counts = sorted({row.counts.get(key, 0) for key in keys} - {0}) or [0]
        song += f" of {counts[0]}" if len(counts) == 1 else f" of {counts[0]} to {counts[-1]}"
    names = (row.stem, " + ".join(row.references) or "-") if row.kind == "stem" else (f"  {row.kind}", "")
    figures = (score_text(row.scores.get(key, math.nan), variant.decimals) for key in keys)
    return [*map(shown, (song, *names)), *figures]


def _notes(rows: Sequence[Row], many_songs: bool) -> list[str]:
    notes = []
    for row in rows:
        where = f"{row.song}, {row.stem}" if many_songs else row.stem
        notes += [f"{where}: {flag.text}" for flag in row.flags]
    advice = "It has no median, since its references differ from song to song. --pair gives it the same in all."
    return notes + [f"{stem}: {advice}" for stem in _without_median(rows)]


def _without_median(rows: Sequence[Row]) -> list[str]:
    """Return the stems whose target differs from song to song. A median over different tasks would describe none."""
    targets: dict[str, set[frozenset[str]]] = {}
    for row in rows:
        if row.references:
            targets.setdefault(row.stem, set()).add(frozenset(map(plain_name, row.references)))
    return [stem for stem, different in targets.items() if len(different) > 1]


def _medians(rows: Sequence[Row]) -> list[Row]:
    """Take medians over the songs in which a stem is scored. A flag in any of them holds for the median too."""
    left_out = _without_median(rows)
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        if row.references and row.stem not in left_out:
            groups.setdefault((row.stem, row.kind), []).append(row)
    medians = []
    for (stem, kind), group in groups.items():
        scores = {key: defined_median(row.scores.get(key, math.nan) for row in group) for key in _keys(group)}
        counts = {key: sum(_defined(row, key) is not None for row in group) for key in scores}
        flags = tuple(Flag(flag.kind, f"{row.song}: {flag.text}") for row in group for flag in row.flags)
        medians.append(Row("median", stem, group[0].references, kind, scores, flags, counts))
    return medians


def _by_stem(rows: Sequence[Row]) -> dict[str, dict[str, Any]]:
    stems: dict[str, dict[str, Any]] = {}
    for row in rows:
        optional = {"count": row.counts, "clamped": _clamped(row), "flags": [asdict(flag) for flag in row.flags]}
        scores = {key: _defined(row, key) for key in row.scores}
        described = scores | {key: value for key, value in optional.items() if value}
        entries = {**described, "references": row.references} if row.kind == "stem" else {row.kind: described}
        stems.setdefault(row.stem, {}).update(entries)
    return stems


def _aligned(lines: Sequence[Sequence[str]], first: int) -> list[str]:
    """Align names to the left and figures to the right, leaving out the columns before `first`."""
    columns = []
    for number, cells in enumerate(zip(*lines, strict=True)):
        align = str.ljust if number < _NAME_COLUMNS else str.rjust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    return ["  ".join(cells) for cells in zip(*columns[first:], strict=True)]
