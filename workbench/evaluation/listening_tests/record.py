"""An open listening test, kept in step with its file, which other windows and editors may change at any time."""

import threading
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_write
from workbench.evaluation.listening_tests.file_format import TEST_SUFFIX, load_test, save_test
from workbench.evaluation.listening_tests.model import BlindTest, Rating
from workbench.project.source_paths import real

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
        self._guard = threading.Lock()

    @property
    def test(self) -> BlindTest:
        with self._guard:
            return self._saved.with_ratings(self._unsaved)

    def add(self, rating: Rating) -> None:
        with self._guard:
            self._unsaved.append(rating)

    def synchronise(self) -> None:
        """Take in what others have written, and save what is new. After a failure, the next call makes up for it."""
        with self._guard:
            ratings = tuple(self._unsaved)
        if ratings:
            self._save(ratings)
        saved = self._found() or self._saved.with_ratings(ratings)
        with self._guard:
            self._saved = saved
            del self._unsaved[: len(ratings)]

    def _found(self) -> BlindTest | None:
        """What the file holds now, if that is still this test."""
        try:
            found = load_test(self.path)
        except WorkbenchError:
            return None
        return found if found.sounds_like(self._saved) else None

    def _save(self, ratings: Sequence[Rating]) -> None:
        target = real(self.path)
        try:
            with FileLock(target.with_name(f".{target.name}.lock"), timeout=_LOCK_WAIT_S):
                found = self._found()
                path = _free_path_beside(self.path) if not found and self.path.is_file() else self.path
                save_test(path, (found or self._saved).with_ratings(ratings))
        except Timeout as error:
            raise cannot_write(self.path, "another window has locked it") from error
        except OSError as error:
            raise cannot_write(self.path, error) from error
        self.path = path


def _free_path_beside(path: Path) -> Path:
    names = (path.with_name(f"{path.stem} ({number}){TEST_SUFFIX}") for number in count(2))
    return next(name for name in names if not name.exists())
