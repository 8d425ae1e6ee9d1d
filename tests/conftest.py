import gc
import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# As in the app, and before NumPy loads: a BLAS pool spins against our own threads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# As in the app, Qt paints without threads of its own.
os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")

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
def desktop(qtbot, qapp):
    """Garbage is collected on this thread only, as in the app, and no widget may outlive the test.

    PySide would destroy what is left while the interpreter shuts down, in an order that varies from run to run.
    """
    gc.disable()
    yield
    qtbot.wait(1)
    gc.collect()
    gc.enable()
    assert qapp.topLevelWidgets() == []


@pytest.fixture
def sound_server():
    """The process id of a private sound server that players connect to."""
    if not loopback.available():
        pytest.skip("PulseAudio is not installed")
    with loopback.loopback() as process_id:
        yield process_id
