"""The recordings and sound fonts that the stems are played on. The model card lists their terms."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import soundfile
import soxr

from training.backing.fonts import DRUM_BANK, SoundFont
from training.backing.samplers import Sample, Strum, read_patch
from training.backing.song import Note, hertz
from training.debian import unpacked
from training.effects import RATE, faded, unit_level

# For each role, its instruments; for each instrument, its mono takes from soft to loud.
Kit = dict[str, list[list[np.ndarray]]]

# The first pattern that fits an instrument's name gives its role.
_DRUM_ROLES = {
    "kick": r"kick|bass ?drum|^bd_|drum_bass|thump",
    "stick": r"stick|rim click|^rim",
    "snare": r"snare(?! roll)|^sn_|redo",
    "clap": r"clap|snap",
    "ride": r"^(?!crash).*ride",
    "open": r"h(at|h).*(op|free|swish)|open|ohh",
    "hat": r"hat|hh|cymbal_(closed|pedal)",
    "crash": r"crash|splash|cymbal|china",
    "tom": r"tom",
    "shaker": r"tambourine|shaker|maraca",
    "hand": r"conga|bongo|djembe|cajon|cowbell|clav|wood|tabla_[dkrt][hea]",
}
_GENERAL_MIDI_DRUMS = {
    "kick": (36,),
    "stick": (37,),
    "snare": (38, 40),
    "clap": (39,),
    "ride": (51,),
    "open": (46,),
    "hat": (42,),
    "crash": (49, 57),
    "tom": (41, 45, 47),
    "shaker": (54,),
}
# Each font's package, its acoustic kits and its drum machines.
_FONTS = {
    "FluidR3_GM": ("fluid-soundfont-gm", (0, 8, 16, 32, 40), (24, 25)),
    "MuseScore_General_Full": ("musescore-general-soundfont-lossless", (0, 16), ()),
    "TimGM6mb": ("timgm6mb-soundfont", (0,), (25,)),
}
_PITCH_CLASSES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
_HYDROGEN_MACHINES = ("TR808EmulationKit", "ElectricEmpireKit", "HardElectro1", "VariBreaks", "rumpf_kit_z01_h2")


@cache
def recording(path: Path, longest_s: float = 600) -> np.ndarray:
    """Return a file's audio as (channels, samples)."""
    frames = round(longest_s * soundfile.info(path).samplerate)
    audio, rate = soundfile.read(path, frames, dtype="float32", always_2d=True)
    return soxr.resample(audio, rate, RATE, "MQ").T


def _hit(path: Path) -> np.ndarray:
    # One channel of a stereo pair, because their sum would be comb-filtered.
    return faded(recording(path, 3)[0], 0.01)


