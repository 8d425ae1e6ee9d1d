"""Ctrl+C ends a command, whatever it is doing, and leaves no partial file."""

import signal
import subprocess
import sys

import pytest

from tests.cli.support import write
from tests.support import noise

# The signal cannot wake this sleep, just as it cannot interrupt a long call into a library.
STUCK_WHILE_WRITING = """
import signal, sys, time
from workbench.__main__ import main
from workbench.io.encoding.encoder import AudioWriter

def hang(*_):
    print("writing", flush=True)
    time.sleep(600)

def hang_deafly(*_):
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    hang()

signal.signal(signal.SIGINT, signal.default_int_handler)
{patch}
sys.exit(main())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl+C to one process")
@pytest.mark.parametrize("patch", ["AudioWriter.write = hang", "import os; os.fsync = hang_deafly"])
def test_a_command_that_is_stuck_ends_and_tidies_up(tmp_path, patch):
    song, out = write(tmp_path / "song.wav", noise()), tmp_path / "out"
    script = STUCK_WHILE_WRITING.format(patch=patch)
    command = [sys.executable, "-c", script, "separate", song, "--method", "filter-split", "-o", out]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline().startswith("writing")
            assert list((out / "song").iterdir())
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, errors) == (130, "stem-workbench: interrupted\n")
    assert not list(out.glob("song/*"))
