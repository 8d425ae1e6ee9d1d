"""Lists and saves the user's recipes in the background."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from workbench.app.events import Event
from workbench.app.session import Notice, Session
from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.engine.jobs import Job, JobQueue
from workbench.project.file_versions import FileVersion, path_for_copy, version_of, was_changed
from workbench.project.recipes import Recipe, list_recipes, save_recipe, user_recipe_path


class UserRecipes:
    def __init__(self, session: Session, queue: JobQueue) -> None:
        self.listed: Event[[list[Recipe]]] = Event()
        self._session = session
        self._jobs = queue
        self._seen: dict[Path, FileVersion] = {}
        """Each recipe as this window first found it, or last wrote it. Only jobs use this, one at a time."""

    def refresh(self) -> None:
        def read(_: Progress) -> list[Recipe]:
            recipes = list_recipes()
            for recipe in recipes:
                self._note(recipe.path)
            return recipes

        self._jobs.add(Job(read, self.listed.emit))

    def save(
        self, title: str, description: str, done: Callable[[], object], taken: Callable[[], object] | None
    ) -> None:
        """If the user has a recipe of that title, `taken` is called instead. Without `taken`, it is replaced.

        Agreeing to replace covers only the version that this window has seen. A newer one stays, beside a copy.
        """
        project = self._session.project

        def write(_: Progress) -> Callable[[], object]:
            path = user_recipe_path(title)
            self._note(path)
            if taken and path.exists():
                return taken
            if path in self._seen and was_changed(path, self._seen[path]):
                copy = path_for_copy(path)
                save_recipe(copy, copy.stem, description, project)
                del self._seen[path]  # The user is about to be told, and may then replace it knowingly.
                return partial(tell_of_copy, copy.stem)
            save_recipe(path, title, description, project)
            self._seen[path] = version_of(path)
            return done

        def tell_of_copy(copy_title: str) -> None:
            text = (
                f"The recipe “{title}” was changed by another window or program, and is left as it is. "
                f"Yours is saved as “{copy_title}”."
            )
            self._session.noticed.emit(Notice(text))
            done()

        self._jobs.add(Job(write, lambda finish: finish(), essential=True))
        self.refresh()

    def _note(self, path: Path) -> None:
        if path not in self._seen:
            with suppress(WorkbenchError):
                self._seen[path] = version_of(path)
