"""The stage: where each sound stands, where the listener is, and through which ears and room it is heard."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Choice, Number, Parameters, Switch
from workbench.core.typed_text import AmbiguousNumber, parse_sideways
from workbench.project.json_files import Entries, parameters

UNITY_DISTANCE_M = 1.5
"""At this distance a sound has its own level."""
FARTHEST_M = 10.0
ROOM_DECAYS_S = {"small": 0.25, "medium": 0.4, "large": 0.65}
LAYOUTS = {"arc": "Arc in front", "circle": "Circle", "sides": "Left and right", "centre": "All ahead"}
_ELBOW_ROOM_DEG = 25


def wrapped_deg(angle: float) -> float:
    """The same direction, from −180° to 180°."""
    return math.remainder(angle, 360) + 0.0


@dataclass(frozen=True)
class Place(Parameters):
    """Seen from the middle of the stage, which is where the listener starts."""

    azimuth_deg: Annotated[
        float,
        Number(
            "Direction",
            "Where it is heard: 0° is ahead, 90° left and −90° right.",
            -180,
            180,
            unit="°",
            ends=("right", "left"),
        ),
    ] = 0.0
    elevation_deg: Annotated[
        float,
        Number("Elevation", "How far above or below the ears it is heard.", -90, 90, unit="°", ends=("below", "above")),
    ] = 0.0
    distance_m: Annotated[
        float,
        Number(
            "Distance",
            "Twice as far is 6 dB quieter. At 1.5 m it has its own level.",
            0,
            FARTHEST_M,
            unit="m",
            ends=("near", "far"),
        ),
    ] = UNITY_DISTANCE_M
    width_deg: Annotated[
        float,
        Number(
            "Width",
            "At 0° it is a point. Wider, its left and right channels stand apart.",
            0,
            180,
            unit="°",
            ends=("a point", "wide"),
        ),
    ] = 0.0
    orbit_deg_s: Annotated[
        float,
        Number(
            "Orbit",
            "It circles the stage as it plays: anticlockwise if above zero.",
            -360,
            360,
            unit="°/s",
            ends=("clockwise", "anticlockwise"),
        ),
    ] = 0.0

    @classmethod
    def at(cls, numbers: Sequence[Any]) -> "Place":
        """From the first few of its values, in order. The azimuth may be any angle, such as SOFA's 270°."""
        if not 1 <= len(numbers) <= len(cls.declared()):
            raise WorkbenchError(f"a place is the first one or more of: {', '.join(cls.declared())}")
        try:
            given = numbers[0]
            azimuth = wrapped_deg(parse_sideways(given, "°") if isinstance(given, str) else float(given))
        except AmbiguousNumber as error:
            raise WorkbenchError(f"azimuth_deg: {error}") from None
        except (TypeError, ValueError, OverflowError):
            raise WorkbenchError(f"azimuth_deg must be a finite number, not {numbers[0]!r:.60}") from None
        return cls(azimuth, *numbers[1:])


@dataclass(frozen=True)
class Listener(Parameters):
    facing_deg: Annotated[
        float,
        Number(
            "Facing", "Where your nose points: 90° turns you to the left.", -180, 180, unit="°", ends=("right", "left")
        ),
    ] = 0.0
    ahead_m: Annotated[
        float,
        Number(
            "Forward",
            "How far you stand in front of the middle.",
            -FARTHEST_M,
            FARTHEST_M,
            unit="m",
            ends=("back", "front"),
        ),
    ] = 0.0
    left_m: Annotated[
        float,
        Number(
            "Left",
            "How far you stand to the left of the middle.",
            -FARTHEST_M,
            FARTHEST_M,
            unit="m",
            ends=("right", "left"),
        ),
    ] = 0.0


