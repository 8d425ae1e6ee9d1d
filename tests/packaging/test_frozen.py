import os
import runpy
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

from workbench.playback import device
from workbench.playback.link import Link, OutputChoice

FROZEN = Path(__file__).parents[2] / "packaging" / "frozen"


def test_the_frozen_app_answers_the_command_that_starts_the_audio_process(monkeypatch):
    commands, received = [], []

    def refuse(command, **_):
        commands.append(command)
        raise OSError

    monkeypatch.setattr(subprocess, "Popen", refuse)
    Link(44_100, OutputChoice("Speakers", 48_000), lambda: None).join()
    monkeypatch.setattr(sys, "argv", commands[0])
    monkeypatch.setattr(device, "main", lambda: received.extend(sys.argv[1:]))
    runpy.run_path(str(FROZEN / "entry.py"))["main"]()
    assert received == ["44100", "Speakers", "48000"]


@pytest.mark.parametrize("users_own", [{}, {"LD_LIBRARY_PATH": "/opt/lib"}])
def test_programs_that_the_frozen_app_starts_get_no_bundled_libraries(monkeypatch, users_own):
    variables = {"LD_LIBRARY_PATH": "/app/_internal", "QT_PLUGIN_PATH": "/app/_internal/plugins"}
    variables |= {f"{name}_ORIG": value for name, value in users_own.items()}
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", variables)
        patch.setattr(sys, "platform", "linux")
        patch.setattr(sys, "argv", ["stem-workbench"])
        patch.setattr("workbench.__main__.main", lambda: 0)
        runpy.run_path(str(FROZEN / "entry.py"))["main"]()
    assert variables == users_own | {"PYINSTALLER_RESET_ENVIRONMENT": "1"}


def test_the_notices_hold_licence_texts_and_name_system_libraries(monkeypatch):
    numba = metadata.distribution("numba")
    monkeypatch.setattr(metadata, "distributions", lambda: [numba])
    text = runpy.run_path(str(FROZEN / "notices.py"))["notices"]([Path("libexample.so.1")])
    for expected in (f"numba {numba.version}", "Anaconda, Inc.", "MIT Media Laboratory", "libexample.so.1"):
        assert expected in text
