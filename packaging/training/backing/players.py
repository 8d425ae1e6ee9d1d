"""The band's pitched players. Each composes a part for a song and returns its audio, in mono or stereo."""

import numpy as np
from numpy.random import Generator

from training import effects as fx
from training.backing import samplers, scores, studio
from training.backing.material import Material
from training.backing.scores import Expression
from training.backing.song import Note, Song, pick_name
from training.backing.strings import Strings
from training.backing.synths import Synth, riser, sub_bass
from training.effects import RATE, log_uniform, pick

# General MIDI programs. Choirs and voices (52 to 54, 85 and 91), pads that fonts make from them (88, 94 and 100 to
# 102), tuned drums and sound effects are left out.
_BASS_PROGRAMS = {
    "fingered": (33, 33, 33, 35),
    "picked": (34,),
    "overdriven": (33, 34, 34, 36),
    "slapped": (36, 37),
    "upright": (32,),
    "synth": (38, 39, 87),
}
_CHORD_PROGRAMS = {
    "piano": (0, 0, 0, 1, 2, 3, 4, 4, 5, 7),
    "organ": (16, 17, 18, 16, 17, 18, 19, 20, 21),
    "strings": (44, 48, 48, 49, 49, 50, 51, 45),
    "brass": (61, 61, 62, 63, 56, 57, 60, 65, 66),
    "folk": (105, 105, 15, 21, 22, 23, 24, 25, 46),
    "pad": (50, 51, 89, 90, 92, 93, 95),
    "synth": (62, 80, 81, 84, 90),
    "any": (*range(24), 45, 46, 55, 68, 71, 73, 96, 98, 99, *range(104, 109), 114),
}
# Each with the key in the middle of its range.
_LEAD_PROGRAMS = {
    "wind": (
        *((22, 72), (22, 67), (56, 69), (56, 72), (57, 57), (59, 69), (60, 60), (64, 72), (65, 65), (65, 68), (66, 58)),
        *((66, 62), (67, 50), (68, 72), (69, 64), (71, 66), (73, 77), (75, 74), (77, 72), (78, 82), (21, 69), (18, 72)),
    ),
    "bowed": ((40, 74), (40, 69), (110, 72), (110, 67), (41, 64), (42, 55), (42, 60), (48, 72), (49, 69)),
    "struck": (
        (0, 74),
        (0, 67),
        (4, 70),
        (8, 80),
        (9, 84),
        (11, 70),
        (12, 68),
        (24, 62),
        (25, 64),
        (105, 64),
        (104, 62),
    ),
    "synth": ((80, 70), (81, 66), (82, 72), (84, 66), (86, 62), (62, 64)),
}
# The range of the frequency above which a pluck has little energy.
_BASS_ATTACKS_HZ = {
    "fingered": (200, 1200),
    "picked": (800, 3500),
    "overdriven": (600, 3500),
    "slapped": (2500, 6000),
    "upright": (130, 450),
}
_DRIVES = {"clean": (0.15, 0.8), "crunch": (1, 6), "distorted": (5, 60)}


def _from_font(
    rng: Generator,
    material: Material,
    programs: tuple[int, ...],
    notes: list[Note],
    expression: Expression | None = None,
) -> np.ndarray:
    """Play the notes in stereo, on a sound font or a FreePats patch."""
    program = pick(rng, programs)
    if program in material.patches and rng.random() < 0.22:
        return np.tile(samplers.play(rng, material.patches[program], notes, expression), (2, 1))
    # Other keys, bent back into tune, give other samples and another timbre.
    shift = int(rng.integers(-3, 4))
    shifted = [note._replace(key=note.key + shift) for note in notes]
    tuning = rng.normal(-shift, 0.04)
    return pick(rng, material.fonts).play(program, shifted, expression, tuning_semitones=tuning)


def _finish(rng: Generator, audio: np.ndarray, room_chance: float) -> np.ndarray:
    audio = np.atleast_2d(audio).astype(np.float32)
    if len(audio) == 2 and np.std(audio[0] - audio[1]) < 0.15 * audio.std():
        audio = audio[:1]
    seed = rng.integers(2**32)
    audio = np.stack([fx.equalised(np.random.default_rng(seed), channel, 3, points=14) for channel in audio])
    if rng.random() < 0.5:
        audio = studio.bus_compressed(rng, audio)
    if rng.random() < room_chance:
        ambience = studio.room(rng, audio.mean(axis=0), log_uniform(rng, 0.3, 2.5))[: len(audio)]
        audio = fx.unit_level(audio) + ambience * fx.from_db(rng.uniform(-18, -2))
    return audio