@dataclass(frozen=True)
class Acoustics(Parameters):
    room: Annotated[
        float,
        Number(
            "Room sound",
            "Reflections help sounds leave the head. At 0 there are none.",
            0,
            100,
            unit="%",
            ends=("dry", "echoing"),
        ),
    ] = 20.0
    room_size: Annotated[
        str, Choice("Room size", "A larger room rings for longer.", {name: name.title() for name in ROOM_DECAYS_S})
    ] = "small"
    equalise: Annotated[
        bool,
        Switch("Keep the tone", "Equalises away the colour that all directions share, which keeps tone and loudness."),
    ] = True
    interpolation: Annotated[
        str,
        Choice(
            "Interpolation",
            "Between measured directions. Linear, as Niwa et al. did it, dulls the treble where arrival times differ.",
            {"aligned": "Delays aligned", "linear": "Linear"},
        ),
    ] = "aligned"
    mirror: Annotated[
        bool, Switch("Swap left and right", "For a set that is stored with left and right directions swapped.")
    ] = False


@dataclass(frozen=True)
class Stage:
    places: Mapping[str, Place] = field(default_factory=dict)
    """By address. A sound without one takes its turn in the arc, or a free spot."""
    listener: Listener = field(default_factory=Listener)
    acoustics: Acoustics = field(default_factory=Acoustics)
    hrtf: Path | None = None
    """A SOFA file; None is the bundled set."""

    def placing(self, places: Mapping[str, Place]) -> "Stage":
        return replace(self, places={**self.places, **places})

    def keeping(self, wanted: Callable[[str], bool]) -> "Stage":
        return replace(self, places={address: place for address, place in self.places.items() if wanted(address)})

    def places_of(self, addresses: Sequence[str]) -> dict[str, Place]:
        chosen = [self.places[address] for address in addresses if address in self.places]
        places = dict(self.places)
        for address, azimuth in zip(addresses, layout_azimuths("arc", len(addresses)), strict=True):
            if address not in places:
                others = [places[other] for other in addresses if other in places] if chosen else []
                places[address] = Place(_free_azimuth(azimuth, others))
        return {address: places[address] for address in addresses}


def _free_azimuth(wanted: float, others: Sequence[Place]) -> float:
    """The wanted one, or else the foremost that crowds nobody."""
    for azimuth in (wanted, *sorted(range(-165, 181, 15), key=abs)):
        if all(
            abs(wrapped_deg(azimuth - other.azimuth_deg)) - other.width_deg / 2 >= _ELBOW_ROOM_DEG for other in others
        ):
            return azimuth
    return wanted


def layout_azimuths(layout: str, count: int) -> list[float]:
    if layout == "circle":
        return [wrapped_deg(-360 * index / count) for index in range(count)]
    if layout == "sides":
        left, right = _fan(-(-count // 2), 120), _fan(count // 2, 120)
        return [90 + angle for angle in left] + [-90 + angle for angle in right]
    return _fan(count, 180 if layout == "arc" else 0, 50)


def _fan(count: int, widest_deg: float, widest_step_deg: float = 35) -> list[float]:
    step = min(widest_step_deg, widest_deg / max(count - 1, 1))
    return [round(step * ((count - 1) / 2 - index), 1) + 0.0 for index in range(count)]


def stage_to_json(stage: Stage, store: Callable[[Path], str]) -> dict[str, Any]:
    return {
        "places": {address: place.values() for address, place in stage.places.items()},
        "listener": stage.listener.values(),
        "acoustics": stage.acoustics.values(),
        "hrtf": store(stage.hrtf) if stage.hrtf else "",
    }


def stage_from_json(value: Any, locate: Callable[[str], Path]) -> Stage:
    entries = Entries(value, "stage", ("places", "listener", "acoustics", "hrtf"))
    hrtf = entries.path("hrtf", locate) if entries.get("hrtf", str, "") else None
    places = entries.get("places", dict, {})
    return Stage(
        {address: parameters(Place, place, f"stage.places[{address!r:.60}]") for address, place in places.items()},
        parameters(Listener, entries.get("listener", dict, {}), "stage.listener"),
        parameters(Acoustics, entries.get("acoustics", dict, {}), "stage.acoustics"),
        hrtf,
    )
