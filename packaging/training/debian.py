"""Fetch the data of Debian packages without installing them."""

import subprocess
import tempfile
from pathlib import Path


def unpacked(package: str, folder: Path) -> Path:
    """Download and unpack a package into a folder of its name, unless that exists, and return that folder."""
    root = folder / package
    if not root.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True)
            (archive,) = Path(scratch).glob("*.deb")
            subprocess.run(["dpkg", "--extract", archive, "root"], cwd=scratch, check=True)
            Path(scratch, "root").rename(root)
    return root