def bass(rng: Generator, material: Material, song: Song) -> tuple[str, np.ndarray]:
    kind, notes = pick_name(rng, song.style.basses), scores.bass_line(rng, song)
    slides = scores.expression(rng, notes, pick(rng, (0, 0.05, 0.2)), rng.uniform(0, 0.1))
    if kind == "sub":
        return kind, _finish(rng, sub_bass(rng, notes), 0)
    if rng.random() < (0.25 if kind == "synth" else 0.55):
        audio = _from_font(rng, material, _BASS_PROGRAMS[kind], notes, slides).mean(axis=0)
    elif kind == "synth" and rng.random() < 0.15:
        audio = samplers.play(rng, pick(rng, material.synth_basses), notes, slides)
    elif kind == "synth":
        audio = Synth.random(rng, (90, 1200)).play(rng, notes, slides)
    else:
        audio = Strings.bass(rng, log_uniform(rng, *_BASS_ATTACKS_HZ[kind])).play(rng, notes, slides)
        if kind == "upright":
            audio = fx.filtered(studio.wooden_body(rng, audio), "lowpass", 2500)
    if kind != "synth" and rng.random() < 0.6:
        audio = studio.with_handling_noise(rng, audio, notes, (50, _BASS_ATTACKS_HZ[kind][1] * 1.5))
    if kind == "overdriven" or rng.random() < 0.35:
        audio = studio.bass_amplifier(rng, audio, log_uniform(rng, *((2, 15) if kind == "overdriven" else (0.3, 2))))
    # Engineers make a bass deeper than its instrument is.
    audio = audio + fx.filtered(audio, "lowpass", log_uniform(rng, 90, 250), 1) * log_uniform(rng, 0.2, 5)
    if rng.random() < 0.25:
        audio = fx.filtered(audio, "lowpass", log_uniform(rng, 250, 2000))
    return kind, _finish(rng, fx.filtered(audio, "highpass", rng.uniform(25, 50)), 0.25 if kind == "upright" else 0.06)


def _guitar_take(
    rng: Generator, material: Material, kind: str, notes: list[Note], expression: Expression | None = None
) -> np.ndarray:
    is_electric = kind != "acoustic"
    if rng.random() < 0.5:
        audio = Strings.guitar(rng, is_electric).play(rng, notes, expression)
        audio = studio.with_handling_noise(rng, audio, notes, (150, 14_000))
        if not is_electric:
            return studio.wooden_body(rng, audio)
    elif not is_electric:
        audio = _from_font(rng, material, (25, 25, 25, 24), notes, expression).mean(axis=0)
        return studio.with_handling_noise(rng, audio, notes, (150, 14_000))
    elif kind == "distorted" and rng.random() < 0.3:
        audio = _from_font(rng, material, (29, 30), notes, expression).mean(axis=0)
        return studio.guitar_amplifier(rng, audio, log_uniform(rng, 1, 10), material.cabinets)
    else:
        ringing, muted = ([note for note in notes if note.muted == is_muted] for is_muted in (False, True))
        audio = fx.unit_level(_from_font(rng, material, (27, 27, 26, 25), ringing, expression).mean(axis=0))
        if muted:
            audio += fx.unit_level(_from_font(rng, material, (28,), muted).mean(axis=0)) * 0.5
    if rng.random() < (0.15 if expression else 0.05):
        audio = studio.wah(rng, audio, log_uniform(rng, 0.25, 1.2))
    return studio.guitar_amplifier(rng, audio, log_uniform(rng, *_DRIVES[kind]), material.cabinets)


