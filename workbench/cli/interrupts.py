"""Ends a command promptly on Ctrl+C, even while it is inside a library call that Python cannot interrupt."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

EXIT_CODE = 130
_GRACE_S = 0.5
"""How long the command gets to unwind and end by itself."""

announced = threading.Event()
"""Set once the user has been told of the interrupt."""


def exit_at_once_on_interrupt() -> None:
    """Use this during the imports: nothing needs tidying up yet, and libraries turn an interrupt into an error."""
    _handle(lambda *_: os._exit(EXIT_CODE))


def unwind_on_interrupt() -> None:
    """Raise KeyboardInterrupt on Ctrl+C or a request to end, so that half-written files are removed."""

    def interrupt(*_: object) -> NoReturn:
        _handle(lambda *_: None)  # A second Ctrl+C would interrupt the tidying up.
        raise KeyboardInterrupt

    _handle(interrupt)


def start_watchdog() -> None:
    """End the process shortly after an interrupt, if it has not ended by then.

    Python runs a signal's handler only between two calls on the main thread, but writes to this socket at once.
    """
    from workbench.io.atomic import remove_unfinished

    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.fileno())

    def watch() -> None:
        with receiver, sender:
            while receiver.recv(1)[0] not in (signal.SIGINT, signal.SIGTERM):
                pass
            time.sleep(_GRACE_S)
            try:
                remove_unfinished()
                if not announced.is_set():
                    print("stem-workbench: interrupted", file=sys.stderr, flush=True)
            finally:
                os._exit(EXIT_CODE)

    threading.Thread(target=watch, name="watchdog", daemon=True).start()


def _handle(handler: Callable[..., object]) -> None:
    # A shell starts its background jobs with Ctrl+C ignored, and so it must stay.
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGTERM, handler)
