"""Collects what is wrong with a file as it is decoded, and words the notice about it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from workbench.core.messages import clock, shown


class Jump(NamedTuple):
    """A place where the audio does not simply go on."""

    at_s: float
    seconds: float
    is_exact: bool = True


@dataclass
class Faults:
    damage: list[Jump] = field(default_factory=list)
    gaps: list[Jump] = field(default_factory=list)
    """Where the timestamps skip ahead with no sign of damage, as when a recorder has dropped frames."""
    overlaps: list[Jump] = field(default_factory=list)
    bad_samples: int = 0
    first_bad_sample_s: float = 0.0
    _others: list[str] = field(default_factory=list)

    def add_cut(self, read_s: float, promised_s: float | None) -> None:
        if promised_s is None:
            self._others.append(f"is cut short: it breaks off after {clock(read_s)}")
        else:
            self._others.append(f"is cut short: {clock(read_s)} of the promised {clock(promised_s)} could be read")

    def add_stale_header(self, read_s: float, stated_s: float) -> None:
        self._others.append(f"has an unfinished header, which states {clock(stated_s)}: all {clock(read_s)} is read")

    def add_narrowing(self, at_s: float, rate: int, channels: int) -> None:
        self._others.append(f"changes to {channels} channels and {rate} Hz at {clock(at_s)}, which are converted down")

    def notice(self, path: Path) -> str:
        """One sentence, or "" for a healthy file."""
        clauses = []
        if self.damage:
            clauses.append(f"is damaged {_where(self.damage)}: {_filling(self.damage)}")
        if self.gaps:
            clauses.append(f"has a gap in its timestamps {_where(self.gaps)}: {_filling(self.gaps)}")
        if self.overlaps:
            left_out = f"{_total_s(self.overlaps):.3f} s is left out to keep it in time with the picture"
            clauses.append(f"has audio that overlaps {_where(self.overlaps)}: {left_out}")
        if self.bad_samples:
            count = "a sample that is" if self.bad_samples == 1 else f"{self.bad_samples:,} samples that are"
            where = f"{'at' if self.bad_samples == 1 else 'first at'} {clock(self.first_bad_sample_s)}"
            clauses.append(f"has {count} NaN or infinite, {where}: zero is read there")
        clauses += self._others[:3]
        return f"{shown(path.name)} {', and '.join(clauses)}." if clauses else ""


def _total_s(jumps: list[Jump]) -> float:
    return sum(jump.seconds for jump in jumps)


def _where(jumps: list[Jump]) -> str:
    first = clock(jumps[0].at_s)
    return f"at {first}" if len(jumps) == 1 else f"in {len(jumps)} places, first at {first}"


def _filling(jumps: list[Jump]) -> str:
    if _total_s(jumps) < 0.001:
        return "audio may be missing there, and what follows shifted"
    doubt = "" if all(jump.is_exact for jump in jumps) else " (an estimate, so what follows may be shifted)"
    return f"{_total_s(jumps):.3f} s of silence stands in for what is missing{doubt}"
