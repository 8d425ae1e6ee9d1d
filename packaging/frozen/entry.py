"""Where the frozen app starts. It holds no separate interpreter, so it also runs its own helper processes."""

import ctypes.util
import os
import sys
from pathlib import Path

# What workbench.playback.link passes to sys.executable.
AUDIO_PROCESS = ["-P", "-m", "workbench.playback.device"]
# And what workbench.tasks.beats.finding does.
BEAT_TRACKER = ["-P", "-m", "workbench.tasks.beats.tracker"]


def prefer_bundled_portaudio() -> None:
    """On Linux sounddevice asks the system's index of libraries, which knows nothing of the bundled copy."""
    find_library = ctypes.util.find_library
    if bundled := next(Path(__file__).parent.glob("libportaudio.so*"), None):
        ctypes.util.find_library = lambda name: str(bundled) if name == "portaudio" else find_library(name)


def hide_bundle_from_children() -> None:
    """Show folder starts the system's file manager, which must not load our copies of GLib, GTK, Qt and libstdc++."""
    for name in ("LD_LIBRARY_PATH", "QT_PLUGIN_PATH"):
        os.environ.pop(name, None)
    if "LD_LIBRARY_PATH_ORIG" in os.environ:
        os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG")
    # The audio process does need them, and so has to set its paths up afresh.
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"


def main() -> int:
    if sys.argv[1 : 1 + len(AUDIO_PROCESS)] == AUDIO_PROCESS:
        del sys.argv[1 : 1 + len(AUDIO_PROCESS)]
        prefer_bundled_portaudio()
        from workbench.playback import device

        device.main()
        return 1
    if sys.argv[1 : 1 + len(BEAT_TRACKER)] == BEAT_TRACKER:
        del sys.argv[1 : 1 + len(BEAT_TRACKER)]
        from workbench.tasks.beats import tracker

        tracker.main()
        return 0
    if sys.platform == "linux":
        hide_bundle_from_children()
    from workbench.__main__ import main as run_app

    return run_app()


if __name__ == "__main__":
    sys.exit(main())
