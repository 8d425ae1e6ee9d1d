"""The open audio files of a project."""

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from workbench.core.arrays import Progress, no_progress
from workbench.core.errors import WorkbenchError
from workbench.engine.cancellation import POLL_S
from workbench.engine.signals import FileSignal, Signal
from workbench.io.decoding.decoded_file import DecodedAudio, stream_key
from workbench.io.digest import file_digest, sound_digest
from workbench.project.steps import Source


class Library:
    """Files stay open until it closes, so that undo can bring a removed source back.

    Only `take_over` may be called from the GUI thread.
    """

    def __init__(self) -> None:
        self._files: dict[tuple[Path, int], DecodedAudio] = {}
        self._sound_digests: dict[str, str] = {}
        """They are stored by the key of the decoded file, which changes whenever anything about the file does."""

    @property
    def paths(self) -> set[Path]:
        """The paths of all files that it has opened, including those of sources that were removed since."""
        return {path for path, _ in list(self._files)}

    def file(self, source: Source) -> DecodedAudio:
        """Return the source's file, which starts decoding when it is first asked for."""
        key = (source.path, source.stream)
        return self._files.get(key) or self._files.setdefault(key, DecodedAudio(*key))

    def signals(self, sources: Sequence[Source]) -> dict[str, Signal]:
        files = {source.id: self.file(source) for source in sources}
        return {source_id: FileSignal(file) for source_id, file in files.items()}

    def finish(self, sources: Sequence[Source], progress: Progress = no_progress) -> list[str]:
        """Wait until all are decoded, and return the notices about them."""
        files = [self.file(source) for source in sources]
        _wait_for(files, progress)
        return [file.notice for file in files if file.notice]

    def reading_again(self, sources: Sequence[Source]) -> "Library":
        """Make a library that shares this one's files, but reads these sources as they are on disk now.

        This library is not affected until it takes the other over, so the new audio can be checked first.
        """
        outdated = {(source.path, source.stream) for source in sources}
        other = Library()
        other._files = {key: file for key, file in list(self._files.items()) if key not in outdated}
        return other

    def take_over(self, other: "Library", sources: Sequence[Source]) -> None:
        """Use the other's files for these sources. A file that is replaced closes once no signal reads it any more."""
        for source in sources:
            self._files[source.path, source.stream] = other.file(source)

    def follow(self, moves: Mapping[Path, Path]) -> None:
        """Find these files under their new paths as well, still as they were opened."""
        for (path, stream), file in list(self._files.items()):
            if path in moves:
                self._files.setdefault((moves[path], stream), file)

    def is_unchanged(self, source: Source, progress: Progress = no_progress) -> bool:
        """Whether the file on disk still holds the sound that was decoded, whatever its tags, dates or permissions."""
        with suppress(WorkbenchError):
            opened, key = self.file(source), stream_key(source.path, source.stream)
            if key == opened.key:
                return True
            if key not in self._sound_digests:
                with closing(DecodedAudio(source.path, source.stream)) as on_disk:
                    self._sound_digest(on_disk, progress)
            return self._sound_digests.get(key) == self._sound_digest(opened, progress)
        return False

    def is_as_saved(self, source: Source, progress: Progress = no_progress) -> bool:
        """Whether the audio is the one that the source's digests were taken from.

        The same bytes are enough, since another version of a lossy decoder may round their samples differently.
        """
        if source.digest and source.digest == file_digest(source.path):
            return True
        return bool(source.sound_digest) and source.sound_digest == self._sound_digest(self.file(source), progress)

    def with_digests(self, sources: Sequence[Source]) -> tuple[Source, ...]:
        """Give the sources the digests of their audio as it was opened, even if a file has changed on disk since."""
        intact_paths = {source.path for source in sources if self.is_unchanged(source)}
        file_digests = {}
        for path in intact_paths:
            with suppress(WorkbenchError):  # Audio that cannot be read must not keep the work from being saved.
                file_digests[path] = file_digest(path)
        return tuple(
            replace(source, digest=file_digests.get(source.path, ""), sound_digest=self._known_sound(source))
            for source in sources
        )

    def close(self) -> None:
        for file in list(self._files.values()):
            file.close()

    def _known_sound(self, source: Source) -> str:
        """Return the source's sound digest, or "" if that would have to wait for the decoder."""
        with suppress(WorkbenchError):
            if (file := self.file(source)).finished:
                return self._sound_digest(file, no_progress)
        return ""

    def _sound_digest(self, file: DecodedAudio, progress: Progress) -> str:
        if file.key not in self._sound_digests:
            _wait_for([file], progress)
            self._sound_digests[file.key] = sound_digest(file, progress)
        return self._sound_digests[file.key]


def _wait_for(files: Sequence[DecodedAudio], progress: Progress) -> None:
    for index, file in enumerate(files):
        while not file.wait(POLL_S):
            share = min(1.0, file.available / file.expected_length) if file.expected_length else 0.0
            progress((index + share) / len(files))
