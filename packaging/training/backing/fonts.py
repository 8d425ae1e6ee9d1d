"""Play notes on a sound font, through FluidSynth's library."""

import ctypes
import ctypes.util
from pathlib import Path

import numpy as np

from training.backing.scores import CONTROL_RATE, Expression
from training.backing.song import CLIP_LENGTH, Note
from training.effects import RATE

DRUM_BANK = 128
_BEND_RANGE_SEMITONES = 12
_EXPRESSION_CONTROLLER = 11


class SoundFont:
    def __init__(self, path: Path) -> None:
        self._library = library = ctypes.CDLL(ctypes.util.find_library("fluidsynth"))
        library.new_fluid_settings.restype = library.new_fluid_synth.restype = ctypes.c_void_p
        settings = ctypes.c_void_p(library.new_fluid_settings())
        for switch in (b"synth.reverb.active", b"synth.chorus.active", b"synth.lock-memory"):
            library.fluid_settings_setint(settings, switch, 0)
        library.fluid_settings_setnum(settings, b"synth.sample-rate", ctypes.c_double(RATE))
        self._handle = ctypes.c_void_p(library.new_fluid_synth(settings))
        self._font = self._call("sfload", bytes(path), 0)
        if self._font < 0:
            raise FileNotFoundError(path)
        self._call("pitch_wheel_sens", 0, _BEND_RANGE_SEMITONES)

    def _call(self, name: str, *arguments: object) -> int:
        return getattr(self._library, f"fluid_synth_{name}")(self._handle, *arguments)

    def play(
        self,
        program: int,
        notes: list[Note],
        expression: Expression | None = None,
        *,
        tuning_semitones: float = 0,
        bank: int = 0,
        length: int = CLIP_LENGTH,
    ) -> np.ndarray:
        """Return stereo audio of the notes, played by a General MIDI program."""
        self._call("all_sounds_off", 0)
        self._call("program_select", 0, self._font, bank, int(program))
        events: list[tuple[float, str, tuple[int, ...]]] = []
        for note in notes:
            events.append((note.start_s, "noteon", (int(note.key), int(np.clip(note.velocity, 1, 127)))))
            # The release comes just early, so that it does not cut off the next note on the same key.
            events.append((note.start_s + max(note.duration_s - 0.012, 0.01), "noteoff", (int(note.key),)))
        bends, gains = expression or (np.zeros(1), np.ones(1))
        wheel = (8192 + 8191 * np.clip((bends + tuning_semitones) / _BEND_RANGE_SEMITONES, -1, 1)).astype(int).tolist()
        for tick, (position, level) in enumerate(zip(wheel, (127 * np.sqrt(gains)).astype(int).tolist(), strict=True)):
            events.append((tick / CONTROL_RATE, "pitch_bend", (position,)))
            events.append((tick / CONTROL_RATE, "cc", (_EXPRESSION_CONTROLLER, level)))
        events.append((length / RATE, "all_notes_off", ()))
        audio, done = np.zeros((2, length), np.float32), 0
        left, right = (ctypes.c_void_p(channel.ctypes.data) for channel in audio)
        for seconds, name, values in sorted(events):
            until = min(round(seconds * RATE), length)
            if until > done:
                self._call("write_float", until - done, left, done, 1, right, done, 1)
                done = until
            self._call(name, 0, *values)
        return audio
