"""The Linux libraries and programs that no wheel provides.

They are detected by their files, not by asking the package manager, which is quick and works on every distribution.
"""

import ctypes
import importlib.util
import os
import shutil
import sys
from pathlib import Path

from launcher import console

# Debian package: a library that it installs. The first is for playback, the others for Qt.
LIBRARIES = {
    "libportaudio2": "libportaudio.so.2",
    "libdbus-1-3": "libdbus-1.so.3",
    "libegl1": "libEGL.so.1",
    "libfontconfig1": "libfontconfig.so.1",
    "libgl1": "libGL.so.1",
    "libglib2.0-0": "libglib-2.0.so.0",
    "libxkbcommon0": "libxkbcommon.so.0",
    "libx11-xcb1": "libX11-xcb.so.1",
    "libxcb-cursor0": "libxcb-cursor.so.0",
    "libxcb-icccm4": "libxcb-icccm.so.4",
    "libxcb-keysyms1": "libxcb-keysyms.so.1",
    "libxcb-shape0": "libxcb-shape.so.0",
    "libxkbcommon-x11-0": "libxkbcommon-x11.so.0",
    "libwayland-cursor0": "libwayland-cursor.so.0",
    "libwayland-egl1": "libwayland-egl.so.1",
}
FONT_PACKAGE = "fonts-dejavu-core"
FONT_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts")


def library_loads(name: str) -> bool:
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True


def has_font() -> bool:
    return any(any(Path(folder).expanduser().rglob("*.[ot]t[fc]")) for folder in FONT_FOLDERS)


def has_alsa_pulse_plugin() -> bool:
    return any(any(Path("/usr").glob(f"{lib}/alsa-lib/libasound_module_pcm_pulse.so")) for lib in ("lib*", "lib/*"))


# Debian package: whether it is there. The tests record playback from a private sound server.
SOUND_SERVER = {
    "pulseaudio": lambda: shutil.which("pulseaudio") is not None,
    "pulseaudio-utils": lambda: shutil.which("pactl") is not None,
    "libasound2-plugins": has_alsa_pulse_plugin,
}


def missing(for_tests: bool, for_new_environment: bool) -> list[str]:
    """Return the Debian names of what this machine lacks."""
    if sys.platform != "linux":
        return []
    present = {package: library_loads(library) for package, library in LIBRARIES.items()}
    present[FONT_PACKAGE] = has_font()
    if for_new_environment:
        # Plain python3-venv serves only the distribution's default Python, which may not be the one running.
        present[f"python3.{sys.version_info.minor}-venv"] = importlib.util.find_spec("ensurepip") is not None
    if for_tests:
        present |= {package: is_present() for package, is_present in SOUND_SERVER.items()}
    return [package for package, found in present.items() if not found]


def explanation(packages: list[str]) -> str:
    only_for_tests = set(packages) <= set(SOUND_SERVER)
    loss = "the tests of playback are skipped" if only_for_tests else "the window or the sound may not work"
    return f"Without these system packages, {loss}: {' '.join(packages)}"


def remedy(packages: list[str]) -> str:
    if shutil.which("apt-get"):
        return f"To install them, run as root: apt-get install {' '.join(packages)}"
    return f"Install your distribution's equivalents of these Debian packages: {' '.join(packages)}"


def advise(packages: list[str]) -> None:
    console.say(f"{explanation(packages)}\n{remedy(packages)}")


def install(packages: list[str]) -> None:
    """Install with apt where that is possible and wanted. Otherwise say what to install: this is never fatal."""
    console.say(explanation(packages))
    if left_over := install_with_apt(packages) if shutil.which("apt-get") else packages:
        console.say(remedy(left_over))


def install_with_apt(packages: list[str]) -> list[str]:
    """Return the packages that were not installed."""
    if console.can_ask() and not console.agrees("Install them with apt-get?"):
        return packages
    # With no terminal, sudo must fail instead of waiting for a password.
    sudo = [] if os.geteuid() == 0 else ["sudo"] if console.can_ask() else ["sudo", "--non-interactive"]
    if sudo and not console.succeeds([*sudo, "true"]):
        return packages
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q", "-o", "DPkg::Lock::Timeout=60"]
    # One unreachable repository fails the update, yet the others may hold all that we need.
    console.succeeds([*apt, "update"])
    # Without --no-remove, installing pulseaudio could uninstall a desktop's PipeWire set-up.
    apt_install = [*apt, "install", "--yes", "--no-install-recommends", "--no-remove"]
    if console.succeeds([*apt_install, *packages]):
        return []
    # apt installs all or nothing, and one conflict should not cost the rest.
    return [package for package in packages if not console.succeeds([*apt_install, package])]
