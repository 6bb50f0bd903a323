"""Least squares for A and B in one pass, then Riccati: fit_linear.py plain|filtered DATA PROBLEM."""

import json
import sys

import numpy as np
from common import blocks, load, weights
from scipy.linalg import solve_discrete_are

POLE = 0.98


def main(mode: str, data: str, problem_path: str) -> None:
    if mode == "filtered":
        from scipy.signal import lfilter  # half a second to import, so only when needed
    problem = load(problem_path)
    q, r = weights(problem)
    n, size = len(q), len(q) + len(r)
    gram, memory = np.zeros((size, size + n)), np.zeros((size + n, 1))
    for z, valid in blocks(data, problem, 1 << 15):
        rows = np.empty((size + n, len(valid)))
        rows[:size] = z[:, :-1]
        np.subtract(z[:n, 1:], z[:n, :-1], out=rows[size:])
        rows[:, ~valid] = 0
        if mode == "filtered":
            rows, memory = lfilter([1 - POLE], [1, -POLE], rows, zi=memory)
        gram += rows[:size] @ rows.T
    g = np.linalg.solve(gram[:, :size], gram[:, size:]).T
    a, b = np.eye(n) + g[:, :n], g[:, n:]
    p = solve_discrete_are(a, b, np.diag(q), np.diag(r))
    print(json.dumps({"K": np.linalg.solve(np.diag(r) + b.T @ p @ b, b.T @ p @ a).tolist()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
