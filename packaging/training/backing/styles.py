"""What the players of each style tend to do.

A rhythm is a string with one character per sixteenth, which repeats. A digit is the chance of a stroke in ninths, and
a dot is no stroke.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    share: float
    tempo_bpm: tuple[float, float]
    swing_chance: float
    machine_chance: float
    kicks: tuple[str, ...]
    snares: tuple[str, ...]
    cymbals: tuple[str, ...]
    # How often time is kept on an open hi-hat, a ride or a crash, and not on the closed hi-hat.
    wash_chance: float
    bass_rhythms: tuple[str, ...]
    chord_rhythms: tuple[str, ...]
    basses: dict[str, float]
    accompaniments: dict[str, float]
    leads: dict[str, float]


_BACKBEAT = "....9..1.1..9..1"
_HALF_TIME = "........9.....1."
_EIGHTHS, _QUARTERS, _SIXTEENTHS, _OFFBEATS = "9.", "9...", "9888", "..9."
_ROCK_KICKS = ("9.2...3.9.5...2.", "9..2..6.7.4..1..", "9.......9.3.....", "9.6....59.6.....", _QUARTERS)
_STRUMS = ("9...9.8...8.9.8.", _EIGHTHS, "9.5.9.759.5.9.75", "9..8..8.4.8.8.5.", "9696")
_HELD = ("9.......", "9.....3.4.......", "9..5..7.2...3...")

STYLES = {
    "rock": Style(
        share=26, tempo_bpm=(85, 175), swing_chance=0.1, machine_chance=0.02,
        kicks=_ROCK_KICKS, snares=(_BACKBEAT, _BACKBEAT, _BACKBEAT, _HALF_TIME, _QUARTERS),
        cymbals=(_EIGHTHS, _EIGHTHS, _QUARTERS, "9595"), wash_chance=0.55,
        bass_rhythms=(_EIGHTHS, _EIGHTHS, "9.5.7.7.", "9..5..8.8.5.7.5."), chord_rhythms=(_EIGHTHS, *_STRUMS, *_HELD),
        basses={"fingered": 4, "picked": 4, "overdriven": 2, "synth": 0.3},
        accompaniments={"distorted": 6, "crunch": 4, "clean": 3, "acoustic": 2, "piano": 1, "organ": 1, "pad": 1},
        leads={"guitar": 7, "synth": 1, "wind": 1, "bowed": 1},
    ),
    "metal": Style(
        share=12, tempo_bpm=(95, 205), swing_chance=0.02, machine_chance=0.02,
        kicks=("9999", "9.99", "9636", _EIGHTHS, *_ROCK_KICKS[:2]),
        snares=(_BACKBEAT, _BACKBEAT, _HALF_TIME, _OFFBEATS),
        cymbals=(_EIGHTHS, _QUARTERS), wash_chance=0.85,
        bass_rhythms=(_EIGHTHS, "9.99", "9777"), chord_rhythms=(_EIGHTHS, "9.99", "9777", "9.5.", _HELD[2]),
        basses={"fingered": 2, "picked": 4, "overdriven": 5},
        accompaniments={"distorted": 12, "crunch": 1, "clean": 1, "pad": 1, "strings": 1},
        leads={"guitar": 9, "synth": 1, "bowed": 1},
    ),
    "pop": Style(
        share=17, tempo_bpm=(80, 135), swing_chance=0.12, machine_chance=0.3,
        kicks=_ROCK_KICKS, snares=(_BACKBEAT, _BACKBEAT, "...5..9."), cymbals=(_EIGHTHS, _SIXTEENTHS, "9.95"),
        wash_chance=0.25, bass_rhythms=(_EIGHTHS, "9..5..8.8.3.5.3.", *_HELD),
        chord_rhythms=(_QUARTERS, *_STRUMS, *_HELD),
        basses={"fingered": 5, "picked": 2, "synth": 3, "sub": 1},
        accompaniments={
            "crunch": 2, "clean": 3, "acoustic": 4, "piano": 4, "organ": 1, "pad": 2, "synth": 2, "strings": 2,
            "any": 1,
        },
        leads={"guitar": 3, "synth": 3, "wind": 2, "bowed": 2, "struck": 2},
    ),
    "ballad": Style(
        share=8, tempo_bpm=(58, 90), swing_chance=0.2, machine_chance=0.1,
        kicks=_ROCK_KICKS[:3], snares=(_BACKBEAT,), cymbals=(_EIGHTHS, _SIXTEENTHS), wash_chance=0.4,
        bass_rhythms=(*_HELD, "9.....7."), chord_rhythms=(_QUARTERS, *_STRUMS, *_HELD),
        basses={"fingered": 6, "upright": 2, "sub": 1},
        accompaniments={"clean": 3, "acoustic": 5, "piano": 5, "organ": 1, "pad": 2, "strings": 3, "any": 1},
        leads={"guitar": 3, "wind": 3, "bowed": 4, "struck": 2},
    ),
    "country": Style(
        share=9, tempo_bpm=(85, 190), swing_chance=0.45, machine_chance=0,
        kicks=("9.......", _QUARTERS, _ROCK_KICKS[2]), snares=(_BACKBEAT, _OFFBEATS, "7.7.9.7."),
        cymbals=(_EIGHTHS, _QUARTERS, "9...9.8."), wash_chance=0.35,
        bass_rhythms=("9.......", _QUARTERS, "9.....5."), chord_rhythms=("9...9.8.", "....9...", *_STRUMS),
        basses={"fingered": 4, "upright": 4, "picked": 1},
        accompaniments={"acoustic": 7, "clean": 4, "crunch": 1, "piano": 2, "folk": 3},
        leads={"guitar": 5, "bowed": 3, "wind": 2, "struck": 1},
    ),
    "funk": Style(
        share=8, tempo_bpm=(70, 130), swing_chance=0.35, machine_chance=0.08,
        kicks=("9.23..5..36..2..", "....9...", _QUARTERS), snares=(".2..9..4.4.29..3", _BACKBEAT, _HALF_TIME),
        cymbals=(_EIGHTHS, _SIXTEENTHS), wash_chance=0.2,
        bass_rhythms=("9.35.25.5.53.553", "9.77", _QUARTERS), chord_rhythms=(_OFFBEATS, "..96", "6454", "....9..3"),
        basses={"fingered": 6, "slapped": 3, "upright": 1, "synth": 1},
        accompaniments={"clean": 6, "piano": 3, "organ": 3, "brass": 3, "crunch": 1},
        leads={"wind": 6, "guitar": 3, "synth": 1, "struck": 1},
    ),
    "hip-hop": Style(
        share=9, tempo_bpm=(68, 104), swing_chance=0.35, machine_chance=0.75,
        kicks=("9.23..35.26..2.2",), snares=(_BACKBEAT,), cymbals=(_EIGHTHS, _SIXTEENTHS, "9.94"), wash_chance=0.05,
        bass_rhythms=("9..3..5...6..2..", *_HELD), chord_rhythms=(_EIGHTHS, "9..5..5.", *_HELD),
        basses={"sub": 6, "synth": 3, "fingered": 2, "upright": 1},
        accompaniments={"piano": 4, "pad": 3, "synth": 3, "strings": 3, "brass": 1, "clean": 1, "any": 3},
        leads={"synth": 4, "struck": 3, "wind": 2, "bowed": 1},
    ),
    "electronic": Style(
        share=11, tempo_bpm=(100, 172), swing_chance=0.08, machine_chance=0.93,
        kicks=(_QUARTERS, _QUARTERS, "9.1...2...8..1.."), snares=(_BACKBEAT, _BACKBEAT, _HALF_TIME),
        cymbals=(_OFFBEATS, _SIXTEENTHS, "5595"), wash_chance=0.3,
        bass_rhythms=(_OFFBEATS, _EIGHTHS, ".888", "9..8..8.", *_HELD), chord_rhythms=("9..8..8.", "7575", *_HELD),
        basses={"synth": 8, "sub": 2, "fingered": 1},
        accompaniments={"synth": 7, "pad": 5, "piano": 1, "strings": 1, "any": 2, "distorted": 0.5},
        leads={"synth": 8, "struck": 2, "guitar": 1},
    ),
}  # fmt: skip
