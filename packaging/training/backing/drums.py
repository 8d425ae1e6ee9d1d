"""Drum parts, composed by program, played on recorded or synthetic kits, and miked and mixed like a real kit."""

import numpy as np
from numpy.random import Generator

from training import effects as fx
from training.backing import studio
from training.backing.material import Kit, Material
from training.backing.song import CLIP_LENGTH, Song, pattern
from training.effects import RATE, log_uniform, pick

# The start in seconds and the level in dB of each stroke.
Strokes = list[tuple[float, float]]

# The range of each role's loudness in dB.
_BALANCE = {
    "kick": (-5, 3),
    "snare": (-4, 3),
    "stick": (-12, -3),
    "clap": (-10, 0),
    "hat": (-22, -8),
    "open": (-19, -7),
    "ride": (-22, -9),
    "crash": (-18, -6),
    "tom": (-5, 2),
    "shaker": (-23, -10),
    "hand": (-17, -5),
}


def _synthetic_hit(rng: Generator, role: str) -> np.ndarray:
    """Make a falling sine for the head and a noise burst for the wires or the metal, as a drum machine does."""
    length = RATE
    pitch_hz = log_uniform(rng, *{"kick": (42, 75), "tom": (70, 200)}.get(role, (150, 280)))
    sweep = pitch_hz * (1 + log_uniform(rng, 0.5, 6) * fx.decay(length, log_uniform(rng, 0.005, 0.035)))
    head = np.sin(np.cumsum(sweep) * (2 * np.pi / RATE)) * fx.decay(length, log_uniform(rng, 0.03, 0.16))
    burst = fx.noise(rng, length)
    if role in ("kick", "tom", "hand"):
        click = fx.filtered(burst, "lowpass", log_uniform(rng, 300, 8000)) * fx.decay(length, 0.005) * rng.random()
        return np.tanh((head + click) * log_uniform(rng, 0.5, 4))
    if role in ("snare", "stick", "clap"):
        wires = fx.filtered(burst, "bandpass", (log_uniform(rng, 300, 1500), log_uniform(rng, 4000, 15_000)), 1)
        wires *= fx.decay(length, log_uniform(rng, 0.025, 0.11))
        if role == "clap":
            return np.concatenate([wires[:350] * fx.decay(350, 0.004)] * 3 + [wires])
        return head * fx.decay(length, 0.05) * rng.random() + wires
    ring_s = log_uniform(rng, 0.008, 0.04) if role in ("hat", "shaker") else log_uniform(rng, 0.06, 0.25)
    return fx.filtered(burst, "highpass", log_uniform(rng, 3000, 9000)) * fx.decay(length, ring_s)


