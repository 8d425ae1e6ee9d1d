"""Runs a chain on a batch of songs, and writes their stems."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.core.names import claim_name
from workbench.engine.scan import THREADS
from workbench.project.model import Project
from workbench.project.other_songs import chain_for_other_songs
from workbench.project.practice import AS_RECORDED, Practice
from workbench.project.songs import Song, songs_to_separate
from workbench.project.stem_files import audio_files, is_folder, microphone_sources, sources_for_opening
from workbench.project.steps import MIXTURE, Source
from workbench.tasks.chains import Chain
from workbench.tasks.export import Destination, Exported, export_to_folder
from workbench.tasks.opening import decoded, on_track
from workbench.tasks.projects import complete_rendition
from workbench.tasks.reporter import Reporter

FOLDER_FOR_EACH_SONG = "{song}/{stem}"


@dataclass(frozen=True)
class Batch:
    """Separates songs, and writes the stems of each, or one of the other `render.CONTENTS`."""

    chain: Chain
    destination: Destination
    reporter: Reporter
    content: str = "stems"
    track: int | None = None
    extras: bool = False
    practice: Practice = AS_RECORDED
    threads: int = THREADS

    def separate(self, paths: Sequence[Path]) -> Iterator[tuple[Song, Exported]]:
        """Separate the songs in these files and folders, and yield what is written for each."""
        songs: list[Song] = []
        for path in paths:
            with self.reporter.song(path):
                songs += songs_to_separate(path, self.destination.folder)
        require_names_for(len(songs), self.destination)
        if len(songs) > 1 and (own := chain_for_other_songs(self.chain.recipe).left_behind):
            self.reporter.notice(f"Every song gets what was made for one, at the same times: {'; '.join(own)}.")
        # Nothing is written over any song of the batch, whether or not its turn has come.
        inputs = [*audio_files([song.path for song in songs]), *paths]
        for song in named_apart(songs):
            with self.reporter.song(song.path):
                yield song, self.separate_song(song, inputs)

    def separate_song(self, song: Song, inputs: Sequence[Path]) -> Exported:
        """Separate one song. Neither it nor any of the `inputs` is replaced."""
        return self._separate(song, self._sources(song.path), inputs)

    def separate_recording(self, microphones: Sequence[Path]) -> Iterator[tuple[Song, Exported]]:
        """Separate one recording that has a file for each microphone. It is named after the first."""
        with self.reporter.song(microphones[0]):
            song = Song.at(microphones[0])
            yield song, self._separate(song, microphone_sources(microphones), microphones)

    def _sources(self, path: Path) -> Sequence[Source]:
        if not is_folder(path):
            return [Source(MIXTURE, "mixture", path.name, path)]
        stems = sources_for_opening([path])
        self.reporter.notice(f"{shown(path)} holds the stems of one song and no mixture, so their sum is separated.")
        return stems

    def _guides(self, mixture: Path) -> tuple[Source, ...]:
        """Return those of the true stems, beside a mixture or in its .stem.mp4, that the chain needs as guides."""
        if not any(step.separator.guide_counts[0] for step in self.chain.recipe.steps):
            return ()
        song = Project(sources_for_opening([mixture.parent if mixture.stem.lower() == MIXTURE else mixture]))
        used = {guide.address for step in song.with_recipe(self.chain.recipe).steps for guide in step.guides}
        guides = tuple(source for source in song.sources if source.role == "reference" and source.id in used)
        if guides:
            self.reporter.notice(f"{shown(mixture)} is guided by {', '.join(shown(guide.name) for guide in guides)}.")
        return guides

    def _separate(self, song: Song, sources: Sequence[Source], inputs: Sequence[Path]) -> Exported:
        reporter = self.reporter
        sources = tuple(on_track(source, self.track, reporter) for source in sources)
        if sources[0].id == MIXTURE:
            sources += self._guides(song.path)
        with decoded(sources, reporter) as signals:
            rendition = complete_rendition(Project(sources).with_recipe(self.chain.recipe), signals, reporter)
            if self.content == "stems":
                outputs = self.chain.wanted_stems(rendition, self.extras)
            else:
                from workbench.tasks.render import project_outputs  # It loads the stage, which stems do not need.

                outputs = project_outputs(rendition, self.content)
            with reporter.phase(f"Separating {shown(song.path.name)}") as progress:
                return export_to_folder(
                    outputs, self.destination, song.name, sources, inputs, None, progress, self.threads, self.practice
                )


def require_names_for(song_count: int, destination: Destination) -> None:
    """Refuse a template with which each song would replace the one before."""
    if song_count > 1 and "{song}" not in destination.template:
        raise WorkbenchError(f"the file names need {{song}} in them, or the {song_count} songs would share them")


def named_apart(songs: Sequence[Song]) -> list[Song]:
    """Give each song a name of its own. A repeated one gets a number, and never takes the name of another song."""
    taken = {song.name.casefold() for song in songs}
    seen: set[str] = set()
    renamed = []
    for song in songs:
        renamed.append(replace(song, name=claim_name(song.name, taken)) if song.name.casefold() in seen else song)
        seen.add(song.name.casefold())
    return renamed
