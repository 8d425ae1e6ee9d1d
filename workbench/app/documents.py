"""Opens, saves and recovers projects, all in the background."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from workbench.app.events import Event
from workbench.app.inputs import Inputs
from workbench.app.saving import Saving
from workbench.app.session import Choice, Notice, Session, Work
from workbench.app.user_recipes import UserRecipes
from workbench.core.arrays import Progress
from workbench.engine.jobs import Job
from workbench.engine.library import Library
from workbench.engine.threads import Priority
from workbench.project.file_versions import FileVersion, version_of
from workbench.project.model import Project
from workbench.project.other_songs import chain_for_other_songs
from workbench.project.recipes import Recipe, find_recipe
from workbench.project.recovery import Abandoned, Recovery, find_abandoned
from workbench.project.songs import song_name, songs_to_separate
from workbench.project.source_paths import with_moved_files
from workbench.project.stem_files import (
    audio_files,
    demo_sources,
    grouping,
    is_folder,
    microphone_sources,
    sources_for_opening,
)
from workbench.project.steps import MIXTURE, Role, Source
from workbench.project.storage import is_project_file, load_project
from workbench.tasks.source_checks import require_fit

_DEMO_RECIPE = "drums-bass-rest"
# Most songs decode within this, and then open at their true length straight away.
_DECODE_WAIT_S = 0.03

Action = Callable[[], object]


@dataclass(frozen=True, eq=False)
class Opening:
    project: Project
    view: Mapping[str, Any] = field(default_factory=dict)
    path: Path | None = None
    """The project's file."""
    file_version: FileVersion = field(default_factory=FileVersion)
    chosen_path: Path | None = None
    """The one file or folder that the user chose, for the list of recent ones."""
    left_out: Sequence[Path] = ()
    """Projects and recipes that were chosen along with the audio."""
    unsaved: bool = False
    """It differs from what is on disk."""
    recovered_from: Abandoned | None = None


Read = Callable[[], Opening | Action]
"""This runs on a worker. It gives the project to open, or else what to do instead on the session's thread."""


@dataclass(frozen=True)
class _Request:
    """A request to open something, with the state of the present project at that moment."""

    read: Read
    ask: bool
    work: Work
    file_version: FileVersion


