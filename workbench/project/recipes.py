"""Chains without audio: those that come with the app, the user's own, and the chain of any project."""

from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_read, cannot_write, shown
from workbench.core.names import safe_name
from workbench.io.folders import state_folder
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, producer
from workbench.project.storage import Document, is_project_file, read_document, write_document

_NO_STEPS = "a recipe needs a step that works on the mixture alone, and there is none"


@dataclass(frozen=True)
class Recipe:
    name: str
    title: str
    description: str
    chain: Project
    path: Path
    skipped_steps: int = 0
    """Those of a project that need more than the mixture."""

    @property
    def is_users(self) -> bool:
        return self.path.parent == _user_folder()


def list_recipes() -> list[Recipe]:
    """The bundled recipes, then the user's. A damaged one is left out; `find_recipe` tells what is wrong with it."""
    recipes = []
    for path in _recipe_files():
        with suppress(WorkbenchError):
            recipes.append(_read_recipe(path))
    return recipes


def find_recipe(name_or_file: str) -> Recipe:
    """By name or title, in any case, or from a recipe or project file."""
    given, wanted = Path(name_or_file), name_or_file.casefold()
    with suppress(OSError):
        if is_project_file(given) and given.exists():
            return _read_recipe(given)
    for path in _recipe_files():
        if path.stem.casefold() == wanted:
            return _read_recipe(path)
    recipes = list_recipes()
    for recipe in recipes:
        if recipe.title.casefold() == wanted:
            return recipe
    if is_project_file(given) or given.name != name_or_file:
        return _read_recipe(given)
    names = ", ".join(shown(recipe.name) for recipe in recipes)
    raise WorkbenchError(f"there is no recipe {name_or_file!r}; there are: {names}")


def user_recipe_path(title: str) -> Path:
    return _user_folder() / f"{safe_name(title)}.json"


def save_recipe(path: Path, title: str, description: str, project: Project) -> None:
    """Steps that need reference or imported stems are left out, since a recipe gets only a mixture."""
    chain = mixture_chain(project)
    if not chain.steps:
        raise cannot_write(path, _NO_STEPS)
    write_document(path, Document(chain, title=title, description=description))


def _user_folder() -> Path:
    return state_folder() / "recipes"


def _recipe_files() -> list[Path]:
    paths: list[Path] = []
    for folder in (Path(str(files("workbench.resources") / "recipes")), _user_folder()):
        with suppress(OSError):
            found = (path for path in folder.iterdir() if is_project_file(path) and not path.name.startswith("."))
            paths += sorted(found, key=lambda path: path.stem.casefold())
    return paths


def _read_recipe(path: Path) -> Recipe:
    document = read_document(path)
    chain = mixture_chain(document.project)
    if not chain.steps:
        raise cannot_read(path, _NO_STEPS)
    return Recipe(
        path.stem,
        document.title or path.stem,
        document.description,
        chain,
        path,
        len(document.project.steps) - len(chain.steps),
    )


def mixture_chain(project: Project) -> Project:
    """The steps that descend from the mixture alone, with their names, faders and branches."""
    kept: set[str] = set()
    for step in project.steps:
        if all(entry.address == MIXTURE or producer(entry.address) in kept for entry in (*step.inputs, *step.guides)):
            kept.add(step.id)
    return Project(
        steps=tuple(step for step in project.steps if step.id in kept),
        names={address: name for address, name in project.names.items() if producer(address) in kept},
        faders={address: fader for address, fader in project.faders.items() if producer(address) in kept},
        branches=tuple(branch for branch in project.branches if branch in kept),
    )
