"""Directions as unit vectors (ahead, left, up), and the triangles between measured ones."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Array

_HOLE_DEG = 32
_FILL_STEP_DEG = 15
_LATERAL_WEIGHT = 3


def unit_vectors(azimuth_deg: ArrayLike, elevation_deg: ArrayLike) -> Array:
    """Azimuth runs anticlockwise from ahead, as in SOFA: 90° is left."""
    azimuth, elevation = np.broadcast_arrays(np.radians(azimuth_deg), np.radians(elevation_deg))
    level = np.cos(elevation)
    return np.stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)], axis=-1)


def angles_deg(vectors: Array) -> tuple[Array, Array]:
    """Azimuth, from −180° to 180°, and elevation."""
    ahead, left, up = np.moveaxis(vectors, -1, 0)
    return np.degrees(np.arctan2(left, ahead)), np.degrees(np.arctan2(up, np.hypot(ahead, left)))


def even_directions(count: int) -> Array:
    """A Fibonacci spiral, in which every point stands for the same area."""
    index = np.arange(count)
    return unit_vectors(index * 180 * (3 - 5**0.5), np.degrees(np.arcsin(1 - (2 * index + 1) / count)))


@dataclass(frozen=True, eq=False)
class Mesh:
    corners: Array
    """The measurements at each triangle's corners, shaped (triangles, 3)."""
    inverses: Array
    """For each triangle, the matrix that gives a direction as a weighted sum of its corners."""
    planes: Array
    """Shaped (3, triangles): each triangle's normal over its distance from the centre."""

    def locate(self, directions: Array) -> tuple[Array, Array]:
        """For each direction, three measurements and their weights, which sum to one."""
        # A ray leaves a convex solid through the first plane that it meets.
        triangles = (directions @ self.planes).argmax(axis=1)
        weights = np.maximum(np.einsum("nij,nj->ni", self.inverses[triangles], directions), 0)
        return self.corners[triangles], weights / weights.sum(axis=1, keepdims=True)


def triangulate(directions: Array) -> Mesh:
    """Make a mesh that covers the whole sphere, whatever part of it was measured."""
    from scipy.spatial import ConvexHull

    holes, substitutes = _fill_holes(directions)
    points = np.concatenate([directions, holes])
    measurements = np.concatenate([np.arange(len(directions)), substitutes])
    # On a regular grid four corners share a plane, and `locate` could not tell its two triangles apart.
    points = points * (1 + 1e-9 * np.random.default_rng(0).random((len(points), 1)))
    triangles = ConvexHull(points).simplices
    inverses = np.linalg.inv(points[triangles].transpose(0, 2, 1))
    return Mesh(measurements[triangles], inverses, np.ascontiguousarray(inverses.sum(axis=1).T))


def _fill_holes(directions: Array) -> tuple[Array, Array]:
    """Choose points in the unmeasured regions, and for each a near measurement that lies as far to the side.

    That keeps the differences between the ears right: a set of the front alone serves the back by reflection.
    """
    azimuths, elevations = np.meshgrid(np.arange(0, 360, _FILL_STEP_DEG), np.arange(-75, 76, _FILL_STEP_DEG))
    grid = np.concatenate([unit_vectors(azimuths.ravel(), elevations.ravel()), unit_vectors(0, [-90, 90])])
    holes = grid[[(directions @ point).max() < np.cos(np.radians(_HOLE_DEG)) for point in grid]]
    lateral = np.arcsin(directions[:, 1].clip(-1, 1))
    costs = (
        np.arccos((directions @ hole).clip(-1, 1)) + _LATERAL_WEIGHT * np.abs(lateral - np.arcsin(hole[1]))
        for hole in holes
    )
    return holes, np.array([cost.argmin() for cost in costs], int)