def _rhythm_guitar(rng: Generator, material: Material, song: Song, kind: str) -> np.ndarray:
    if rng.random() < {"acoustic": 0.4, "distorted": 0.05}.get(kind, 0.2):
        takes = [samplers.strummed(rng, material.strums, song) for _ in range(pick(rng, (1, 1, 2)))]
        if kind != "acoustic":
            drive = log_uniform(rng, *_DRIVES[kind])
            takes = [studio.guitar_amplifier(rng, take, drive, material.cabinets) for take in takes]
        return np.stack([fx.unit_level(take) for take in takes])
    if rng.random() < {"distorted": 0.8, "crunch": 0.35}.get(kind, 0.04):
        notes = scores.riff(rng, song)
    elif kind != "distorted" and rng.random() < 0.3:
        notes = scores.arpeggio(rng, song)
    else:
        notes = scores.chords(rng, song, scores.GUITAR_VOICINGS, rng.uniform(0.002, 0.011))
    take = _guitar_take(rng, material, kind, notes)
    if rng.random() < (0.7 if kind == "distorted" else 0.25):
        double = _guitar_take(rng, material, kind, scores.played_again(rng, notes))
        return np.stack([fx.unit_level(take), fx.unit_level(double)])
    return studio.chorus(rng, take, log_uniform(rng, 0.3, 3)) if rng.random() < 0.15 else take


def _keyboard(rng: Generator, material: Material, song: Song, kind: str) -> np.ndarray:
    if rng.random() < {"pad": 1, "strings": 0.75, "organ": 0.6, "brass": 0.25}.get(kind, 0.1):
        notes = scores.held_chords(rng, song)
    elif kind != "brass" and rng.random() < 0.35:
        notes = scores.arpeggio(rng, song)
    else:
        notes = scores.chords(rng, song, scores.KEYBOARD_VOICINGS, 0)
    if kind == "piano" and rng.random() < 0.5:
        # The left hand plays in the bass's range, and is no bass for all that.
        notes += [
            note._replace(key=note.key + 12 * (note.key < 33), velocity=75) for note in scores.bass_line(rng, song)
        ]
    if kind in ("pad", "synth") and rng.random() < 0.75:
        synth = Synth.random(rng, (500, 9000), is_pad=kind == "pad")
        audio = np.stack([synth.play(rng, notes) for _ in range(pick(rng, (1, 2)))])
    else:
        audio = _from_font(rng, material, _CHORD_PROGRAMS[kind], notes)
    if kind == "organ" and rng.random() < 0.7:
        driven = fx.distorted(rng, audio.mean(axis=0), log_uniform(rng, 0.2, 1.5))
        audio = studio.chorus(rng, driven, pick(rng, (0.8, 6.5)))
    if kind in ("pad", "synth") and rng.random() < 0.15:
        audio = fx.unit_level(audio) + fx.unit_level(riser(rng)) * fx.from_db(rng.uniform(-16, 0))
    if rng.random() < 0.5 * song.style.machine_chance:
        # A compressor keyed by the kick drum makes the part pump.
        beats = np.arange(audio.shape[1]) / (4 * song.sixteenth_s * RATE) % 1
        audio = audio * np.interp(beats, (0, 0.05, rng.uniform(0.3, 0.8), 0.98, 1), (0.2, 0.1, 1, 1, 0.2))
    return audio


def accompaniment(rng: Generator, material: Material, song: Song) -> tuple[str, np.ndarray]:
    kind = pick_name(rng, song.style.accompaniments)
    player = _keyboard if kind in _CHORD_PROGRAMS else _rhythm_guitar
    audio = player(rng, material, song, kind)
    if kind != "distorted" and rng.random() < 0.15:
        audio = studio.echoed(rng, audio, song.sixteenth_s * pick(rng, (2, 3, 4)))
    return kind, _finish(rng, audio, 0.45)


def lead(rng: Generator, material: Material, song: Song) -> tuple[str, np.ndarray]:
    """Play a melody in a singer's range and with a singer's freedom, so that a melody alone does not mean a voice."""
    kind = pick_name(rng, song.style.leads)
    program, centre_key = pick(rng, _LEAD_PROGRAMS.get(kind, ((27, 62), (27, 69), (27, 75))))
    notes = scores.melody(rng, song, centre_key + int(rng.integers(-4, 5)))
    expression = scores.expression(rng, notes, rng.uniform(0.05, 0.6), log_uniform(rng, 0.08, 0.7))
    if kind == "guitar":
        audio = _guitar_take(rng, material, pick(rng, list(_DRIVES), (2, 3, 5)), notes, expression)
    elif kind == "synth" and rng.random() < 0.8:
        audio = Synth.random(rng, (900, 10_000)).play(rng, notes, expression)
    else:
        audio = _from_font(rng, material, (program,), notes, None if kind == "struck" else expression).mean(axis=0)
    if rng.random() < 0.35:
        audio = studio.echoed(rng, audio, song.sixteenth_s * pick(rng, (1, 2, 3, 4)))
    return kind, _finish(rng, audio, 0.6)
