"""The app's end of one audio process. No call here waits for that process."""

import logging
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from workbench.playback.protocol import Command, Devices, DeviceStatus, Failure

_START_TIMEOUT_S = 10.0
_TIMEOUT_S = 2.5
_MAX_LOGGED_LINES = 50


@dataclass(frozen=True)
class OutputChoice:
    device: str = ""
    """Empty for the system's default."""
    rate: int = 0
    """0 plays at the project's rate if the device takes it. Otherwise the device's own rate is used."""


class Link:
    def __init__(self, rate: int, choice: OutputChoice, advanced: Callable[[], None]) -> None:
        """`advanced` is called, on another thread, whenever the position has moved."""
        self.status = DeviceStatus()
        self.devices: tuple[str, ...] = ()
        self.problem = ""
        self._outbox: queue.SimpleQueue[Command | None] = queue.SimpleQueue()
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._advanced = advanced
        self._last_check, self._last_callbacks, self._stalled_s = time.monotonic(), 0, 0.0
        command = [sys.executable, "-P", "-m", "workbench.playback.device", str(rate), choice.device, str(choice.rate)]
        self._thread = threading.Thread(target=self._run, args=(command,), name="audio-link", daemon=True)
        self._thread.start()

    def send(self, message: Command) -> None:
        if not self._closed:
            self._outbox.put(message)

    def check(self) -> None:
        """Notice a frozen device. Call it several times a second; time in which we were not running is not counted."""
        now, callbacks = time.monotonic(), self.status.callbacks
        if callbacks == self._last_callbacks:
            self._stalled_s += min(now - self._last_check, 0.25)
        else:
            self._stalled_s = 0.0
        self._last_check, self._last_callbacks = now, callbacks
        if self._stalled_s > (_TIMEOUT_S if callbacks else _START_TIMEOUT_S):
            self._fail("The sound device stopped responding.")

    def close(self) -> None:
        self._closed = True
        self._outbox.put(None)
        if self._process:
            self._process.kill()

    def join(self) -> None:
        self._thread.join(5)

    def _fail(self, problem: str) -> None:
        if not self._closed:
            self.problem = problem
            self.close()

    def _run(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        try:
            process = self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
        except OSError as error:
            self._fail(f"The audio process could not start ({error.strerror}).")
            return
        writer = threading.Thread(target=self._write, args=(process,), name="audio-link", daemon=True)
        writer.start()
        threading.Thread(target=self._log, args=(process,), name="audio-link", daemon=True).start()
        assert process.stdout
        with process.stdout, suppress(EOFError, OSError, pickle.UnpicklingError):
            while not self._closed:
                self._receive(pickle.load(process.stdout))
        self._fail("The sound system stopped unexpectedly.")
        process.kill()
        process.wait()
        writer.join()

    def _receive(self, message: DeviceStatus | Devices | Failure) -> None:
        if isinstance(message, Devices):
            self.devices = message.names
        elif isinstance(message, Failure):
            self._fail(message.message)
        else:
            moved, self.status = message.position != self.status.position, message
            if moved:
                self._advanced()

    def _log(self, process: subprocess.Popen[bytes]) -> None:
        """Log the end of what the process printed. Sound libraries always print, so only a failure is a warning."""
        assert process.stderr
        with process.stderr:
            text = b"".join(deque(process.stderr, _MAX_LOGGED_LINES)).decode(errors="replace").strip()
        self._thread.join()  # That thread finds out whether the process failed.
        if text:
            level = logging.WARNING if self.problem else logging.DEBUG
            logging.getLogger("workbench").log(level, "The audio process printed:\n%s", text)

    def _write(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin
        with suppress(OSError), process.stdin:
            while message := self._outbox.get():
                process.stdin.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
                process.stdin.flush()
