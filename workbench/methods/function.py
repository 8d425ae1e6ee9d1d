"""Makes a method of a plain function that takes the whole audio and returns named stems."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, make_dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, get_args, get_origin, get_type_hints

import numpy as np

from workbench.core.arrays import Array, Audio, Progress
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Choice, Number, Parameter, Switch
from workbench.methods.contract import Block, Layout, Separator
from workbench.methods.failures import MethodError
from workbench.methods.whole_signal import WholeSignal

Function = Callable[..., Mapping[str, Array]]

# A function whose stems are meant to add up may leave this much of the input's peak over, which is rounding.
_MAX_LEFTOVER = 1e-3
_MAX_GUIDES = 64


def separator(
    *stems: str,
    residual: str | None = "residual",
    name: str = "",
    title: str = "",
    rate: int | None = None,
    channels: int | None = None,
    version: int = 1,
    max_length_s: float = WholeSignal.max_length_s,
) -> Callable[[Function], type[Separator]]:
    """Turn `function(audio, rate, **parameters)`, which returns a dict of these stems, into a method.

    What the stems leave of the input becomes one more stem, named `residual`. With None, they must leave nothing.
    Given `rate` or `channels`, the function always gets audio of that kind.
    """
    names = [*stems, residual] if residual else list(stems)
    if not stems or not all(isinstance(stem, str) for stem in names):
        raise WorkbenchError('name the stems that the function returns, as in @separator("tonal", "noisy")')
    if len(set(names)) < len(names):
        raise WorkbenchError(f"the stems, with the residual, need different names, and are called {', '.join(names)}")

    def decorate(function: Function) -> type[Separator]:
        own_title = title or _in_words(function.__name__)
        attributes = {
            "__module__": function.__module__,
            "__wrapped__": staticmethod(function),
            "name": name or function.__name__.lower().replace("_", "-"),
            "title": own_title,
            "summary": (inspect.getdoc(function) or own_title).split("\n\n")[0].replace("\n", " "),
            "version": version,
            "max_length_s": max_length_s,
            "_returned": stems,
            "_residual": residual,
            "_rate": rate,
            "_channels": channels,
        }
        if guides := inspect.signature(function).parameters.get("guides"):
            fewest = 1 if guides.default is guides.empty else 0
            attributes["guide_counts"] = range(fewest, _MAX_GUIDES + 1)
        fields = _fields(function)
        method = make_dataclass(function.__name__, fields, bases=(_FromFunction,), namespace=attributes, frozen=True)
        method.__module__ = function.__module__  # From Python 3.12 on, make_dataclass overwrites it.
        return method

    return decorate


@dataclass(frozen=True)
class _FromFunction(WholeSignal):
    __wrapped__: ClassVar[Function]
    _returned: ClassVar[tuple[str, ...]]
    _residual: ClassVar[str | None]
    _rate: ClassVar[int | None]
    _channels: ClassVar[int | None]

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return (*self._returned, self._residual) if self._residual else self._returned

    def working_rate(self, layout: Layout) -> int:
        return self._rate or layout.rate

    def working_channels(self, layout: Layout) -> int:
        return self._channels or layout.channels

    def separate(self, block: Block, progress: Progress) -> list[Audio]:
        function, audio = type(self).__wrapped__, block.inputs[0]
        arguments = {name: getattr(self, name) for name in self.declared()}
        if "progress" in inspect.signature(function).parameters:
            arguments["progress"] = progress
        if self.guide_counts[-1]:
            arguments["guides"] = [guide.copy() for guide in block.guides]
        # The function gets a copy, since such code often works in place.
        result = function(audio.copy(), block.layout.rate, **arguments)
        if not isinstance(result, Mapping) or set(result) != set(self._returned):
            found = f"the stems {list(result)}" if isinstance(result, Mapping) else type(result).__name__
            raise self._fault(f"it must return a dict of the stems {list(self._returned)}, not {found}")
        stems = [self._as_audio(name, result[name], audio) for name in self._returned]
        leftover = audio - sum(stems)
        if self._residual:
            return [*stems, leftover]
        if np.abs(leftover).max() > _MAX_LEFTOVER * np.abs(audio).max():
            raise self._fault(f"its stems miss the input by up to {np.abs(leftover).max():.2g}; give it a residual")
        return [*stems[:-1], stems[-1] + leftover]

    def _as_audio(self, name: str, stem: Array, audio: Audio) -> Audio:
        """A mono stem goes to every channel."""
        samples = np.atleast_2d(stem)
        if samples.shape not in (audio.shape, audio[:1].shape):
            raise self._fault(f"{name!r} is shaped {np.shape(stem)}, and must be shaped like the audio, {audio.shape}")
        if np.iscomplexobj(samples) or not np.isfinite(samples).all():
            raise self._fault(f"{name!r} holds complex, NaN or infinite samples")
        return np.broadcast_to(samples, audio.shape).astype(np.float32)

    def _fault(self, cause: str) -> MethodError:
        return MethodError(self, "separate", cause)


def _fields(function: Function) -> list[tuple[str, Any, Any]]:
    """Make a dataclass field of each argument after the audio and the rate."""
    arguments = list(inspect.signature(function).parameters.values())
    if len(arguments) < 2:
        raise WorkbenchError(f"{function.__name__} must take the audio and the rate as its first two arguments")
    hints = get_type_hints(function, include_extras=True)
    fields = []
    for argument in arguments[2:]:
        if argument.name in ("progress", "guides"):
            continue
        if argument.default is argument.empty:
            raise WorkbenchError(f"{argument.name} needs a default value")
        parameter = _declaration(argument.name, hints.get(argument.name))
        fields.append((argument.name, Annotated[Any, parameter], argument.default))
    return fields


def _declaration(name: str, hint: Any) -> Parameter:
    """The function runs as a whole, so each of its parameters belongs to the first stage."""
    if hint is bool:
        return Switch(_in_words(name), "")
    if get_origin(hint) is Literal:
        return Choice(_in_words(name), "", {option: _in_words(str(option)) for option in get_args(hint)})
    if get_origin(hint) is Annotated and isinstance(hint.__metadata__[0], Parameter):
        parameter = replace(hint.__metadata__[0], stage="fit")
        if isinstance(parameter, Number) and hint.__origin__ is int:
            return replace(parameter, integer=True)
        return parameter
    raise WorkbenchError(
        f'{name} needs an annotation: Annotated[float, Number("{_in_words(name)}", "What it does.", 0, 1)], '
        'bool, or Literal["one", "other"]'
    )


def _in_words(identifier: str) -> str:
    return identifier.replace("_", " ").capitalize()