class Material:
    def __init__(self, debian: Path) -> None:
        def share(package: str) -> Path:
            return unpacked(package, debian) / "usr/share"

        fonts = {name: SoundFont(share(package) / f"sounds/sf2/{name}.sf2") for name, (package, *_) in _FONTS.items()}
        self.fonts = [fonts[name] for name in ("FluidR3_GM", "MuseScore_General_Full") * 2 + ("TimGM6mb",)]
        patches = sorted(share("freepats").glob("midi/freepats/Tone_000/*.pat"))
        self.patches = {int(path.name[:3]): read_patch(path) for path in patches}
        self.strums = list(
            _strums(share("hydrogen-drumkits-effects") / "hydrogen/data/drumkits/belofilms_GuitarStrums")
        )
        cabinets = sorted(share("guitarix-common").glob("gx_head/sounds/amps/*.wav"))
        self.cabinets = [recording(path)[0, : RATE // 20] for path in cabinets]
        self.acoustic_kits = [_font_kit(fonts[name], kit) for name, (_, kits, _) in _FONTS.items() for kit in kits]
        self.machines = [_font_kit(fonts[name], kit) for name, (*_, kits) in _FONTS.items() for kit in kits]
        for package in ("hydrogen-data", "hydrogen-drumkits"):
            for path in sorted(share(package).glob("hydrogen/data/drumkits/*/drumkit.xml")):
                kits = self.machines if path.parent.name in _HYDROGEN_MACHINES else self.acoustic_kits
                # These count twice, because they have more takes and sound more natural than the fonts' kits.
                kits += [_hydrogen_kit(path)] * 2
        sonic_pi, lmms = share("sonic-pi-samples") / "sonic-pi/samples", share("lmms-common") / "lmms/samples"
        for path in sorted(share("avldrums.lv2-soundfont").glob("sounds/sf2/*.sf2")):
            self.acoustic_kits += [_font_kit(SoundFont(path), 0, bank=0)] * 2
        self.acoustic_kits += [_loose_kit(sonic_pi.glob("drum_*.flac"))]
        self.machines += [_loose_kit(sonic_pi.glob("[bes]*.flac")), _loose_kit(lmms.glob("drums/*.ogg"))] * 4
        loops = [
            sonic_pi / f"loop_{name}.flac" for name in ("breakbeat", "compus", "perc1", "perc2", "safari", "tabla")
        ]
        self.drum_loops = [recording(path) for path in loops + _readable(lmms.glob("beats/*.ogg"))]
        # These are named for their note, C. The "voxy" ones sound like voices.
        notes = [path for path in sorted(sonic_pi.glob("bass_*_c.flac")) if not re.search("voxy|drop", path.name)]
        self.synth_basses = [[Sample(_hit(path), RATE / float(hertz(36)))] for path in notes]


def _by_role(instruments: Iterable[tuple[str, list[Path]]]) -> Kit:
    """Sort named instruments into a kit. Names that fit no role are left out."""
    kit: Kit = {}
    for name, files in instruments:
        role = next((role for role, pattern in _DRUM_ROLES.items() if re.search(pattern, name.lower())), None)
        if role and files:
            kit.setdefault(role, []).append([_hit(file) for file in files])
    return kit


def _readable(files: Iterable[Path]) -> list[Path]:
    # Some of LMMS's files named .ogg hold something else.
    return [file for file in sorted(files) if file.read_bytes()[:4] in (b"OggS", b"fLaC")]


def _loose_kit(files: Iterable[Path]) -> Kit:
    return _by_role((file.stem, [file]) for file in _readable(files))


def _strums(folder: Path) -> Iterator[Strum]:
    for path in sorted(folder.glob("*.flac")):
        if name := re.match(r"([A-G])(sharp |flat )?(major|minor)_(UP)?", path.name):
            pitch_class = _PITCH_CLASSES[name[1]] + {"sharp ": 1, "flat ": -1, None: 0}[name[2]]
            audio = _hit(path)
            onset = max(int(np.argmax(np.abs(audio) > 0.1 * np.abs(audio).max())) - RATE // 100, 0)
            yield Strum(unit_level(audio[onset:]), pitch_class, name[3] == "minor", bool(name[4]))


def _hydrogen_kit(path: Path) -> Kit:
    def files(instrument: ElementTree.Element) -> list[Path]:
        named = [path.parent / entry.text for entry in instrument.findall(".//{*}filename") if entry.text]
        return [file for file in named[-5:] if file.is_file()]

    instruments = ElementTree.parse(path).findall(".//{*}instrument")
    return _by_role((entry.findtext("{*}name") or "", files(entry)) for entry in instruments)


def _font_kit(font: SoundFont, program: int, bank: int = DRUM_BANK) -> Kit:
    def take(key: int, velocity: int) -> np.ndarray:
        audio = font.play(program, [Note(0, 2, key, velocity)], bank=bank, length=round(2.5 * RATE))
        return faded(audio[np.argmax(audio.std(axis=1))], 0.5)

    return {
        role: [[take(key, velocity) for velocity in (60, 95, 122)] for key in keys]
        for role, keys in _GENERAL_MIDI_DRUMS.items()
    }
