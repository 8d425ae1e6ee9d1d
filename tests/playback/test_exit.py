"""The audio process ends with the app, however that ends and whatever the sound server does."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress

import psutil

from tests.loopback import Recorder, wait_until
from workbench.playback.link import Link, OutputChoice

APP = """
import sys, time
import numpy as np
from workbench.engine.signals import ArraySignal
from workbench.playback.player import Player

player = Player()
player.load({"a": ArraySignal(np.zeros((2, 48_000), np.float32), 48_000)}, {"a": 1.0})
player.set_loop((0, 48_000))
player.play()
while not player.position and not player.device_problem:
    time.sleep(0.01)
print(player.device_problem or "playing", flush=True)
if sys.stdin.readline() == "close\\n":
    player.close()
"""


def close(app):
    app.stdin.write(b"close\n")
    app.stdin.flush()


def forget_to_close(app):
    app.stdin.close()


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_no_audio_process_outlives_its_app(sound_server):
    endings = (close, forget_to_close, subprocess.Popen.terminate, subprocess.Popen.kill)
    with ExitStack() as stack:
        stack.enter_context(Recorder())
        apps = [
            subprocess.Popen([sys.executable, "-c", APP], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            for _ in endings
        ]
        for app in apps:
            stack.enter_context(app)
            stack.callback(app.kill)
        assert [app.stdout.readline() for app in apps] == [b"playing\n"] * len(apps)
        devices = [child for app in apps for child in psutil.Process(app.pid).children(recursive=True)]
        assert len(devices) == len(apps)
        # The hard case: with the server frozen, closing a stream never returns.
        os.kill(sound_server, signal.SIGSTOP)
        stack.callback(os.kill, sound_server, signal.SIGCONT)
        for app, end in zip(apps, endings, strict=True):
            end(app)
        wait_until(lambda: all(app.poll() is not None for app in apps) and all(map(has_ended, devices)))


def test_what_a_crashed_audio_process_printed_is_logged(caplog):
    link = Link("no rate", OutputChoice(), lambda: None)
    wait_until(lambda: caplog.records)
    assert "stopped unexpectedly" in link.problem
    assert caplog.records[0].levelname == "WARNING" and "ValueError" in caplog.text
