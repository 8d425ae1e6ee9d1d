import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# As in the app, and before NumPy loads: a BLAS pool spins against our own threads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from tests import loopback


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("STEM_WORKBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("STEM_WORKBENCH_STATE", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="session")
def corpus():
    if "STEM_WORKBENCH_CORPUS" not in os.environ:
        pytest.skip("STEM_WORKBENCH_CORPUS is not set")
    return Path(os.environ["STEM_WORKBENCH_CORPUS"])


@pytest.fixture
def sound_server():
    """The process id of a private sound server that players connect to."""
    if not loopback.available():
        pytest.skip("PulseAudio is not installed")
    with loopback.loopback() as process_id:
        yield process_id