def _score(rng: Generator, song: Song, is_machine: bool) -> list[tuple[str, Strokes]]:
    """Compose each instrument's strokes: a beat, with ghost notes, crashes and perhaps a fill."""
    looseness_s = 0 if is_machine else rng.uniform(0.001, 0.006)
    fill_end = 16 * int(rng.integers(1, len(song.steps) // 16 + 1))
    fill = range(fill_end - pick(rng, (0, 0, 0, 4, 4, 8, 12)), fill_end)

    def beat(bar: np.ndarray, level_db: float = 0, offbeat_db: float = 0) -> Strokes:
        return [
            (start_s, level_db + offbeat_db * (0, 1, 0.6, 1)[step % 4] + rng.normal(0, 0.3 if is_machine else 1.3))
            for step, start_s, _ in song.strokes(rng, bar, looseness_s)
            if step not in fill
        ]

    snare = beat(pattern(rng, pick(rng, song.style.snares)), 0, -rng.uniform(0, 6))
    backbeat = pick(rng, ("snare", "clap", "stick"), (10, 6 if is_machine else 0.2, 1))
    score = [("kick", beat(song.accents)), (backbeat, snare)]
    if rng.random() < (0.4 if is_machine else 0.06):
        score.append((pick(rng, ("clap", "snare", "shaker")), snare))
    if not is_machine and rng.random() < 0.3:
        snare += beat(pattern(rng, ".2.3.1.5"), -rng.uniform(12, 20))
    timekeeper = pick(rng, ("open", "ride", "crash"), (4, 4, 2)) if rng.random() < song.style.wash_chance else "hat"
    rhythm = "9..." if timekeeper == "crash" else pick(rng, song.style.cymbals)
    if rng.random() < 0.94:
        score.append((timekeeper, beat(pattern(rng, rhythm), 0, -rng.uniform(0, 8))))
    for role, chance, rhythms in (
        ("open", 0.25, ("..2...2...2...7.", "..9.")),
        ("shaker", 0.22, ("9898", "9.", "....9...")),
        ("hand", 0.12, ("4243", "9..7..7.")),
        ("tom", 0.1, ("9.", "6.43")),
    ):
        if rng.random() < chance:
            score.append((role, beat(pattern(rng, pick(rng, rhythms)), -2, -rng.uniform(0, 7))))
    if fill:
        for steps in np.array_split(np.array(fill), 3):
            strokes = [(song.seconds(step) + rng.normal(0, looseness_s), rng.normal(-2, 2)) for step in steps]
            if rng.random() < 0.35:
                snare += strokes
            else:
                score.append(("tom", strokes))
    crashes = [step for step in song.steps[::8] if rng.random() < 0.06 or (fill and step == fill_end)]
    return [*score, ("crash", [(song.seconds(step), rng.normal(1, 2)) for step in crashes])]


def _takes(rng: Generator, kits: list[Kit], kit: Kit, role: str, is_machine: bool) -> list[np.ndarray]:
    """Return the takes of one instrument from soft to loud, retuned, damped, equalised and equally loud."""
    while role not in kit or rng.random() < 0.25:
        kit = pick(rng, kits)
    is_synthetic = rng.random() < (0.3 if is_machine else 0.01)
    takes = [_synthetic_hit(rng, role)] if is_synthetic else pick(rng, kit[role])
    speed = 2 ** rng.normal(0, 0.2 if role == "tom" else 0.14)
    damping_s = log_uniform(rng, 0.06, 1) if rng.random() < 0.25 else 10
    seed, sounds = rng.integers(2**32), []
    for take in takes[-3:]:
        sound = fx.equalised(np.random.default_rng(seed), fx.sped_up(take, speed), 3.5, points=16)
        sounds.append(sound * fx.decay(len(sound), damping_s) / (np.linalg.norm(sound[:4500]) + 1e-6))
    return sounds


def _played(rng: Generator, takes: list[np.ndarray], strokes: Strokes, is_machine: bool) -> np.ndarray:
    track = np.zeros(CLIP_LENGTH, np.float32)
    for start_s, level_db in strokes:
        take = takes[int(np.clip(len(takes) - 0.7 + level_db / 4 + rng.normal(0, 0.5), 0, len(takes) - 1))]
        # No two strokes of a drummer are the same.
        sound = takes[-1] if is_machine else fx.sped_up(take, rng.normal(1, 0.004))
        fx.add_at(track, start_s, sound * np.float32(fx.from_db(level_db)))
    return track


def _looped(rng: Generator, loop: np.ndarray, song: Song) -> np.ndarray:
    """Repeat a recorded loop at the speed that fits it to a whole number of beats."""
    beats = loop.shape[1] / (4 * song.sixteenth_s * RATE)
    speed = beats / 2 ** round(np.log2(beats))
    return studio.bus_compressed(rng, np.stack([np.resize(fx.sped_up(side, speed), CLIP_LENGTH) for side in loop]))


def drums(rng: Generator, material: Material, song: Song) -> tuple[str, np.ndarray]:
    is_machine = rng.random() < song.style.machine_chance
    kits = material.machines if is_machine else material.acoustic_kits
    if is_machine and rng.random() < 0.08:
        return "loop", _looped(rng, pick(rng, material.drum_loops), song)
    kit, width = pick(rng, kits), rng.uniform(0.2, 0.9)
    close, send = np.zeros((2, CLIP_LENGTH), np.float32), np.zeros(CLIP_LENGTH, np.float32)
    for role, strokes in _score(rng, song, is_machine):
        if not strokes:
            continue
        track = _played(rng, _takes(rng, kits, kit, role, is_machine), strokes, is_machine)
        track *= fx.from_db(rng.uniform(*_BALANCE[role]))
        if role == "kick" and rng.random() < 0.6:
            # Engineers add weight to a kick drum.
            track += fx.filtered(track, "lowpass", rng.uniform(60, 110), 1) * rng.uniform(0.5, 2.5)
        pan = 0 if role in ("kick", "snare", "stick", "clap") else rng.uniform(-width, width)
        # The farther overhead microphone hears an instrument later.
        lag = 0 if is_machine else round(abs(pan) * 30)
        near, far = (0, 1) if pan < 0 else (1, 0)
        close[near] += track * np.float32(np.sqrt(1 + abs(pan)))
        close[far, lag:] += track[: CLIP_LENGTH - lag] * np.float32(np.sqrt(1 - abs(pan)))
        send += track * (rng.uniform(0, 0.5) if role == "kick" else 1)
    mix = fx.unit_level(close)
    if not is_machine and rng.random() < 0.3:
        # An unproduced kit is boxier, and its heads ring in sympathy.
        mix = mix * rng.uniform(0.3, 1) + fx.as_live_kit(rng, mix.mean(axis=0))
    if rng.random() < (0.55 if is_machine else 0.95):
        ambience = studio.room(rng, send, log_uniform(rng, 0.25, 1.6))
        if rng.random() < 0.4:
            ambience = fx.unit_level(studio.bus_compressed(rng, ambience))
        mix = fx.unit_level(mix) + ambience * fx.from_db(rng.uniform(-22, -9 if is_machine else -4))
    if rng.random() < 0.6:
        mix = studio.bus_compressed(rng, mix)
    if rng.random() < 0.4:
        mix = fx.distorted(rng, mix, log_uniform(rng, 0.12, 0.7))
    return "machine" if is_machine else "acoustic", mix
