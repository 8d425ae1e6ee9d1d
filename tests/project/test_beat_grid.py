import json
from dataclasses import asdict

import pytest

from workbench.core.errors import WorkbenchError
from workbench.project.beat_grid import BeatGrid, grid_from_json

SLOWING = BeatGrid((0.7, 1.2, 1.7, 2.3, 3.0), beats_per_bar=3, downbeat=1)


def times(grid, beats):
    return [grid.time_of(beat) for beat in beats]


def test_the_grid_follows_its_beats_and_goes_on_beyond_them():
    beats, expected = [-1, 0, 2.5, 4, 6], [0.2, 0.7, 2.0, 3.0, 4.4]
    assert times(SLOWING, beats) == pytest.approx(expected)
    assert [SLOWING.beat_at(seconds) for seconds in expected] == pytest.approx(beats)


def test_bars_count_from_the_first_downbeat_in_the_file():
    assert [SLOWING.bar_and_beat(s) for s in (0.3, 0.8, 1.2, 2.9, 3.0)] == [(0, 2), (0, 3), (1, 1), (1, 3), (2, 1)]
    assert SLOWING.with_downbeat(2.2).bar_and_beat(2.3) == (2, 1)
    assert SLOWING.with_beats_per_bar(4).bar_and_beat(3.0) == (1, 4)


@pytest.mark.parametrize("downbeat", [-3, 0, 1])
def test_half_and_double_keep_the_downbeat(downbeat):
    grid = BeatGrid((0.1, 0.6), downbeat=downbeat, shift_s=0.02)
    for changed, bpm in ((grid.halved(), 60), (grid.doubled(), 240)):
        assert changed.tempo_at(9) == pytest.approx(bpm)
        assert changed.time_of(changed.downbeat) == pytest.approx(grid.time_of(downbeat))
    with pytest.raises(WorkbenchError, match="400 bpm"):
        grid.doubled().doubled()


def test_a_typed_tempo_is_even_and_keeps_the_nearest_bar_line():
    grid = SLOWING.with_tempo(100, near_s=2.8)
    assert times(grid, [grid.downbeat, grid.downbeat + 100]) == pytest.approx([3.0, 63.0])


@pytest.mark.parametrize(
    "damage", [{"beats_s": [1]}, {"beats_s": [2, 1]}, {"beats_s": [0, "1"]}, {"beats_per_bar": 0}, {"shift_s": 9}]
)
def test_a_damaged_grid_is_refused_by_name(damage):
    stored = json.loads(json.dumps(asdict(SLOWING)))
    assert grid_from_json(stored) == SLOWING
    with pytest.raises(WorkbenchError, match=f"beat_grid.{next(iter(damage))}"):
        grid_from_json(stored | damage)
