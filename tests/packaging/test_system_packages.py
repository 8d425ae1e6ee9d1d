"""When the launcher asks, uses sudo or only advises. No command is really run."""

import io
import os
import shutil
import sys
from types import SimpleNamespace

import pytest
from launcher import console, system_packages

PACKAGES = ["libegl1", "pulseaudio"]


@pytest.fixture
def linux(monkeypatch):
    state = SimpleNamespace(user_id=0, programs={"apt-get"}, typed=None, failing=None, commands=[])

    def succeeds(command):
        state.commands.append(command)
        return state.failing not in command

    def install(packages=PACKAGES):
        monkeypatch.setattr(sys, "stdin", io.StringIO(state.typed))
        system_packages.install(packages)

    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(os, "geteuid", lambda: state.user_id, raising=False)
    monkeypatch.setattr(shutil, "which", lambda name: name if name in state.programs else None)
    monkeypatch.setattr(console, "can_ask", lambda: state.typed is not None)
    monkeypatch.setattr(console, "succeeds", succeeds)
    state.install = install
    return state


@pytest.mark.parametrize(
    ("user_id", "typed", "start"),
    [
        (0, None, ["env"]),
        (0, "\n", ["env"]),
        (1000, "Y\n", ["sudo", "env"]),
        (1000, None, ["sudo", "--non-interactive", "env"]),
    ],
)
def test_installs_when_agreed_or_when_nobody_can_be_asked(linux, capsys, user_id, typed, start):
    linux.user_id, linux.typed = user_id, typed
    linux.install()
    command = linux.commands[-1]
    assert (command[: len(start)], command[-2:]) == (start, PACKAGES)
    assert "--no-remove" in command
    printed = capsys.readouterr().err
    assert ("[Y/n]" in printed) == (typed is not None)
    assert "run as root" not in printed


@pytest.mark.parametrize("typed", ["n\n", "what?\n", ""])
def test_refusal_runs_nothing_and_gives_the_command(linux, capsys, typed):
    linux.typed = typed
    linux.install()
    assert linux.commands == []
    assert "apt-get install libegl1 pulseaudio" in capsys.readouterr().err


def test_denied_sudo_is_tried_once(linux, capsys):
    linux.user_id, linux.failing = 1000, "sudo"
    linux.install()
    assert len(linux.commands) == 1
    assert "apt-get install libegl1 pulseaudio" in capsys.readouterr().err


def test_one_conflict_does_not_cost_the_other_packages(linux, capsys):
    linux.failing = "pulseaudio"
    linux.install()
    assert any(command[-1] == "libegl1" for command in linux.commands)
    assert capsys.readouterr().err.endswith("apt-get install pulseaudio\n")


def test_the_offer_says_when_only_tests_need_the_packages(linux, capsys):
    linux.typed = "n\n"
    linux.install(["pulseaudio"])
    printed = capsys.readouterr().err
    assert "tests of playback" in printed.partition("[Y/n]")[0]
    assert "window" not in printed


def test_other_distributions_get_advice(linux, capsys):
    linux.programs = set()
    linux.install()
    assert linux.commands == []
    assert "equivalents of these Debian packages: libegl1 pulseaudio" in capsys.readouterr().err


def test_only_what_is_absent_and_needed_is_missing(linux, monkeypatch):
    monkeypatch.setattr(system_packages, "library_loads", lambda name: name != "libEGL.so.1")
    monkeypatch.setattr(system_packages, "FONT_FOLDERS", ())
    monkeypatch.setitem(system_packages.SOUND_SERVER, "libasound2-plugins", lambda: True)
    monkeypatch.setitem(sys.modules, "ensurepip", None)
    linux.programs = {"pactl"}
    for_app = ["libegl1", "fonts-dejavu-core"]
    assert system_packages.missing(for_tests=False, for_new_environment=False) == for_app
    everything = [*for_app, f"python3.{sys.version_info.minor}-venv", "pulseaudio"]
    assert system_packages.missing(for_tests=True, for_new_environment=True) == everything


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_wheels_are_enough_elsewhere(monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    assert system_packages.missing(for_tests=True, for_new_environment=True) == []