class Documents:
    """Opening replaces the present project, and gives up the unsaved work that it has at the time of the call.

    With `ask`, the user is asked about that work instead, once the new project is known to open.
    """

    def __init__(self, session: Session) -> None:
        self.locate: Event[[Source, Callable[[Path], None]]] = Event()
        """Asks the user where a source has gone, and passes on the answer."""
        self.ask_to_save: Event[[Action]] = Event()
        """Asks the user about unsaved work, and goes on once it is saved or given up."""
        self.used: Event[[Path]] = Event()
        """A song or project was opened or saved."""
        self.recipe_opened: Event[[Recipe]] = Event()
        """The user has opened a recipe file, and a song is open to use it on."""
        self.many_songs: Event[[Sequence[Path]]] = Event()
        """The user wants all the songs in these files and folders to go through a chain."""
        self.keeps_chain = False
        """Whether a song that is opened gets the chain of the one before it."""
        self._session = session
        self._recovery = Recovery()
        self.opening = session.jobs.queue(Priority.INTERACTIVE, outlives_project=True)
        self.inputs = Inputs(session)
        self.checking = self.inputs.checking
        self.saver = Saving(session)
        self.saving = self.saver.jobs
        self._recipes = UserRecipes(session, self.saving)
        self.recipes_listed = self._recipes.listed
        self.saver.saved.connect(self._follow_save)
        self.saver.moved.connect(self.used.emit)

    def open(self, paths: Sequence[Path], ask: bool = False) -> None:
        """Open a song, a project, stems, or a recipe for the present song. If that fails, the present project stays."""
        self._open(partial(self._read, paths), ask)

    def open_microphones(self, paths: Sequence[Path], ask: bool = False) -> None:
        """Open recordings whose channels, side by side, make the mixture."""
        self._open(lambda: Opening(Project(microphone_sources(paths))), ask)

    def open_demo(self, ask: bool = False) -> None:
        self._open(lambda: Opening(Project(demo_sources()).with_recipe(find_recipe(_DEMO_RECIPE).chain)), ask)

    def recover(self, state: Abandoned, ask: bool = False) -> None:
        opening = Opening(state.project, state.view, state.project_path, state.file_version)
        self._open(lambda: replace(opening, unsaved=True, recovered_from=state), ask)

    def find_abandoned(self, found: Callable[[Abandoned], object]) -> None:
        def offer(states: Sequence[Abandoned]) -> None:
            for state in states:
                found(state)

        self.saving.add(Job(lambda _: find_abandoned(), offer))

    def discard(self, abandoned: Abandoned) -> None:
        self.saving.add(Job(lambda _: abandoned.discard()))

    def list_recipes(self) -> None:
        self._recipes.refresh()

    def save_recipe(self, title: str, description: str, done: Action, taken: Action | None) -> None:
        self._recipes.save(title, description, done, taken)

    def add_stems(self, paths: Sequence[Path], role: Role) -> None:
        self.inputs.add(paths, role)

    def watch_files(self) -> None:
        """Notice what has happened to the project's folder and audio. Call it every few seconds."""
        self.saver.follow_renamed_folder(then=self.inputs.watch)

    def save(self, path: Path, view: Mapping[str, Any], then: Action = lambda: None) -> None:
        self.saver.save(path, view, then)

    def keep_for_recovery(self, view: Mapping[str, Any]) -> None:
        """Put unsaved work where the next start finds it after a kill."""
        self.saving.replace([self._recovery_job(view, then=lambda: None)])

    def close(self) -> None:
        """Call this on a clean exit, after the session has closed."""
        self._recovery.discard()

    def _recovery_job(self, view: Mapping[str, Any], then: Action) -> Job:
        session = self._session
        write = partial(self._recovery.write, session.project, view, session.path, session.file_version)
        keep = write if session.has_unsaved_work else self._recovery.discard

        def work(_: Progress) -> None:
            keep()
            then()

        log = logging.getLogger("workbench").warning
        return Job(work, failed=lambda problem: log("No recovery file: %s", problem))

    def _follow_save(self, path: Path, view: Mapping[str, Any]) -> None:
        self.keep_for_recovery(view)  # This keeps the edits that were made during the save, and nothing otherwise.
        self.used.emit(path)

    def _read(self, paths: Sequence[Path]) -> Opening | Action:
        documents = [path for path in paths if is_project_file(path)]
        audio = [path for path in paths if path not in documents]
        if len(documents) == 1 and not audio:
            return self._read_project_file(documents[0].absolute())
        read_song = partial(_read_song, audio, left_out=documents)
        if documents and not audio:
            question: Choice | None = _which_song(documents, self._open_chosen)
        else:
            open_as_stems, queue = partial(self._open, read_song, ask=True), partial(self.many_songs.emit, audio)
            question = _song_question(audio, open_as_stems, self._open_chosen, queue)
        return partial(self._session.asked.emit, question) if question else read_song()

    def _open_chosen(self, path: Path) -> None:
        self.open([path], ask=True)

    def _read_project_file(self, path: Path) -> Opening | Action:
        version = version_of(path)  # Taken first, so that a change while it is read counts as a later one.
        project, view = load_project(path)
        if project.sources:
            return Opening(project, view, path, version, chosen_path=path)
        return partial(self._offer_recipe, find_recipe(str(path)))

    def _offer_recipe(self, recipe: Recipe) -> None:
        if self._session.rendition:
            self.recipe_opened.emit(recipe)
        else:
            text = f"“{recipe.title}” is a recipe, and holds no audio. Open a song first, and then use the recipe."
            retry = ("Use the recipe", partial(self._offer_recipe, recipe))
            self._session.noticed.emit(Notice(text, actions=(retry,), lasting=True))

    def _open(self, read: Read, ask: bool) -> None:
        request = _Request(read, ask, self._session.work, self._session.file_version)

        def load(_: Progress) -> Action:
            opening = read()
            if not isinstance(opening, Opening):
                return opening
            stored = opening.path or opening.recovered_from
            if stored and (lost := [source for source in opening.project.sources if not source.path.exists()]):
                return partial(self._report_lost, opening, lost[0])
            library = Library()
            try:
                require_fit(library, opening.project.sources)
                library.file(opening.project.sources[0]).wait(_DECODE_WAIT_S)
            except BaseException:
                library.close()
                raise
            return partial(self._replace_project, opening, library, request)

        # A save that is under way may write the very file that is to be read, and needs the present project's audio.
        job = Job(load, self.saver.when_done, grace_s=0)
        self.saver.when_done(lambda: self.opening.replace([job]))

    def _replace_project(self, opening: Opening, library: Library, request: _Request) -> None:
        session = self._session
        was_edited = not session.work.is_like(request.work)
        must_ask = session.has_unsaved_work and (request.ask or was_edited)
        was_saved = session.file_version != request.file_version
        if not (must_ask or was_saved):
            self._adopt(opening, library)
            return
        # It is read afresh after a save, which may have changed the very file that it came from.
        self.opening.add(Job(lambda _: library.close()))
        open_afresh = partial(self._open, request.read, ask=False)
        ask_and_open = partial(self.ask_to_save.emit, open_afresh)
        if not must_ask:
            open_afresh()
        elif was_edited:
            # A dialog would take the keys and clicks that were meant for the next edit.
            name = (opening.chosen_path or opening.project.sources[0].path).name
            text = f"You changed “{session.name}” while “{name}” was opening, so it has stayed open."
            session.noticed.emit(Notice(text, actions=(("Open it now…", ask_and_open),)))
        else:
            ask_and_open()

    def _adopt(self, opening: Opening, library: Library) -> None:
        session = self._session
        project, notice = self._with_kept_chain(opening)
        session.adopt(project, library, opening.view, opening.path, opening.file_version)
        if notice:
            session.noticed.emit(notice)
        if opening.unsaved:
            session.mark_unsaved()
        if opening.recovered_from:
            self.saving.add(self._recovery_job(opening.view, then=opening.recovered_from.discard))
        if opening.chosen_path:
            self.used.emit(opening.chosen_path)
        if not (opening.path or opening.recovered_from):
            self.inputs.offer_tracks(opening.project.sources)
        for path in opening.left_out:
            action = ("Open it", partial(self._open_chosen, path))
            session.noticed.emit(Notice(f"The audio was opened without “{path.name}”.", actions=(action,)))
        self.inputs.check(opening.project.sources)

    def _with_kept_chain(self, opening: Opening) -> tuple[Project, Notice | None]:
        """Give a newly opened song the present chain, if the user wants that. A project keeps its own."""
        is_bare_song = not (opening.path or opening.recovered_from or opening.project.steps)
        if not (self.keeps_chain and is_bare_song and self._session.project.steps):
            return opening.project, None
        chain = chain_for_other_songs(self._session.project)
        text = f"The chain of “{self._session.name}” was kept"
        if chain.left_behind:
            text += f", without what belongs to that song: {'; '.join(chain.left_behind)}"
        project = opening.project.with_recipe(chain.recipe) if chain.recipe.steps else opening.project
        return project, Notice(f"{text}.", fleeting=not chain.left_behind)

    def _report_lost(self, opening: Opening, lost: Source) -> None:
        def found(path: Path) -> None:
            self._open(lambda: replace(opening, project=_relocated(opening.project, lost, path), unsaved=True), True)

        action = ("Locate…", lambda: self.locate.emit(lost, found))
        text = f"The project's audio “{lost.path.name}” is no longer in {lost.path.parent}."
        self._session.noticed.emit(Notice(text, True, (action,)))


