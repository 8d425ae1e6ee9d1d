"""A session without Qt. The test's thread takes the place of the window's, and receives results only when it asks."""

import queue
import time
from collections.abc import Callable
from pathlib import Path

import soundfile

from tests.support import RATE, noise
from workbench.app.documents import Documents
from workbench.app.session import Choice, Notice, Session
from workbench.project.model import Project
from workbench.project.steps import MIXTURE
from workbench.project.storage import load_project

_POLL_S = 0.001
_TIMEOUT_S = 60


def write_noise(path: Path, seed: int = 0, samples: int = RATE // 2, channels: int = 2) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, noise(channels, samples, seed).T, RATE, "PCM_24" if path.suffix == ".flac" else "FLOAT")
    return path


def gain_in(work: Project | Path) -> float:
    """What `Harness.set_gain` has set in a project, or in its file."""
    project = load_project(work)[0] if isinstance(work, Path) else work
    return project.fader(MIXTURE).gain_db


class Harness:
    def __init__(self) -> None:
        self._results: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self.session = Session(self._results.put)
        self.documents = Documents(self.session)
        self.notices: list[Notice] = []
        self.session.noticed.connect(self.notices.append)
        self.questions: list[Choice] = []
        self.session.asked.connect(self.questions.append)

    def settle(self, until: Callable[[], object] = lambda: False) -> None:
        """Deliver results until no background work is left, or `until` holds.

        Nothing is delivered before this call, so whatever a test does first happens "while the work is running".
        """
        deadline = time.monotonic() + _TIMEOUT_S
        # A job hands over its result before its pool turns idle, so this order of the checks misses none.
        while not until() and (self.session.busy or not self._results.empty()):
            assert time.monotonic() < deadline, "the background work did not end"
            try:
                deliver = self._results.get(timeout=_POLL_S)
            except queue.Empty:
                continue
            deliver()

    def open(self, *paths: Path) -> None:
        self.documents.open(paths)
        self.settle()

    def save(self, path: Path | None = None) -> None:
        """To this file, or else to the project's own."""
        self.documents.save(path or self.session.path, {})
        self.settle()

    def set_gain(self, gain_db: float) -> None:
        """A small edit that needs no background work. `gain_in` reads it back."""
        self.session.edit(self.session.project.changing_fader(MIXTURE, gain_db=gain_db))

    def watch_files(self) -> None:
        self.documents.watch_files()
        self.settle()

    def die(self) -> None:
        """Leave the recovery file behind unlocked, as the system does when a process is killed."""
        self.documents._recovery._lock.release()

    def restore_abandoned(self) -> None:
        self.documents.find_abandoned(self.documents.recover)
        self.settle()

    @property
    def told(self) -> str:
        """The text of all notices so far."""
        return " ".join(notice.text for notice in self.notices)

    def choose(self, title: str) -> None:
        """Press the button with this title on the newest notice that has one."""
        offers = [action for notice in self.notices for name, action in notice.actions if name == title]
        assert offers, f"no notice offers {title!r}; the notices say: {self.told}"
        offers[-1]()
        self.settle()

    def answer(self, words: str) -> None:
        """Pick the one option of the newest question that has these words in it."""
        (action,) = (action for title, action in self.questions[-1].options if words in title)
        action()
        self.settle()

    def close(self) -> None:
        self.session.close()
        self.documents.close()
