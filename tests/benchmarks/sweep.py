"""Every method, view and export on 10 s, 3 min and 60 min, without the window."""

import compileall
import os
import subprocess
import sys
import tempfile
import time

from tests.benchmarks import probe
from tests.benchmarks.harness import CHECKOUT, Result, chosen, in_full, main, report, size, some, timed
from tests.benchmarks.material import RATE, song, write_song
from workbench.io.encoding.encoder import FORMATS
from workbench.methods.registry import METHODS
from workbench.spectrograms.settings import SCALES

BUILT_IN = [name for name, method in METHODS.items() if not method.provides("estimate")]
# Twenty times the audio may take a half more than twenty times as long, for this is one noisy run.
MAX_GROWTH = 30
MAX_MB = 700
# The real entry point, which leaves as soon as its window has been painted.
LAUNCH = """
import os, sys
from PySide6.QtWidgets import QApplication
def painted(application):
    while not any(window.isExposed() for window in application.topLevelWindows()):
        application.processEvents()
    application.processEvents()
    os._exit(0)
QApplication.exec = painted
from workbench.__main__ import main
sys.exit(main())
"""


class Checkout:
    """Runs the program of this checkout or another one."""

    def __init__(self, folder):
        self.folder = folder.resolve()
        self.python = sys.executable if self.folder == CHECKOUT else self.folder / ".venv" / "bin" / "python"
        # As after any installation or first start, even where the environment forbids writing bytecode.
        compileall.compile_dir(self.folder / "workbench", quiet=1)

    def start(self, arguments, state, **pipes):
        """Start its Python, with `state` as the folder for settings and decoded audio."""
        folders = {"STEM_WORKBENCH_CACHE": f"{state}/cache", "STEM_WORKBENCH_STATE": f"{state}/state"}
        environment = os.environ | folders | {"PYTHONPATH": str(self.folder)}
        return subprocess.Popen([self.python, "-P", *arguments], env=environment, cwd=state, text=True, **pipes)

    def run(self, *arguments):
        """Run its Python in an empty folder, with nothing decoded. Return the seconds, peak megabytes and output."""
        with tempfile.TemporaryDirectory() as state:
            start = time.perf_counter()
            with self.start(arguments, state, stdout=subprocess.PIPE) as process:
                output = process.stdout.read()
                _, status, usage = os.wait4(process.pid, 0)
            assert status == 0, f"{arguments} failed in {self.folder}"
            return time.perf_counter() - start, usage.ru_maxrss / 1000, output

    def command(self, line, path):
        return self.run("-m", "workbench", *(word.replace("SONG", str(path)) for word in line.split()))

    def launch(self):
        return self.run("-c", LAUNCH)[0]


def command_jobs(pick=some):
    jobs = {f"method {name}": f"separate SONG --method {name} -o out" for name in pick(BUILT_IN)}
    jobs |= {f"view {scale}": f"picture SONG --set scale={scale} -o out.png" for scale in pick(SCALES)}
    jobs |= {f"export {name}": f"separate SONG --method merge --format {name} -o out" for name in pick(FORMATS)}
    return chosen(jobs | {"export binaural": "spatialize SONG@30 -o out.wav"})


def python_jobs(pick=some):
    jobs = [*(f"method {name}" for name in pick(BUILT_IN)), *(f"view {scale}" for scale in pick(SCALES))]
    return chosen(dict.fromkeys([*jobs, "export binaural", "score two stems"]))


def lengths_s():
    return size((10, 180, 3600), (5, 20))


def report_lengths(job, times, megabytes=None):
    results = [" / ".join(str(Result(seconds)) for seconds in times) + " s"]
    results.append(Result(times[-1] / times[-2], "×", at_most=in_full(MAX_GROWTH)))
    if megabytes:
        results.append(Result(megabytes, "MB", at_most=MAX_MB))
    report(job[0].upper() + job[1:], *results)


def commands():
    """From the start to written files."""
    ours, paths = Checkout(CHECKOUT), [write_song(f"{seconds}.wav", seconds) for seconds in lengths_s()]
    for job, line in command_jobs().items():
        ours.command(line, paths[0])
        times, megabytes, _ = zip(*(ours.command(line, path) for path in paths), strict=True)
        report_lengths(job, times, megabytes[-1])


def python():
    """From arrays to arrays."""
    songs = [song(seconds) for seconds in lengths_s()]
    for job in python_jobs():
        probe.call(job, songs[0], RATE)
        report_lengths(job, [timed(probe.call, job, audio, RATE) for audio in songs])


if __name__ == "__main__":
    main(commands, python)
