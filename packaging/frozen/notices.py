"""Third-party notices for the frozen app, from what is installed in the environment that builds it."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata, resources
from pathlib import Path

_NOT_THIRD_PARTY_OR_NOT_SHIPPED = {"stem-workbench", "pip", "altgraph"}
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|copyright", re.IGNORECASE)
_CODE = {".py", ".pyc", ".pyi", ".so", ".pyd"}
_COMMON_LICENCES = Path("/usr/share/common-licenses")
_PREFACE = """\
Third-party notices for Stem Workbench

PyAV's wheel holds FFmpeg with codecs under the GNU GPL (x264 and x265), and they are in this folder. Whoever passes the
folder on must meet the GPL's terms, which include offering the corresponding source. The same holds for mutagen,
which writes the tags of exported files and is under the GNU GPL, version 2 or later, and for pylibrb with the Rubber
Band library, which change speed and pitch and are under the GNU GPL, version 2.

Qt and PySide6 are used under the GNU LGPL 3, and libsndfile and libsoxr under the LGPL 2.1. Each is in shared
libraries of its own here, which can be replaced.

QtAwesome brings these icon fonts, unchanged: Material Design Icons and Remix Icon under the Apache License 2.0, Font
Awesome and Elusive Icons under the SIL Open Font License 1.1 (https://openfontlicense.org), Phosphor under the MIT
licence, and Microsoft's Codicons under CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/).
"""


def notices(system_libraries: Iterable[Path]) -> str:
    """`system_libraries` are those that were copied from the building machine, not from a wheel."""
    installed = {found.name.lower(): found for found in metadata.distributions()}
    sections = [
        _section("Bundled data", (resources.files("workbench.resources") / "CREDITS.md").read_text("utf-8")),
        _python(),
        *(_distribution(installed[name]) for name in sorted(installed.keys() - _NOT_THIRD_PARTY_OR_NOT_SHIPPED)),
        *_system(sorted(system_libraries)),
        # Qt's and PyAV's wheels, and Debian's copyright files, name these licences without holding their text.
        *(_section(path.name, _read(path)) for path in sorted(_COMMON_LICENCES.glob("*-[0-9]*"))),
    ]
    return "\n".join([_PREFACE, *sections])


def _section(title: str, *parts: str) -> str:
    return "\n\n".join([f"{'=' * 100}\n{title}\n{'=' * 100}", *(part.strip() for part in parts if part)]) + "\n"


def _read(path: Path) -> str:
    return path.read_text("utf-8", errors="replace") if path.is_file() else ""


def _python() -> str:
    folders = (sysconfig.get_path("stdlib"), sys.base_prefix)
    texts = (_read(Path(folder) / "LICENSE.txt") for folder in folders)
    return _section(f"Python {sys.version.split()[0]}", next(filter(None, texts), "Python Software Foundation License"))


def _distribution(distribution: metadata.Distribution) -> str:
    fields = distribution.metadata
    keys = ("License-Expression", "License", "Home-page", "Project-URL")
    summary = [f"{key}: {value}" for key in keys for value in fields.get_all(key, [])]
    summary += [value for value in fields.get_all("Classifier", []) if value.startswith("License")]
    texts = (
        f"--- {file}\n{_read(Path(str(file.locate())))}"
        for file in distribution.files or ()
        if file.suffix not in _CODE and _LICENCE_FILE.search(str(file))
    )
    return _section(f"{distribution.name} {distribution.version}", "\n".join(summary), *texts)


def _system(libraries: list[Path]) -> list[str]:
    """Only on Debian's family are the licences found; elsewhere the libraries are just named."""
    if not libraries:
        return []
    names = [library.name for library in libraries]
    owners = ""
    if shutil.which("dpkg-query"):
        # By name, since dpkg knows a library under only one of /lib and /usr/lib.
        search = ["dpkg-query", "--search", *(f"*-linux-gnu*/{name}" for name in names)]
        owners = subprocess.run(search, capture_output=True, text=True, check=False).stdout
    packages = sorted(set(re.findall(r"^([a-z0-9.+-]+):", owners, re.MULTILINE)))
    return [
        _section("Libraries copied from the system", "\n".join(names)),
        *(_section(package, _read(Path("/usr/share/doc", package, "copyright"))) for package in packages),
    ]
