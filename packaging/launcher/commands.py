"""From the launcher's arguments to what is installed and what is run."""

import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from launcher import console, system_packages
from launcher.environment import Environment, SetupError

CHECKOUT = Path(__file__).resolve().parents[2]
PYTEST_FILTERS = ("-k", "-m", "--deselect", "--ignore")
# pytest-xdist's options. With worksteal, neighbouring tests stay in one process and share their fixtures.
ON_ALL_CORES = ["--numprocesses=logical", "--maxprocesses=4", "--dist=worksteal"]


def main(arguments: list[str], checkout: Path = CHECKOUT) -> int:
    environment = Environment(checkout)
    try:
        match arguments:
            case ["setup"]:
                prepare(environment, dev=True)
                return 0
            case ["setup", *_]:
                raise SetupError("setup takes no arguments.")
            case ["test", *rest]:
                prepare(environment, dev=True)
                return hand_over(environment, "pytest", pytest_arguments(rest, checkout))
            case _:
                prepare(environment, dev=False)
                return hand_over(environment, "workbench", arguments or ["--demo"])
    except (SetupError, OSError) as error:
        console.say(f"launch.py: {error}")
        return 1
    except KeyboardInterrupt:
        return 130


def prepare(environment: Environment, dev: bool) -> None:
    outdated = not environment.is_current(dev)
    if packages := system_packages.missing(for_tests=dev, for_new_environment=outdated):
        if outdated or dev:
            system_packages.install(packages)
        else:
            # They were offered at the first start. Asking, or waiting for apt to fail, at every start would nag.
            system_packages.advise(packages)
    if outdated:
        environment.install(dev)


def pytest_arguments(arguments: list[str], checkout: Path) -> list[str]:
    """Unless the user chose tests, name the whole suite, which pytest finds by itself only from the checkout's root."""
    paths = [
        Path(argument.partition("::")[0]).resolve()
        for previous, argument in pairwise(["", *arguments])
        if previous not in PYTEST_FILTERS
    ]
    if any(path.is_relative_to(checkout) and os.path.lexists(path) for path in paths):
        return arguments
    return [str(checkout / "tests"), *ON_ALL_CORES, *arguments]


def hand_over(environment: Environment, module: str, arguments: list[str]) -> int:
    """Run a module in the user's working directory, so that relative paths keep their meaning."""
    # -P stops a folder there that happens to be called "workbench" from hiding the package.
    command = [str(environment.python), "-P", "-m", module, *arguments]
    search_path = os.pathsep.join([str(environment.python.parent), *os.get_exec_path()])
    variables = os.environ | {"PATH": search_path}
    # On Windows, exec would return to the prompt at once and lose the exit status.
    if sys.platform != "win32":
        os.execve(command[0], command, variables)
    return subprocess.call(command, env=variables)