def _song_question(
    paths: Sequence[Path], open_as_stems: Action, open_one: Callable[[Path], object], queue: Action
) -> Choice | None:
    """Return what the user must answer before these can be opened, or None if they are one song."""
    if len(paths) == 1 and is_folder(paths[0]) and not audio_files(paths):
        songs = [song.path for song in songs_to_separate(paths[0], paths[0])]
        # A folder with a mixture opens with its true stems.
        songs = [song.parent if song.stem.lower() == MIXTURE else song for song in songs]
        kind = "separate songs"
    else:
        kind = grouping(paths)
        songs = audio_files(paths) if len(paths) == 1 else [path for path in paths if audio_files([path])]
    if kind == "one song":
        return None
    options = (("All of them in a queue, each through the same chain…", queue), *_song_options(songs, open_one))
    if kind == "separate songs":
        return Choice("A window holds one song. Do you want to separate them all, or to open one?", options)
    question = f"Are these {len(audio_files(paths))} files the stems of one song, or separate songs?"
    return Choice(question, (("All of them, as the stems of one song", open_as_stems), *options), 1)


def _which_song(songs: Sequence[Path], open_one: Callable[[Path], object]) -> Choice:
    return Choice("A window holds one song. Which one do you want to open?", _song_options(songs, open_one))


def _song_options(
    songs: Sequence[Path], open_one: Callable[[Path], object]
) -> tuple[tuple[str, Callable[[], object]], ...]:
    names = [song_name(song) for song in songs]
    if len(set(names)) < len(names):
        names = [f"{song.absolute().parent.name}/{song.name}" for song in songs]
    return tuple((f"Only “{name}”", partial(open_one, song)) for name, song in zip(names, songs, strict=True))


def _read_song(paths: Sequence[Path], left_out: Sequence[Path]) -> Opening:
    sources = sources_for_opening(paths)
    project = Project(sources, branches=() if sources[0].role == "mixture" else (sources[0].role,))
    return Opening(project, chosen_path=paths[0].absolute() if len(paths) == 1 else None, left_out=left_out)


def _relocated(project: Project, lost: Source, path: Path) -> Project:
    """Point the project to a lost file's new path, and look beside that for the other lost files."""
    beside = {source.path: path.parent / source.path.name for source in project.sources if not source.path.exists()}
    moves = {old: new for old, new in beside.items() if new.exists()}
    return with_moved_files(project, moves | {lost.path: path})
