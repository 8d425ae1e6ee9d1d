"""Runs a chain on a batch of songs, and writes their stems."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.core.messages import shown
from workbench.core.names import claim_name
from workbench.io.encoding.encoder import Format
from workbench.project.model import Project
from workbench.project.songs import Song, songs_to_separate
from workbench.project.stem_files import audio_files, is_folder, microphone_sources, sources_for_opening
from workbench.project.steps import MIXTURE, Source
from workbench.tasks.chains import Chain
from workbench.tasks.export import Exported, export_to_folder
from workbench.tasks.opening import decoded, on_track
from workbench.tasks.projects import complete_rendition
from workbench.tasks.reporter import Reporter


@dataclass(frozen=True)
class Batch:
    """Separates songs, each into a subfolder of `folder`."""

    chain: Chain
    folder: Path
    format: Format
    reporter: Reporter
    track: int | None = None
    extras: bool = False
    overwrite: bool = False

    def separate(self, paths: Sequence[Path]) -> Iterator[Exported]:
        """Separate the songs in these files and folders, and yield what is written for each."""
        songs: list[Song] = []
        for path in paths:
            with self.reporter.song(path):
                songs += songs_to_separate(path, self.folder)
        # Nothing is written over any song of the batch, whether or not its turn has come.
        inputs = [*audio_files([song.path for song in songs]), *paths]
        for song, name in zip(songs, _folder_names(songs), strict=True):
            with self.reporter.song(song.path):
                yield self._separate(song.path, name, self._sources(song.path), inputs)

    def separate_recording(self, microphones: Sequence[Path]) -> Iterator[Exported]:
        """Separate one recording that has a file for each microphone. Its folder is named after the first."""
        first = microphones[0]
        with self.reporter.song(first):
            yield self._separate(first, Song.at(first).name, microphone_sources(microphones), microphones)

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

    def _separate(self, path: Path, name: str, sources: Sequence[Source], inputs: Sequence[Path]) -> Exported:
        reporter = self.reporter
        sources = tuple(on_track(source, self.track, reporter) for source in sources)
        if sources[0].id == MIXTURE:
            sources += self._guides(path)
        with decoded(sources, reporter) as signals:
            rendition = complete_rendition(Project(sources).with_recipe(self.chain.recipe), signals, reporter)
            stems = self.chain.wanted_stems(rendition, self.extras)
            with reporter.phase(f"Separating {shown(path.name)}") as progress:
                exported = export_to_folder(
                    stems, self.folder / name, self.format, sources, inputs, self.overwrite, progress=progress
                )
        for notice in exported.notices:
            reporter.notice(f"{shown(path)}: {notice}")
        return exported


def _folder_names(songs: Sequence[Song]) -> list[str]:
    """Return each song's name. A repeated one gets a number, and never takes the name that another song has."""
    taken = {song.name.casefold() for song in songs}
    seen: set[str] = set()
    names = []
    for song in songs:
        names.append(claim_name(song.name, taken) if song.name.casefold() in seen else song.name)
        seen.add(song.name.casefold())
    return names
