"""Where the edge of a selection, a loop or a region comes to lie."""

from dataclasses import dataclass

from workbench.project.beat_grid import BeatGrid


@dataclass(frozen=True)
class Snap:
    """Without a grid, every sample stays where it is."""

    grid: BeatGrid | None = None
    beats: float = 1
    """From one line to the next."""
    rate: int = 1

    def nearest(self, sample: int) -> int:
        return round(self.grid.nearest(sample / self.rate, self.beats) * self.rate) if self.grid else sample

    def stepped(self, sample: int, step: int) -> int:
        """Go by a step, as an arrow key does, but at least to the next line."""
        target = self.nearest(sample + step)
        if self.grid and (target - sample) * step <= 0:
            beat = self.grid.beat_at(target / self.rate) + (self.beats if step > 0 else -self.beats)
            return self.nearest(round(self.grid.time_of(beat) * self.rate))
        return target
