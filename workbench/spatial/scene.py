"""What stands on the stage at one moment, and how the listener hears each sound: from where, and how loud."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.convolution import spectrum
from workbench.project.stage import UNITY_DISTANCE_M, Acoustics, Listener, Place, Stage
from workbench.project.steps import MIXTURE
from workbench.spatial.hrtf import Head
from workbench.spatial.sphere import angles_deg, unit_vectors
from workbench.spatial.stereo import bass_leans, pair_mixes

NEAREST_M = 0.5
"""Closer than this, a sound grows no louder."""
_STEREO_AHEAD = Place(width_deg=60)


@dataclass(frozen=True)
class SoundScene:
    places: Mapping[str, Place]
    """Each sound's place by its address, in the order of the renderer's inputs."""
    listener: Listener
    acoustics: Acoustics

    @classmethod
    def of(cls, stage: Stage, addresses: Sequence[str]) -> "SoundScene":
        places = stage.placing({MIXTURE: stage.places.get(MIXTURE, _STEREO_AHEAD)}).places_of(addresses)
        return cls(places, stage.listener, stage.acoustics)

    def relative_positions(self, places: Sequence[Place], seconds: float | Array) -> tuple[Array, Array, Array]:
        """Azimuth, elevation and distance from the listener, this far into the song or each at its own time."""
        moments = seconds.tolist() if isinstance(seconds, np.ndarray) else [seconds] * len(places)
        azimuth, elevation, distance = np.array(
            [
                (orbiting_deg(place, at), place.elevation_deg, place.distance_m)
                for place, at in zip(places, moments, strict=True)
            ]
        ).T
        # A sound in the very middle of the head keeps the direction that it was given.
        offsets = unit_vectors(azimuth, elevation) * np.maximum(distance, 1e-6)[:, None]
        offsets -= self.listener.ahead_m, self.listener.left_m, 0
        azimuth, elevation = angles_deg(offsets)
        return azimuth - self.listener.facing_deg, elevation, np.linalg.norm(offsets, axis=1)

    def point_responses(self, head: Head, places: Sequence[Place], seconds: float | Array) -> Array:
        """The impulse responses from each place, as a point, to the ears, shaped (places, 2, taps)."""
        return self._responses(head, *self.relative_positions(places, seconds))

    def point_filters(self, head: Head, places: Sequence[Place], seconds: Array, size: int) -> Array:
        """The spectra of `point_responses`, shaped (places, 2, bins)."""
        return spectrum(self.point_responses(head, places, seconds), size)

    def pair_filters(self, head: Head, places: Sequence[Place], seconds: Array, size: int) -> Array:
        """Spectra shaped (3 × places, 2, bins): from each of a pair's three channels, through both its emitters."""
        azimuth, elevation, distance = self.relative_positions(places, seconds)
        width = np.array([place.width_deg for place in places])
        leans = bass_leans(width, azimuth, np.fft.rfftfreq(head.size, 1 / head.rate))
        azimuths = (azimuth[:, None] + width[:, None] * (0.5, -0.5)).ravel()
        shading = leans.reshape(len(azimuths), 2, -1)
        emitters = spectrum(self._responses(head, azimuths, elevation.repeat(2), distance.repeat(2), shading), size)
        mixed = pair_mixes(width, azimuth) @ emitters.view(np.float32).reshape(len(places), 2, -1)
        return mixed.reshape(3 * len(places), 2, -1).view(np.complex64)

    def _responses(
        self, head: Head, azimuth: Array, elevation: Array, distance: Array, shading: Array | None = None
    ) -> Array:
        directions = unit_vectors(-azimuth if self.acoustics.mirror else azimuth, elevation)
        gains = (UNITY_DISTANCE_M / np.maximum(distance, NEAREST_M)).astype(np.float32)
        return head.responses(directions, self.acoustics.interpolation == "aligned", shading) * gains[:, None, None]


def orbiting_deg(place: Place, seconds: float) -> float:
    """A place's azimuth at this time. It depends on the play position alone, so playback and export agree."""
    return place.azimuth_deg + place.orbit_deg_s * seconds
