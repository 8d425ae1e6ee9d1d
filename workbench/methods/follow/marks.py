"""The user's clicks: the parameter that holds them, and the note that each one means."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from workbench.core.arrays import Array
from workbench.core.parameters import Drawn
from workbench.methods.follow.candidates import FRAME_S, IMPOSSIBLE, PARTIAL_NUMBERS, Candidates
from workbench.methods.follow.passage import Passage
from workbench.methods.masking import probability

Mark = tuple[float, float]
"""Seconds and hertz."""
MAX_MARKS = 500
_LARGEST_COORDINATE = 1e6

# How far a click is usually off, and how far it may be.
_SLIP_S, _MAX_SLIP_S = 0.04, 0.15
_SLIP_OCTAVES, _MAX_SLIP_OCTAVES = 0.06, 0.25
# Low notes lie so close in most pictures that one pixel is more than that.
_SLIP_HZ = 8.0
# A note ends where its pitch or level has moved this far from the click's, or else after this long on each side.
_NOTE_OCTAVES, _NOTE_BELS, _NOTE_S = 0.1, 1.2, 2.0


@dataclass(frozen=True)
class Marks(Drawn):
    """A parameter whose value is a tuple of marks. It also accepts them as JSON text."""

    def parse(self, value: Any) -> tuple[Mark, ...]:
        points = np.array(json.loads(value) if isinstance(value, str) else value, float)
        if points.shape == (0,):
            return ()
        if points.shape[1:] != (2,) or len(points) > MAX_MARKS:
            raise ValueError
        if not ((points >= 0) & (points <= _LARGEST_COORDINATE)).all() or not points[:, 1].all():
            raise ValueError
        return tuple((seconds, hertz) for seconds, hertz in points.tolist())

    def domain(self) -> str:
        return f"up to {MAX_MARKS} pairs of seconds and hertz, such as [[1.5,440],[4,330]]"


class Note(NamedTuple):
    """A run of linked candidates. Each array has a row for each of its frames."""

    clicked_frame: int
    frames: Array
    candidates: Array
    descriptions: Array

    @property
    def distances_s(self) -> Array:
        return np.abs(self.frames - self.clicked_frame) * FRAME_S


def note_at(song: Candidates, mark: Mark, is_excluded: bool) -> Note | None:
    """Find the note of which a click most likely hit a partial, if there is any."""
    centre, reach = round(mark[0] / FRAME_S), round(_NOTE_S / FRAME_S)
    if centre >= len(song.pitch):
        return None
    passage = Passage(song, centre - reach, centre + reach + 1)
    scores = _click_scores(passage, mark, is_excluded)
    if scores.max() == -np.inf:
        return None
    frame, candidate = map(int, np.unravel_index(scores.argmax(), scores.shape))
    earlier, later = (_continuation(passage, frame, candidate, direction) for direction in (-1, 1))
    frames = np.arange(frame - len(earlier), frame + len(later) + 1)
    candidates = np.array([*earlier[::-1], candidate, *later])
    return Note(passage.start + frame, passage.start + frames, candidates, passage.descriptions[frames, candidates])


def _click_scores(passage: Passage, mark: Mark, is_excluded: bool) -> Array:
    """The log probability, up to a constant, that the click means each candidate."""
    own, (seconds, hertz) = passage.candidates, mark
    slips_s = np.abs(np.array(passage.frames) * FRAME_S - seconds)[:, None]
    slips = np.abs(own.pitch[..., None] + np.log2(PARTIAL_NUMBERS / hertz))
    # People click a fundamental, or else a partial that is bright in the picture.
    appeal = np.where(PARTIAL_NUMBERS == 1, 0, own.partials - 0.5 * np.log(PARTIAL_NUMBERS))
    (_, past), (_, future) = passage.along_notes(probability(own.log_odds)[..., None], 0.7)
    plausibility = np.log((past + future)[..., 0] / 2 + 1e-3) + own.share
    if is_excluded:
        # Such a click is aimed at the drawn line, which is wrong there, and so may be on an unlikely pitch.
        plausibility = plausibility / 4
    usual_slip = np.hypot(_SLIP_OCTAVES, np.log2(1 + _SLIP_HZ / hertz))
    by_partial = np.where(slips < _MAX_SLIP_OCTAVES, appeal - (slips / usual_slip) ** 2 / 2, -np.inf)
    scores = by_partial.max(axis=2) + plausibility - (slips_s / _SLIP_S) ** 2 / 2
    return np.where((slips_s <= _MAX_SLIP_S) & (own.log_odds > IMPOSSIBLE), scores, -np.inf)


def _continuation(passage: Passage, frame: int, candidate: int, direction: int) -> list[int]:
    """List the candidates that carry a note on, frame by frame, forwards (1) or backwards (−1)."""
    own, links = passage.candidates, passage.after if direction > 0 else passage.before
    pitch, level = own.pitch[frame, candidate], own.level[frame, candidate]
    found = []
    while (candidate := int(links[frame, candidate])) >= 0:
        frame += direction
        if abs(own.pitch[frame, candidate] - pitch) > _NOTE_OCTAVES or own.level[frame, candidate] < level - _NOTE_BELS:
            break
        found.append(candidate)
    return found
