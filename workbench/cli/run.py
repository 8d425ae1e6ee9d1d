"""Runs a command: it prints what the task reports, and turns every failure into one line and an exit code."""

import argparse
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from workbench.cli import interrupts
from workbench.core.arrays import Progress, no_progress
from workbench.core.errors import WorkbenchError
from workbench.core.messages import in_words, shown
from workbench.tasks.reporter import Reporter


class Terminal(Reporter):
    """Notices and progress go to standard error, and the paths that were written to standard output."""

    failed = False
    """Whether a song of a batch has failed."""

    def notice(self, text: object) -> None:
        print(f"stem-workbench: {text}", file=sys.stderr)

    @contextmanager
    def phase(self, name: str) -> Iterator[Progress]:
        """Show a bar on a terminal, once the work has taken half a second."""
        if not sys.stderr.isatty():
            yield no_progress
            return
        from tqdm import tqdm

        with tqdm(desc=name, total=1.0, delay=0.5, leave=False, bar_format="{l_bar}{bar}| {remaining}") as bar:
            yield lambda fraction: bar.update(fraction - bar.n)

    @contextmanager
    def song(self, path: Path) -> Iterator[None]:
        """Print a failure, with the name of its file, and go on."""
        try:
            yield
        except WorkbenchError as error:
            self.failed = True
            self.notice(error if shown(path) in str(error) else f"{shown(path)}: {error}")

    def written(self, paths: Iterable[Path], notices: Iterable[str] = ()) -> None:
        for notice in notices:
            self.notice(notice)
        print("\n".join(map(shown, paths)))


def run(options: argparse.Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # By lines, so that what was done before an interrupt has been reported even if the watchdog ends the process.
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    terminal = Terminal()
    try:
        interrupts.unwind_on_interrupt()
        for path in options.plugin:
            from workbench.tasks.plugins import load_plugin  # Few jobs need it, and the others start sooner.

            load_plugin(path)
        options.command.run(options, terminal)
        sys.stdout.flush()
        return int(terminal.failed)
    except WorkbenchError as error:
        terminal.notice(error)
    except MemoryError:
        terminal.notice("there is not enough memory")
    except KeyboardInterrupt:
        interrupts.announced.set()
        terminal.notice("interrupted")
        return interrupts.EXIT_CODE
    except OSError as error:  # From standard output, or a library's own cache: our files raise WorkbenchError.
        if not isinstance(error, BrokenPipeError):  # There the reader, such as `head`, has seen enough.
            terminal.notice(f"{shown(error.filename)}: {in_words(error)}" if error.filename else in_words(error))
        with suppress(OSError):  # Or Python would try again at exit, and print a second message.
            sys.stdout.close()
    return 1
