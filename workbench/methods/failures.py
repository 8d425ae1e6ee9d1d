"""Turns any exception in a method's code into an error that users can read, whoever has called that code."""

import inspect
import sys
import traceback
from collections.abc import Callable
from functools import partial, wraps
from numbers import Integral
from pathlib import Path
from typing import Any

from workbench.core.errors import Cancelled, WorkbenchError


class MethodError(WorkbenchError):
    """A method's code has failed, or has broken the contract. Its own exception, if any, is the `__cause__`."""

    def __init__(self, separator: Any, function: str, cause: str, node_key: str = "") -> None:
        super().__init__(f"the method {separator.name} failed in {function}: {cause}")
        self.separator = separator
        self.cause = cause
        self.node_key = node_key
        """Names the step, if it failed while its audio was read. Otherwise the caller knows which step it asked."""


def _is_whole(least: int, value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= least


def _are_names(least: int, names: object) -> bool:
    """A slash would be confused with the one in a stem's address."""
    if not isinstance(names, tuple | list) or not all(isinstance(name, str) for name in names):
        return False
    return len(set(names)) == len(names) >= least and all(name and "/" not in name for name in names)


_NAMES = 'a tuple of different names without "/", such as ("low", "high")'
_RESULTS = {
    "stems": (partial(_are_names, 1), _NAMES),
    "extras": (partial(_are_names, 0), _NAMES),
    **dict.fromkeys(
        ("context", "segment", "part", "estimate_margin"), (partial(_is_whole, 0), "a whole number of samples")
    ),
    **dict.fromkeys(("working_rate", "working_channels"), (partial(_is_whole, 1), "a whole number from 1")),
}
"""What functions must return, as a test and in words. Anything else would fail later, deep inside the engine."""


def guard_functions(method: type, contract: type) -> None:
    """Wrap each function of the contract that the method overrides, so that its exceptions become MethodErrors."""
    # Whoever calls `load` blames the file, and not the method.
    names = [name for name in dir(contract) if not name.startswith("_") and name != "load"]
    for name in [*names, "__post_init__"]:
        member = inspect.getattr_static(method, name)
        if member is inspect.getattr_static(contract, name) or hasattr(member, "is_guarded"):
            continue
        if isinstance(member, classmethod):
            setattr(method, name, classmethod(_guarded(member.__func__, name)))
        elif inspect.isfunction(member):
            setattr(method, name, _guarded(member, name))


def _guarded(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    @wraps(function)
    def guarded(separator: Any, *arguments: Any, **keywords: Any) -> Any:
        try:
            result = function(separator, *arguments, **keywords)
        except (WorkbenchError, Cancelled):
            raise
        except (Exception, SystemExit) as error:
            own_file = getattr(sys.modules.get(separator.__module__), "__file__", function.__code__.co_filename)
            raise MethodError(separator, name, _described(error, own_file)) from error
        if name in _RESULTS:
            is_valid, wanted = _RESULTS[name]
            if not is_valid(result):
                place = f"{Path(function.__code__.co_filename).name}, line {function.__code__.co_firstlineno}"
                raise MethodError(separator, name, f"it must return {wanted}, not {result!r:.60} ({place})")
        return result

    vars(guarded)["is_guarded"] = True
    return guarded


def _described(error: BaseException, own_file: str) -> str:
    """Describe an exception in one line, with the last place in the method's own file that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    own_frames = [frame for frame in frames if frame.filename == own_file]
    place = (own_frames or frames)[-1]
    message = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    return f"{message:.300} ({Path(place.filename).name}, line {place.lineno})"
