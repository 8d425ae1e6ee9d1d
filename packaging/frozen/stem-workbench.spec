"""Builds the self-contained app with PyInstaller; docs/install.md has the commands."""

import runpy
import shutil
import sys
from importlib import metadata, resources
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_entry_point, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

NAME = "stem-workbench"
HERE = Path(SPECPATH)
SVG = resources.files("workbench.resources") / "icons" / "app.svg"

# From the wheel's own list, since commands and libraries are imported by name, where PyInstaller cannot follow.
installed = [file for file in metadata.files(NAME) if file.parts[0] == "workbench" and file.suffix == ".py"]
modules = [".".join(file.with_suffix("").parts).removesuffix(".__init__") for file in installed]
if not modules:
    sys.exit("Build in an environment with a plain `pip install .`: PyInstaller cannot read an editable install.")

# Plug-ins that are installed beside the project come along, with the metadata by which the app finds them.
plugin_metadata, plugin_modules = collect_entry_point("stem_workbench.methods")

# PyInstaller makes the .ico or .icns from a PNG.
icon = str(Path(workpath) / "icon.png")
reader = QImageReader(str(SVG))
reader.setScaledSize(QSize(512, 512))
if not reader.read().save(icon):
    sys.exit(f"The icon could not be drawn: {reader.errorString()}")

analysis = Analysis(
    [str(HERE / "entry.py")],
    hiddenimports=[*modules, *plugin_modules],
    datas=[
        *collect_data_files("workbench.resources"),
        (str(resources.files("workbench") / "docs"), "workbench/docs"),
        *copy_metadata(NAME),
        *collect_data_files("cmap"),
        *collect_data_files("qtawesome"),
        *collect_data_files("pyroomacoustics", includes=["**/*.json"]),
        *plugin_metadata,
    ],
    excludes=["readline", "tkinter", "PySide6.QtNetwork", "demucs", "torch", "safetensors"],
    hooksconfig={"matplotlib": {"backends": ["Agg", "PDF", "SVG"]}},
    # numba keeps compiled kernels only for functions that have a source file; cmap finds its maps by their folders.
    module_collection_mode={"workbench": "py", "librosa": "py", "cmap": "py"},
)
# This hook would rebuild matplotlib's font cache at every start, in a folder that a killed audio process leaves behind.
scripts = [script for script in analysis.scripts if script[0] != "pyi_rth_mplconfig"]
# ALSA must be the user's own, or it would not find their configuration and their sound server's plug-in.
binaries = [binary for binary in analysis.binaries if not Path(binary[0]).name.startswith("libasound.so")]

executable = EXE(
    PYZ(analysis.pure),
    scripts,
    exclude_binaries=True,
    name=NAME,
    icon=None if sys.platform == "linux" else icon,
    # Windows prints a command's output only from a console program; a console of its own is hidden at once.
    console=sys.platform != "darwin",
    hide_console="hide-early" if sys.platform == "win32" else None,
    upx=False,
)
folder = COLLECT(executable, binaries, analysis.datas, name=NAME, upx=False)

sources = [Path(source) for _, source, kind in binaries if kind == "BINARY"]
system_libraries = [source for source in sources if not source.is_relative_to(sys.prefix)]
notices = Path(DISTPATH) / NAME / "THIRD-PARTY-NOTICES.txt"
notices.write_text(runpy.run_path(str(HERE / "notices.py"))["notices"](system_libraries), "utf-8")

if sys.platform == "linux":
    shutil.copyfile(HERE / f"{NAME}.desktop", notices.with_name(f"{NAME}.desktop"))
    shutil.copyfile(SVG, notices.with_name(f"{NAME}.svg"))
elif sys.platform == "darwin":
    BUNDLE(
        folder,
        [(notices.name, str(notices), "DATA")],
        name="Stem Workbench.app",
        icon=icon,
        version=metadata.version(NAME),
    )
