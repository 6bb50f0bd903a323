"""Exact costs of two gains on a batch of plants: validate_linear.py GAINS PROBLEM PLANT SAMPLES."""

import json
import sys

import numpy as np
from common import Array, baseline, load, weights

CHUNK = 500  # plants at once: small enough to stay in cache


def costs(loop: Array, stage: Array, first: Array) -> Array:
    """Sums the Gramian by doubling, which also shows which loops are unstable."""
    w = np.broadcast_to(first, loop.shape).copy()
    with np.errstate(all="ignore"):
        for _ in range(40):
            w += loop @ w @ loop.transpose(0, 2, 1)
            loop = loop @ loop
            size = np.einsum("kij,kij->k", loop, loop)
            if not ((size > 1e-20) & (size < 1e200)).any():
                break
        return np.where(size <= 1e-20, np.einsum("ij,kij->k", stage, w), np.inf)


def main(gains: str, problem_path: str, plant_path: str, samples: str) -> None:
    problem, plant = load(problem_path), load(plant_path)
    a, b, spread = np.array(plant["A"]), np.array(plant["B"]), plant["uncertainty"]
    q, r = weights(problem)
    with open(gains) as text:
        entrants = {"candidate": np.array(json.load(text)["K"]), "baseline": baseline(problem)}
    rng, eye = np.random.default_rng(0), np.eye(len(q))
    results: dict[str, list[Array]] = {name: [] for name in entrants}
    for _ in range(int(samples) // CHUNK):
        drawn_a = a + (a - eye) * spread["dynamics"] * np.clip(rng.standard_normal((CHUNK, *a.shape)) / 3, -1, 1)
        drawn_b = b + b * spread["input"] * np.clip(rng.standard_normal((CHUNK, *b.shape)) / 3, -1, 1)
        for name, k in entrants.items():
            results[name].append(costs(drawn_a - drawn_b @ k, np.diag(q) + k.T @ np.diag(r) @ k, np.diag(0.01 / q)))
    print(json.dumps({"median": float(np.median(np.concatenate(results["candidate"])))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
