"""Tries the copy of Stem Workbench that this interpreter has installed. It needs no display or sound device."""

import os
import subprocess
import sys
import sysconfig
import tempfile
from importlib import import_module, resources
from pathlib import Path
from pkgutil import walk_packages

PLUGIN = """
from workbench.plugin import Separator

class Halves(Separator):
    name = title = summary = "NAME"

    def stems(self, layout):
        return ("half", "rest")

    def render(self, block):
        return [block.core(block.inputs[0]) / 2] * 2
"""


def import_every_module() -> None:
    for module in walk_packages(import_module("workbench").__path__, "workbench."):
        import_module(module.name)


def write_plugins(folder: Path) -> None:
    """One is a plain file. The other is laid out as pip installs a package that has an entry point."""
    (folder / "own_file.py").write_text(PLUGIN.replace("NAME", "from-file"))
    (folder / "halves.py").write_text(PLUGIN.replace("NAME", "from-package"))
    metadata = folder / "halves-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: halves\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[stem_workbench.methods]\nhalves = halves\n")


def run_commands(folder: Path) -> None:
    program = Path(sysconfig.get_path("scripts")) / "stem-workbench"
    mixture = str(resources.files("workbench.resources") / "demo" / "mixture.flac")
    for arguments, result in (
        (["separate", mixture, "--recipe", "drums-bass-rest", "-o", "stems"], "stems/demo/drums.wav"),
        (["picture", mixture, "-o", "picture.png"], "picture.png"),
        (["spatialize", "stems/demo/drums.wav@30", "-o", "ears.wav"], "ears.wav"),
        (["separate", mixture, "--plugin", "own_file.py", "--method", "from-file", "-o", "a"], "a/demo/half.wav"),
        (["separate", mixture, "--method", "from-package", "-o", "b"], "b/demo/half.wav"),
    ):
        subprocess.run([program, *arguments], check=True, cwd=folder, env=os.environ | {"PYTHONPATH": str(folder)})
        if not (folder / result).is_file():
            raise SystemExit(f"{arguments[0]} did not write {result}")


def open_the_demo() -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests" / "benchmarks"))
    import driving

    with driving.open_window() as window:
        driving.open_demo(window)
        if not driving.session(window).rendition.lanes:
            raise SystemExit("the window did not draw the demo's stems")
        window.show_manual()
        picture = window.manual.page.path.parent / "images" / "tutorial-export.png"
        if "Tutorial" not in window.manual.page.toPlainText() or not picture.is_file():
            raise SystemExit("the manual or its pictures are missing")
        window.show_about()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(STEM_WORKBENCH_STATE=folder, STEM_WORKBENCH_CACHE=folder, QT_QPA_PLATFORM="offscreen")
        import_every_module()
        write_plugins(Path(folder))
        run_commands(Path(folder))
        open_the_demo()
    print("The installed copy works.")


if __name__ == "__main__":
    main()
