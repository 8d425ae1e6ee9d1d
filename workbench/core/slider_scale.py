"""How a number's range is laid out along its slider. Auto-tune searches along the same scale."""

import math

from workbench.core.parameters import Number


class SliderScale:
    """Position 0 is the number's minimum, and 1 its maximum or a lower `limit`, such as half the sample rate."""

    def __init__(self, number: Number, limit: float = math.inf) -> None:
        self._number = number
        high = min(number.maximum, limit)
        # A logarithmic scale that starts at zero jumps there from three decades below its end.
        self.low = high / 1000 if number.log and not number.minimum else number.minimum
        self.high = max(high, self.low)

    def value_at(self, position: float) -> float:
        if position <= 0 or position >= 1:
            return self._allowed(self.high if position > 0 else self._number.minimum)
        if self._number.log:
            return self.rounded(self.low * (self.high / self.low) ** position)
        return self.rounded(self.low + position * (self.high - self.low))

    def position_of(self, value: float) -> float:
        warp = math.log if self._number.log else float
        span = warp(self.high) - warp(self.low)
        return min(1.0, (warp(max(value, self.low)) - warp(self.low)) / (span or 1))

    def rounded(self, value: float) -> float:
        """The nearest value that one might have typed: a power of two, a whole number, or about three digits."""
        if self._number.snap_to_powers_of_two and value >= 1:
            value = 2 ** round(math.log2(value))
        elif not self._number.log:
            value = round(value, 2 - math.floor(math.log10(self.high - self.low or 1)))
        elif not self._number.integer:
            value = float(f"{value:.3g}")
        return self._allowed(value)

    def _allowed(self, value: float) -> float:
        value = min(max(value, self._number.minimum), self.high)
        return round(value) if self._number.integer else value
