"""What the launcher installs and runs, with venv, pip and apt replaced by a record of their commands."""

import ast
import os
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from launcher import commands, console, system_packages
from launcher.environment import Environment

LAUNCH = commands.CHECKOUT / "packaging" / "launch.py"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    checkout = tmp_path / "check out"
    (checkout / "tests").mkdir(parents=True)
    (checkout / "tests" / "test_one.py").touch()
    (checkout / "pyproject.toml").write_text("version = 1")
    environment = Environment(checkout)
    state = SimpleNamespace(environment=environment, installs=[], runs=[], missing=[], offers=[])
    state.pip_works = state.has_ensurepip = True

    def succeeds(command, quiet=False):
        if "import ensurepip" in command:
            return state.has_ensurepip
        if "venv" in command:
            environment.python.parent.mkdir(parents=True)
            environment.python.touch()
        if "install" in command:
            state.installs.append("dev" if command[-1].endswith("[dev]") else "app")
            return state.pip_works
        return environment.python.exists()

    def hand_over(_, module, arguments):
        state.runs.append([module, *arguments])
        return 0

    monkeypatch.setattr(console, "succeeds", succeeds)
    monkeypatch.setattr(commands, "hand_over", hand_over)
    monkeypatch.setattr(system_packages, "missing", lambda **_: state.missing)
    monkeypatch.setattr(system_packages, "install", state.offers.append)
    monkeypatch.chdir(checkout)
    state.launch = lambda *arguments: commands.main(list(arguments), checkout)
    return state


@pytest.mark.parametrize(
    ("arguments", "installed", "runs"),
    [
        ([], "app", [["workbench", "--demo"]]),
        (["separate", "test", "-o", "out"], "app", [["workbench", "separate", "test", "-o", "out"]]),
        (["test", "-q", "tests"], "dev", [["pytest", "-q", "tests"]]),
        (["setup"], "dev", []),
    ],
)
def test_arguments_choose_what_is_installed_and_run(machine, arguments, installed, runs):
    assert machine.launch(*arguments) == 0
    assert (machine.installs, machine.runs) == ([installed], runs)


def test_later_starts_install_only_what_is_new(machine):
    for arguments in ([], [], ["test"], ["test"], ["setup"], []):
        machine.launch(*arguments)
    assert machine.installs == ["app", "dev"]


def test_changed_pyproject_reinstalls(machine):
    machine.launch()
    Path("pyproject.toml").write_text("version = 2")
    machine.launch()
    assert machine.installs == ["app", "app"]


def test_moved_checkout_is_outdated(machine, tmp_path):
    machine.launch()
    os.chdir(tmp_path)
    assert not Environment(machine.environment.checkout.rename(tmp_path / "moved")).is_current(dev=False)


def test_unfinished_install_runs_nothing_and_is_repeated(machine, capsys):
    machine.launch()
    machine.pip_works = False
    assert machine.launch("test") == 1
    assert "pip could not install" in capsys.readouterr().err
    machine.pip_works = True
    machine.launch()
    assert machine.installs == ["app", "dev", "app"]
    assert [run[0] for run in machine.runs] == ["workbench", "workbench"]


def test_without_the_venv_package_it_stops_before_making_anything(machine, capsys):
    machine.has_ensurepip = False
    assert machine.launch() == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "venv package is missing" in line
    assert not machine.environment.folder.exists()


def test_declined_packages_are_named_but_offered_again_only_by_setup(machine, capsys):
    machine.missing = ["libegl1"]
    machine.launch()
    machine.launch()
    printed = capsys.readouterr()
    assert (len(machine.offers), printed.out) == (1, "")
    assert "libegl1" in printed.err
    machine.launch("setup")
    assert len(machine.offers) == 2


@pytest.mark.parametrize(
    ("arguments", "whole_suite"),
    [
        ([], True),
        (["-k", "check out"], True),
        (["--junitxml", "report.xml"], True),
        (["-x", "check out/tests/test_one.py::test_it"], False),
    ],
)
def test_tests_are_found_from_another_folder(machine, tmp_path, arguments, whole_suite):
    os.chdir(tmp_path)
    machine.launch("test", *arguments)
    suite = [str(machine.environment.checkout / "tests"), *commands.ON_ALL_CORES] if whole_suite else []
    assert machine.runs == [["pytest", *suite, *arguments]]


def test_program_gets_the_working_directory_and_sets_the_exit_status(tmp_path):
    checkout = tmp_path / "checkout"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", checkout / ".venv"], check=True)
    (tmp_path / "broken.json").write_text("{")
    (tmp_path / "json.py").write_text("print('the wrong module')")
    script = (
        "import sys, pathlib; from launcher.commands import *;"
        "sys.exit(hand_over(Environment(pathlib.Path(sys.argv[1])), 'json.tool', ['broken.json']))"
    )
    variables = os.environ | {"PYTHONPATH": str(LAUNCH.parent)}
    command = [sys.executable, "-P", "-c", script, checkout]
    result = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("Expecting property name")


def test_old_python_gets_a_message(monkeypatch):
    ast.parse(LAUNCH.read_text(), feature_version=(3, 4))
    with (
        pytest.raises(SystemExit, match=r"needs Python 3\.11 or later, but this is Python 3\.8"),
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "version_info", (3, 8, 10))
        runpy.run_path(str(LAUNCH))
