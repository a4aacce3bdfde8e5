"""Builds gonum's k-d tree from a NumPy array, and queries it in a pool of processes.

There is no binding code, and none for pickling: the tree's fields are all exported.
"""

# needs: go
import functools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np

import ndbridge as nd

kdtree = nd.go.load("gonum.org/v1/gonum/spatial/kdtree@v0.17.0")


def nearest_distances(tree: Any, queries: np.ndarray) -> np.ndarray:
    squared = [tree.Nearest(kdtree.Point(query))[1] for query in queries]
    return np.sqrt(squared)


def main() -> None:
    rng = np.random.default_rng(0)
    stars, probes = rng.normal(size=(20_000, 3)), rng.normal(size=(400, 3))
    tree = kdtree.New(kdtree.Points(stars), bounding=False)

    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        parts = pool.map(functools.partial(nearest_distances, tree), np.split(probes, 2))
        distances = np.concatenate(list(parts))

    print(f"A tree of {len(tree):,} stars answered {len(probes)} queries in two processes.")
    print(f"The median distance to the nearest star is {np.median(distances):.4f}.")
    brute_force = [np.linalg.norm(stars - probe, axis=1).min() for probe in probes]
    np.testing.assert_allclose(distances, brute_force)


if __name__ == "__main__":
    main()
