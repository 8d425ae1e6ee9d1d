"""An open listening test, kept in step with its file, which other windows and editors may change at any time."""

import threading
from collections.abc import Sequence
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_write
from workbench.evaluation.listening_tests.file_format import load_test, save_test
from workbench.evaluation.listening_tests.model import BlindTest, Rating
from workbench.io.folders import real
from workbench.project.file_versions import path_for_copy

_LOCK_WAIT_S = 5.0


class Record:
    """Only the ratings that are given here are ever added to the file. All else in it stays as it is found.

    Making one and `synchronise` touch the disk, and belong on one worker. The rest is quick, and safe on any thread.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        """It changes if ratings have to be saved apart, since the file has come to hold something else."""
        self._saved = load_test(path)
        self._unsaved: list[Rating] = []
        self._lock = threading.Lock()

    @property
    def test(self) -> BlindTest:
        with self._lock:
            return self._saved.with_ratings(self._unsaved)

    def add(self, rating: Rating) -> None:
        with self._lock:
            self._unsaved.append(rating)

    def synchronise(self) -> None:
        """Read what others have written, and save the new ratings. After a failure, the next call tries them again."""
        with self._lock:
            ratings = tuple(self._unsaved)
        if ratings:
            self._save(ratings)
        saved = self._read_if_same() or self._saved.with_ratings(ratings)
        with self._lock:
            self._saved = saved
            del self._unsaved[: len(ratings)]

    def _read_if_same(self) -> BlindTest | None:
        """What the file holds now, if that is still this test."""
        try:
            found = load_test(self.path)
        except WorkbenchError:
            return None
        return found if found.sounds_like(self._saved) else None

    def _save(self, ratings: Sequence[Rating]) -> None:
        from filelock import FileLock, Timeout  # The window opens sooner without it.

        target = real(self.path)
        try:
            with FileLock(target.with_name(f".{target.name}.lock"), timeout=_LOCK_WAIT_S):
                found = self._read_if_same()
                path = path_for_copy(self.path) if not found and self.path.is_file() else self.path
                save_test(path, (found or self._saved).with_ratings(ratings))
        except Timeout as error:
            raise cannot_write(self.path, "another window has locked it") from error
        except OSError as error:
            raise cannot_write(self.path, error) from error
        self.path = path
