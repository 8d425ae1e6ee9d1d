"""The filters through which references come closest to an estimate: a block Toeplitz system of their correlations."""

from contextlib import suppress

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import WorkbenchError

_LOADINGS = np.logspace(-15, -6, 10)
# Up to this many unknowns, factorising is quicker than the recursion's many small steps.
_SMALL_SYSTEM = 512
_MAX_RESIDUAL = 1e-9


def projection_filters(among: Array, towards: Array) -> Array:
    """Solve for the filters R⁻¹b, shaped (references, estimates, taps). A silent reference gets zeros.

    `among` holds the references' lagged correlations with each other (R), and `towards` those with the estimates (b).
    """
    count, _, taps = among.shape
    norms = np.sqrt(np.diag(among[..., 0]))
    scales = 1 / np.where(norms, norms, 1)[:, None, None]
    unit, wanted = among * scales * scales[:, 0], towards * scales
    both_ways = np.concatenate([unit.swapaxes(0, 1)[..., :0:-1], unit], axis=2)
    if count * taps > _SMALL_SYSTEM:
        # The recursion takes a hundredth of the arithmetic, but goes astray on references as poor as pure tones.
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            filters = _by_recursion(unit, wanted)
            if _is_solution(both_ways, filters, wanted):
                return filters * scales
    return _by_factorising(both_ways, wanted) * scales


def _by_recursion(among: Array, towards: Array) -> Array:
    """Levinson's recursion for several channels (Wiggins and Robinson 1965), one tap at a time."""
    count, _, taps = among.shape
    lags, wanted = among.transpose(0, 2, 1)[:, ::-1].reshape(count, -1), towards.transpose(2, 0, 1)
    # The forward predictors and the solution grow downwards, and the backward predictors upwards.
    forward, backward = np.zeros((2, count * taps, count))
    forward[:count] = backward[-count:] = np.eye(count)
    errors = np.array([among[..., 0] + _LOADINGS[0] * np.eye(count)] * 2)
    solution = np.zeros((count * taps, towards.shape[1]))
    solution[:count] = np.linalg.solve(errors[1], wanted[0])
    for tap in range(1, taps):
        known, size = tap * count, (tap + 1) * count
        row = lags[:, -size:-count]
        miss = row @ forward[:known]
        misses = np.array([miss.T, miss])
        gains = np.linalg.solve(errors, misses)
        change = backward[-known:] @ gains[1]
        backward[-size:-count] -= forward[:known] @ gains[0]
        forward[count:size] -= change
        errors -= misses @ gains[::-1]
        solution[:size] += backward[-size:] @ np.linalg.solve(errors[1], wanted[tap] - row @ solution[:known])
    np.linalg.cholesky(errors)  # Raises if rounding has made the prediction errors negative.
    return solution.reshape(taps, count, -1).transpose(1, 2, 0)


def _is_solution(both_ways: Array, filters: Array, towards: Array) -> bool:
    from scipy.fft import irfft, rfft

    taps = filters.shape[2]
    spectra = np.einsum("abf,bef->aef", rfft(both_ways, 2 * taps), rfft(filters, 2 * taps))
    residuals = np.abs(irfft(spectra)[..., taps - 1 : -1] - towards).max(axis=(0, 2))
    return bool((residuals <= _MAX_RESIDUAL * np.abs(towards).max(axis=(0, 2))).all())


def _by_factorising(both_ways: Array, towards: Array) -> Array:
    """Solve by Cholesky. Pure tones and repeated references make R singular, so its diagonal is loaded as needed."""
    count, _, taps = towards.shape
    blocks = np.lib.stride_tricks.sliding_window_view(both_ways[..., ::-1], taps, axis=2)[:, :, ::-1]
    for loading in _LOADINGS:
        with suppress(np.linalg.LinAlgError):
            solved = _solve_with_factor(_cholesky(blocks, loading), towards.swapaxes(1, 2).reshape(count * taps, -1))
            return solved.reshape(count, taps, -1).swapaxes(1, 2)
    raise WorkbenchError("the references are too much alike to score against")


def _cholesky(blocks: Array, loading: float) -> list[Array]:
    """The lower factor of a matrix (references, references, taps, taps), in strips of columns from the diagonal down.

    In one piece, it would take six times the memory, and learn late that a loading is too small. SciPy's functions
    would hold the GIL.
    """
    count, _, taps, _ = blocks.shape
    step, strips = max(1, _SMALL_SYSTEM // taps), list[Array]()
    for first in range(0, count, step):
        strip = np.array(blocks[first:, first : first + step].swapaxes(1, 2), order="C")
        strip = strip.reshape((count - first) * taps, -1)
        height, width = strip.shape
        strip[range(width), range(width)] += loading
        for earlier in strips:
            strip -= earlier[-height:] @ earlier[-height:][:width].T
        strip[:width] = np.linalg.cholesky(strip[:width])
        if height > width:
            strip[width:] = np.linalg.solve(strip[:width], strip[width:].T).T
        strips.append(strip)
    return strips


def _solve_with_factor(strips: list[Array], wanted: Array) -> Array:
    """The x of LLᵀx = wanted."""
    from scipy.linalg import solve_triangular

    solution = wanted.copy()
    parts = [
        (*np.split(strip, [strip.shape[1]]), *np.split(solution[-len(strip) :], [strip.shape[1]])) for strip in strips
    ]
    for top, below, own, later in parts:
        own[:] = solve_triangular(top, own, lower=True, check_finite=False)
        later -= below @ own
    for top, below, own, later in reversed(parts):
        own[:] = solve_triangular(top, own - below.T @ later, "T", lower=True, check_finite=False)
    return solution
