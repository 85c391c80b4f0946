"""Find the k points nearest to each query: exactly, by brute force, in bounded memory.

The idea is one line, `np.argsort(distances, kind="stable")[:, :k]`. But 20,000 queries against 20,000
points make 3.2 GB of distances, and sorting them all is wasted work. So queries go through in blocks.
A quick, rough score for every pair picks a shortlist, and only the shortlist is measured and sorted.
"""

from collections.abc import Callable, Iterator

import numpy as np

from .checks import Floats, Indices

BLOCK = 2**18  # numbers in one working array: 2 MB


def nearest(points: Floats, queries: Floats, k: int, metric: str) -> tuple[Floats, Indices]:
    """Distances and indices, both (queries, k), nearest first. Equally near points keep their order."""
    measure, rough = (euclidean, _rough_euclidean) if metric == "euclidean" else (manhattan, _rough_manhattan)
    scores, rounding = rough(points - points[0], queries - points[0])  # smaller numbers round less
    distances = np.empty((len(queries), k))
    indices = np.empty((len(queries), k), dtype=np.intp)
    for block in _blocks(len(queries), len(points)):
        rows, candidates = _shortlist(scores(block), k, rounding[block])
        lengths = np.empty(len(rows))
        for part in _blocks(len(rows), points.shape[1]):  # if all points tie, all are on the shortlist
            gaps = queries[block].take(rows[part], axis=0) - points.take(candidates[part], axis=0)
            lengths[part] = measure(gaps)
        best = _k_smallest_of_each_row(rows, lengths, k)
        distances[block], indices[block] = lengths[best], candidates[best]
    return distances, indices


def euclidean(gaps: Floats) -> Floats:
    """√Σ (q - p)², as the crow flies, for each row q - p."""
    lengths: Floats = np.sqrt(np.einsum("ij,ij->i", gaps, gaps))
    return lengths


def manhattan(gaps: Floats) -> Floats:
    """Σ |q - p|, along the streets of a grid, for each row q - p."""
    lengths: Floats = np.einsum("ij->i", np.abs(gaps))
    return lengths


# A rough score orders the points as the distance from one query does, but for rounding. Each comes as a
# function from a block of queries to their scores (block, points), and a bound on each query's rounding.
Rough = tuple[Callable[[slice], Floats], Floats]


def _rough_euclidean(p: Floats, q: Floats) -> Rough:
    """‖q - p‖² = ‖q‖² - 2 q·p + ‖p‖². The first term is the same for all p; the rest is a matrix product."""
    p_squared = euclidean(p) ** 2
    left, right = np.column_stack([q, np.ones(len(q))]), np.vstack([-2 * p.T, p_squared])
    rounding = 8 * len(right) * np.finfo(float).eps * (euclidean(q) ** 2 + p_squared.max())
    return lambda block: left[block] @ right, rounding


def _rough_manhattan(p: Floats, q: Floats) -> Rough:
    """|q - p| = 2 max(q, p) - q - p. Halve it, drop q likewise, and add it up in single precision."""
    q = np.clip(q, p.min(axis=0), p.max(axis=0))  # from outside, the way to every p enters at one place
    unit = np.abs(p).max() or 1
    p, q = p / unit, q / unit
    across, down = p.T.astype(np.float32, order="C"), q.T.astype(np.float32, order="C")
    start = across.sum(axis=0) / -2

    def scores(block: slice) -> Floats:
        total = np.tile(start, (len(q[block]), 1))
        for q_feature, p_feature in zip(down[:, block], across, strict=True):
            total += np.maximum(q_feature[:, None], p_feature)
        return total

    return scores, 4 * (len(across) + 1) * np.finfo(np.float32).eps * (manhattan(q) + manhattan(p).max())


def _blocks(rows: int, width: int) -> Iterator[slice]:
    height = max(1, BLOCK // width)
    return (slice(start, start + height) for start in range(0, rows, height))


def _shortlist(scores: Floats, k: int, rounding: Floats) -> tuple[Indices, Indices]:
    """Rows and columns of the scores that could be among the k smallest of their row, row by row."""
    # Hold heats: no score worse than the kth best of their winners can be among the k best of all.
    height, width = scores.shape
    size = int(np.sqrt(width / k))
    heats = width // size
    winners = scores[:, : size * heats].reshape(height, size, heats).min(axis=1)
    limit = np.sort(winners)[:, k - 1] + rounding.astype(scores.dtype)
    return np.divmod(np.flatnonzero(scores <= limit[:, None]), width)


def _k_smallest_of_each_row(rows: Indices, values: Floats, k: int) -> Indices:
    """Positions in `values`, where rows of uneven length lie end to end."""
    counts = np.bincount(rows)
    starts = np.cumsum(counts) - counts
    table = np.full((len(counts), counts.max()), np.inf)
    table[rows, np.arange(len(rows)) - starts[rows]] = values
    return starts[:, None] + np.argsort(table, kind="stable")[:, :k]
