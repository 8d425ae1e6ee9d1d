import os
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from workbench.core.errors import WorkbenchError
from workbench.io.folders import state_folder
from workbench.project.model import Project
from workbench.project.recovery import Recovery, find_abandoned
from workbench.project.storage import load_project, save_project

VERSION_1 = Path(__file__).resolve().with_name("version-1.stemproject")
WINDOW = """
import sys
from pathlib import Path
from workbench.project.recovery import Recovery
from workbench.project.storage import load_project

path = Path(sys.argv[1])
project, view = load_project(path)
recovery = Recovery()
recovery.write(project, {}, None)
recovery.write(project, {"window": sys.argv[2]}, path)
print("written", flush=True)
sys.stdin.read()
"""


@pytest.fixture
def start_window():
    windows = []

    def start(name):
        command = [sys.executable, "-c", WINDOW, VERSION_1, name]
        windows.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        assert windows[-1].stdout.readline() == "written\n"
        return windows[-1]

    yield start
    for window in windows:
        if window.returncode is None:
            kill(window)


def kill(window):
    window.kill()
    window.communicate()


def kept_files():
    return [path for path in state_folder().rglob("*") if path.is_file()]


def test_a_killed_window_is_offered_and_a_live_one_never(start_window):
    older, newer = start_window("older"), start_window("newer")
    assert find_abandoned() == []
    kill(older)
    found = find_abandoned()[-1]
    assert (found.project, found.view) == (load_project(VERSION_1)[0], {"window": "older"})
    assert found.project_path == VERSION_1
    assert abs(datetime.now().astimezone() - found.saved_at) < timedelta(minutes=30)
    os.utime(found.folder / "state.json", (1e9, 1e9))
    kill(newer)
    for name in ("newer", "older"):
        found = find_abandoned()[-1]
        assert found.view == {"window": name}
        found.discard()
    assert find_abandoned() == [] and not kept_files()


def test_a_damaged_state_is_passed_over_and_kept():
    state = state_folder() / "recovery" / "killed" / "state.json"
    save_project(state, Project(), {"view": {}, "project_path": ""})
    assert find_abandoned()[-1].folder == state.parent
    state.write_text("{")
    assert find_abandoned() == [] and state.exists()


def test_a_window_is_not_offered_its_own_state_and_leaves_nothing_behind():
    recovery = Recovery()
    recovery.discard()
    for _ in range(2):
        recovery.write(Project(), {}, None)
        assert kept_files() and find_abandoned() == []
        recovery.discard()
        assert not kept_files()


def test_a_folder_that_cannot_be_made_is_reported():
    (state_folder() / "recovery").touch()
    with pytest.raises(WorkbenchError, match=r"Cannot write .*recovery"):
        Recovery().write(Project(), {}, None)
    assert find_abandoned() == []
