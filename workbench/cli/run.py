"""Runs a command, turning every failure into one line and an exit code."""

import argparse
import io
import sys
from contextlib import suppress
from pathlib import Path

from workbench.cli import interrupts
from workbench.core.errors import WorkbenchError
from workbench.core.messages import in_words, shown


def say(message: object) -> None:
    print(f"stem-workbench: {message}", file=sys.stderr)


def say_about(path: Path, error: WorkbenchError) -> None:
    """For a failure in a batch, which must name its file."""
    say(error if shown(path) in str(error) else f"{shown(path)}: {error}")


def run(options: argparse.Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # By lines, so that what was done before an interrupt has been reported even if the watchdog ends the process.
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        interrupts.unwind_on_interrupt()
        code = int(options.command.run(options))
        sys.stdout.flush()
        return code
    except WorkbenchError as error:
        say(error)
    except MemoryError:
        say("there is not enough memory")
    except KeyboardInterrupt:
        interrupts.announced.set()
        say("interrupted")
        return interrupts.EXIT_CODE
    except OSError as error:  # From standard output, or a library's own cache: our files raise WorkbenchError.
        if not isinstance(error, BrokenPipeError):  # There the reader, such as `head`, has seen enough.
            say(f"{shown(error.filename)}: {in_words(error)}" if error.filename else in_words(error))
        with suppress(OSError):  # Or Python would try again at exit, and print a second message.
            sys.stdout.close()
    return 1
