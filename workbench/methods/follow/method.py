"""Follows one voice or instrument through a song by its pitch and timbre, from a few clicks on its notes.

    candidates.py   once for the song    the likeliest pitches in every frame, and how each sounds
    marks.py        once for a click     the note that it means
    line.py         after every click    the path through the candidates that is most like the marked notes
    extraction.py   for any block        the sound along that path

Only the first is costly. It is the fit, and no setting changes it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Annotated

import numpy as np

from workbench.core.arrays import Audio, Progress
from workbench.core.errors import WorkbenchError
from workbench.core.messages import clock
from workbench.core.parameters import Number
from workbench.core.plots import Trace
from workbench.methods.contract import Block, Layout, Reader, Report, Separator
from workbench.methods.follow.candidates import FRAME_S, RATE, STFT, Candidates, Proposals, joined
from workbench.methods.follow.extraction import REACH_FRAMES, Extraction
from workbench.methods.follow.line import Line
from workbench.methods.follow.marks import MAX_MARKS, Mark, Marks, note_at
from workbench.methods.follow.perceptron import built_in

_FRAMES_PER_READ = 256
_KEPT_LINES = 8
_LOG_ODDS_AT_FULL_SENSITIVITY = 3.0
_LEAP_OCTAVES = 0.15


class Survey:
    """A song's candidates. It remembers the notes and the latest lines that were found among them."""

    def __init__(self, song: Candidates) -> None:
        self.song = song
        self.note_at = notes = lru_cache(4 * MAX_MARKS)(partial(note_at, song))

        @lru_cache(_KEPT_LINES)
        def line(marks: Sequence[Mark], excluded: Sequence[Mark], bias: float) -> Line | None:
            wanted = [note for mark in marks if (note := notes(mark, False))]
            unwanted = [note for mark in excluded if (note := notes(mark, True))]
            rounds = built_in("first_round"), built_in("second_round")
            return Line(song, wanted, unwanted, rounds, bias) if wanted else None

        self.line = line


@dataclass(frozen=True)
class Follow(Separator):
    name = "follow"
    title = "Follow a sound"
    summary = "Takes out one voice or instrument, which it follows through the song from a few clicks on its notes."
    by_hand = True

    marks: Annotated[
        tuple[Mark, ...],
        Marks("Marks", "Places on the target's notes, on the fundamental or an overtone.", stage="render"),
    ] = ()
    not_marks: Annotated[
        tuple[Mark, ...],
        Marks("Not this", "Places on notes that were taken for the target, but are not.", stage="render"),
    ] = ()
    sensitivity: Annotated[
        float,
        Number(
            "Sensitivity",
            "Higher also takes doubtful notes. Lower keeps the target's rests cleaner.",
            -1,
            1,
            ends=("cleaner rests", "more notes"),
            stage="render",
        ),
    ] = 0.0

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return ("target", "rest")

    def working_rate(self, layout: Layout) -> int:
        return RATE

    def context(self, layout: Layout) -> int:
        return STFT.length + REACH_FRAMES * STFT.hop

    def check(self, layout: Layout) -> None:
        duration_s = layout.length / layout.rate
        if self.marks and min(self.marks)[0] > duration_s:
            raise WorkbenchError(f"all marks lie after the end, at {duration_s:.1f} s; a mark is [seconds, hertz]")

    def fit(self, read: Reader, layout: Layout, progress: Progress) -> Survey:
        count, pieces = layout.length // STFT.hop + 1, []
        for first in range(0, count, _FRAMES_PER_READ):
            frames = range(first, min(first + _FRAMES_PER_READ, count))
            start, stop = STFT.samples_under(frames)
            spectrum = STFT.forward(read(start, stop).inputs[0], start, frames)
            pieces.append(Proposals(spectrum).best(built_in("pitches")))
            progress(frames.stop / count)
        return Survey(joined(pieces))

    def render(self, block: Block) -> list[Audio]:
        mixture, line = block.core(block.inputs[0]), self._line(block.fitted)
        if line is None:
            return [np.zeros_like(mixture), mixture]
        touching = STFT.frames_touching(block.start, block.stop)
        frames = range(touching.start - REACH_FRAMES, touching.stop + REACH_FRAMES)
        spectrum = STFT.forward(block.inputs[0], block.start - block.context, frames)
        extraction = Extraction(spectrum, line.path(frames), line.examples[-1].found)
        target = STFT.inverse(extraction.target(built_in("filter")), block.start, block.stop)
        return [target, mixture - target]

    def trace(self, block: Block) -> Trace:
        frames, line = range(-(-block.start // STFT.hop), -(-block.stop // STFT.hop)), self._line(block.fitted)
        hertz = np.full(len(frames), np.nan)
        if line:
            # A gap before each leap keeps the notes apart in the picture.
            ahead = line.path(range(frames.start, frames.stop + 1)).hertz
            hertz = np.where(np.abs(np.diff(np.log2(ahead))) > _LEAP_OCTAVES, np.nan, ahead[:-1])
        return Trace("Followed", np.array(frames) * FRAME_S, hertz, in_hertz=True)

    def report(self, layout: Layout, fitted: Survey) -> Report:
        if not self.marks:
            return Report(remarks=("The target is silent until a few of its notes are marked.",))
        missed = [mark for mark in self.marks if fitted.note_at(mark, False) is None]
        missed += [mark for mark in self.not_marks if fitted.note_at(mark, True) is None]
        places = ", ".join(f"{clock(seconds)} ({hertz:.0f} Hz)" for seconds, hertz in missed[:3])
        return Report(remarks=(f"No note was found at {places}. Mark a clearer one.",) if missed else ())

    def _line(self, survey: Survey) -> Line | None:
        return survey.line(self.marks, self.not_marks, self.sensitivity * _LOG_ODDS_AT_FULL_SENSITIVITY)
