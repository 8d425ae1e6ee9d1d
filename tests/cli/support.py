from pathlib import Path

import soundfile

from tests.support import RATE


def write(path, audio, rate=RATE):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        soundfile.write(file, audio.T, rate, "FLOAT", format="WAV")
    return path
