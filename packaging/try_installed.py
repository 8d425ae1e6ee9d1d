"""Tries the copy of Stem Workbench that this interpreter has installed. It needs no display or sound device."""

import os
import subprocess
import sys
import sysconfig
import tempfile
from importlib import import_module, resources
from pathlib import Path
from pkgutil import walk_packages


def import_every_module() -> None:
    for module in walk_packages(import_module("workbench").__path__, "workbench."):
        import_module(module.name)


def run_commands(folder: Path) -> None:
    program = Path(sysconfig.get_path("scripts")) / "stem-workbench"
    mixture = str(resources.files("workbench.resources") / "demo" / "mixture.flac")
    for arguments, result in (
        (["separate", mixture, "--recipe", "drums-bass-rest", "-o", "stems"], "stems/demo/drums.wav"),
        (["picture", mixture, "-o", "picture.png"], "picture.png"),
        (["spatialize", "stems/demo/drums.wav@30", "-o", "ears.wav"], "ears.wav"),
    ):
        subprocess.run([program, *arguments], check=True, cwd=folder)
        if not (folder / result).is_file():
            raise SystemExit(f"{arguments[0]} did not write {result}")


def open_the_demo() -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests" / "benchmarks"))
    import driving

    with driving.open_window() as window:
        driving.open_demo(window)
        if not driving.session(window).rendition.lanes:
            raise SystemExit("the window did not draw the demo's stems")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(STEM_WORKBENCH_STATE=folder, STEM_WORKBENCH_CACHE=folder, QT_QPA_PLATFORM="offscreen")
        import_every_module()
        run_commands(Path(folder))
        open_the_demo()
    print("The installed copy works.")


if __name__ == "__main__":
    main()
