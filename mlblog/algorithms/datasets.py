"""Small made-up data sets. The same arguments always give the same samples."""

import numpy as np
from numpy.typing import ArrayLike

from .checks import Floats, Indices, as_samples, check_count, check_positive


def make_line(
    samples: int = 40,
    slope: float = 2,
    intercept: float = 1,
    noise: float = 0.5,
    random_state: int | None = 0,
) -> tuple[Floats, Floats]:
    """x (m,) between 0 and 2, and y = intercept + slope · x + noise."""
    rng = _generator(samples, noise, random_state)
    x = rng.uniform(0, 2, samples)
    return x, intercept + slope * x + rng.normal(0, noise, samples)


def make_wave(samples: int = 40, noise: float = 0.2, random_state: int | None = 0) -> tuple[Floats, Floats]:
    """x (m,) between -1 and 1, and y = sin(πx) + noise: too curved for a straight line."""
    rng = _generator(samples, noise, random_state)
    x = rng.uniform(-1, 1, samples)
    return x, np.sin(np.pi * x) + rng.normal(0, noise, samples)


def make_houses(samples: int = 50, noise: float = 20, random_state: int | None = 0) -> tuple[Floats, Floats]:
    """X (m, 2) of floor area and bedrooms, on unlike scales, and y = 50 + 2 area + 10 bedrooms + noise."""
    rng = _generator(samples, noise, random_state)
    area = rng.uniform(40, 200, samples).round()
    bedrooms = np.clip(area / 45 + rng.normal(0, 0.8, samples), 1, 5).round()
    return np.column_stack([area, bedrooms]), 50 + 2 * area + 10 * bedrooms + rng.normal(0, noise, samples)


def make_blobs(
    samples: int = 90, centers: int | ArrayLike = 3, noise: float = 1, random_state: int | None = 0
) -> tuple[Floats, Indices]:
    """X in round clouds, and y, the cloud of each. `centers` is their positions, or a number for a ring."""
    rng = _generator(samples, noise, random_state)
    if np.ndim(centers) == 0:
        check_count("centers", centers)
        angles = 2 * np.pi * np.linspace(0, 1, np.asarray(centers).item(), endpoint=False)
        centers = max(3, len(angles)) * np.column_stack([np.sin(angles), np.cos(angles)])
    positions = as_samples(centers, name="centers")
    y = rng.permutation(samples) % len(positions)
    return rng.normal(positions[y], noise), y


def make_moons(
    samples: int = 100, noise: float = 0.2, random_state: int | None = 0
) -> tuple[Floats, Indices]:
    """X (m, 2) in two interlocking arcs that no straight line separates, and y, 0 or 1."""
    rng = _generator(samples, noise, random_state)
    y = rng.permutation(samples) % 2
    angles = rng.uniform(0, np.pi, samples)
    arc = np.column_stack([np.cos(angles), np.sin(angles)])
    return rng.normal(np.where(y[:, None], (1, 0.5) - arc, arc), noise), y


def make_signals(samples: int = 400, noise: float = 0, random_state: int | None = 0) -> tuple[Floats, Floats]:
    """Times (m,) from 0 to 1, and two sources (m, 2) to mix: a sine wave and a sawtooth."""
    rng = _generator(samples, noise, random_state)
    t = np.linspace(0, 1, samples, endpoint=False)
    return t, rng.normal(np.column_stack([np.sin(2 * np.pi * 5 * t), 2 * (8 * t % 1) - 1]), noise)


def _generator(samples: int, noise: float, random_state: int | None) -> "np.random.Generator":
    check_count("samples", samples)
    check_positive("noise", noise, or_zero=True)
    return np.random.default_rng(random_state)
