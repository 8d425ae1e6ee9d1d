"""Finds the target's line among the candidates.

The marked notes are the first examples of the target. In each of two rounds, the line around the marks adds further
examples, a network judges every candidate by its likeness to them, and Viterbi's algorithm joins the best into a path.
The line is found piece by piece, when it is asked for, so a click is heard as soon in an hour as in a minute.
"""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.follow.candidates import IMPOSSIBLE, Candidates
from workbench.methods.follow.marks import Note
from workbench.methods.follow.passage import REST, Examples, Passage
from workbench.methods.follow.perceptron import Perceptron

_PIECE_FRAMES = 768
_OVERLAP_FRAMES = 128
_EXAMPLES = 48
_EXAMPLES_WITHIN_S = 0.25
_RELATED_OCTAVES = np.log2([1, 2, 3, 4, 5])
_SAME_PITCH_OCTAVES = 0.03
_DOUBTFUL = -2.0
_SURROUNDINGS = 4
_SURROUNDING_FRAMES = 192
# A click adds this to the log odds of its note. It fades, since the note may run on into another instrument's.
_CLICK_LOG_ODDS, _CLICK_FADE_S = 10.0, 0.5
# A missed note costs more than a doubtful one, which the filter turns down.
_BENEFIT_OF_DOUBT = 1.5


class Path(NamedTuple):
    """The line over some frames."""

    hertz: Array
    """NaN where the target rests."""
    margin: Array
    """By how much it beats the best other path."""
    log_odds: Array


class Line:
    """It needs at least one marked note."""

    def __init__(
        self,
        song: Candidates,
        marked: Sequence[Note],
        excluded: Sequence[Note],
        rounds: Sequence[Perceptron],
        bias: float = 0.0,
    ) -> None:
        self._song, self._marked, self._excluded, self._rounds, self._bias = song, marked, excluded, rounds, bias
        self._pieces: dict[int, Array] = {}
        self.examples: list[Examples] = []
        """Those for each round, and then those that the last round leads to."""
        wanted, unwanted = self._examples_of(marked), self._examples_of(excluded)
        centres = _thinned(np.sort([note.clicked_frame for note in marked]), _SURROUNDINGS)
        passages = [Passage(song, centre - _SURROUNDING_FRAMES, centre + _SURROUNDING_FRAMES) for centre in centres]
        judged = [passage.candidates.log_odds for passage in passages]
        # Before any round, only the marked notes are sure enough to tell what accompanies the target.
        trusted = [np.full_like(log_odds, _DOUBTFUL) for log_odds in judged]
        for network in (*rounds, None):
            found = np.concatenate([wanted, *map(self._examples_along_path, passages, judged)])
            others = np.concatenate([*map(self._examples_beside_path, passages, trusted)])
            self.examples.append(Examples(wanted, _thinned(found, _EXAMPLES), unwanted, _thinned(others, _EXAMPLES)))
            if network:
                features = map(Passage.features, passages, judged, repeat(self.examples[-1]))
                judged = trusted = [network(evidence)[0] for evidence in features]

    def path(self, frames: range) -> Path:
        """Any frames may be asked for. Beyond the ends of the song, the target rests."""
        values = np.full((len(Path._fields), len(frames)), np.nan, np.float32)
        start, stop = max(frames.start, 0), min(frames.stop, len(self._song.pitch))
        if start < stop:
            indices = range(start // _PIECE_FRAMES, (stop - 1) // _PIECE_FRAMES + 1)
            pieces = np.concatenate([self._piece(index) for index in indices], axis=1)
            offset = indices.start * _PIECE_FRAMES
            values[:, start - frames.start : stop - frames.start] = pieces[:, start - offset : stop - offset]
        return Path(*values)

    def log_odds(self, passage: Passage) -> Array:
        """Judge every candidate by its sound alone. The clicks have their say afterwards."""
        log_odds = passage.candidates.log_odds
        for network, examples in zip(self._rounds, self.examples, strict=False):
            log_odds = network(passage.features(log_odds, examples))[0]
        return log_odds

    def _piece(self, index: int) -> Array:
        if index not in self._pieces:
            start = index * _PIECE_FRAMES
            passage = Passage(self._song, start - _OVERLAP_FRAMES, start + _PIECE_FRAMES + _OVERLAP_FRAMES)
            log_odds = self._with_clicks(passage, self.log_odds(passage) + _BENEFIT_OF_DOUBT + self._bias)
            margins = passage.margins(log_odds)
            states = margins.argmax(axis=1)
            chosen = np.arange(len(states)), np.minimum(states, REST - 1)
            values = np.where(
                states == REST, np.nan, [2 ** passage.candidates.pitch[chosen], margins[chosen], log_odds[chosen]]
            )
            self._pieces[index] = values[:, start - passage.start :][:, :_PIECE_FRAMES]
        return self._pieces[index]

    def _with_clicks(self, passage: Passage, log_odds: Array) -> Array:
        """Favour the marked notes, and rule out the excluded ones."""
        log_odds = np.where(passage.candidates.log_odds > IMPOSSIBLE, np.clip(log_odds, -8, 8), IMPOSSIBLE)

        def within_passage(note: Note) -> tuple[tuple[Array, Array], Array]:
            inside = (note.frames >= passage.frames.start) & (note.frames < passage.frames.stop)
            return (note.frames[inside] - passage.start, note.candidates[inside]), note.distances_s[inside]

        for places, distances_s in map(within_passage, self._marked):
            log_odds[places] += _CLICK_LOG_ODDS * np.exp(-distances_s / _CLICK_FADE_S)
        for places, _ in map(within_passage, self._excluded):
            log_odds[places] = IMPOSSIBLE
        return log_odds

    def _examples_of(self, notes: Sequence[Note]) -> Array:
        none = self._marked[0].descriptions[:0]
        near_clicks = [note.descriptions[note.distances_s <= _EXAMPLES_WITHIN_S] for note in notes]
        return _thinned(np.concatenate([none, *near_clicks]), _EXAMPLES)

    def _sounding_path(self, passage: Passage, log_odds: Array) -> tuple[Array, Array]:
        """The frames in which the best path has a pitch, and its candidate in each."""
        states = passage.margins(self._with_clicks(passage, log_odds)).argmax(axis=1)
        frames = np.flatnonzero(states != REST)
        return frames, states[frames]

    def _examples_along_path(self, passage: Passage, log_odds: Array) -> Array:
        return passage.descriptions[self._sounding_path(passage, log_odds)]

    def _examples_beside_path(self, passage: Passage, log_odds: Array) -> Array:
        """Take each frame's likeliest other pitch. Those in a simple ratio to the path's merely share its partials."""
        own, (frames, chosen) = passage.candidates, self._sounding_path(passage, log_odds)
        intervals = np.abs(own.pitch[frames] - own.pitch[frames, chosen, None])
        is_related = (np.abs(intervals[..., None] - _RELATED_OCTAVES) < _SAME_PITCH_OCTAVES).any(axis=2)
        others = np.where(is_related, IMPOSSIBLE, own.log_odds[frames])
        return passage.descriptions[frames, others.argmax(axis=1)][others.max(axis=1) > IMPOSSIBLE]


def _thinned(rows: Array, most: int) -> Array:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]
