"""Model-free policy iteration: fit_quadratic.py qlearn|irl onepass|textbook DATA PROBLEM DT.

onepass accumulates the Gram matrix of whitened quadratic features, which is as
accurate as QR and much faster. textbook calls lstsq on all rows in every round.
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from common import Array, baseline, blocks, load, weights

ROUNDS = 9


def products(z: Array) -> Array:
    """Returns the quadratic monomials of z's rows, in the order of triu_indices."""
    n = len(z)
    out, at = np.empty((n * (n + 1) // 2, z.shape[1])), 0
    for i in range(n):
        np.multiply(z[i], z[i:], out=out[at : at + n - i])
        at += n - i
    return out


def coefficients(s: Array) -> Array:
    return np.asarray((s + s.T - np.diag(np.diag(s)))[np.triu_indices(len(s))])


def features(method: str, data: str, problem: dict[str, Any], white: list[Array]) -> Iterator[tuple[Array, Array]]:
    """Yields the monomials of the whitened [x; u] and the change of those of x; fills white."""
    n = len(problem["states"])
    for block, valid in blocks(data, problem, 1 << 16):
        z, after = block[:, :-1][:, valid], block[:n, 1:][:, valid]
        if not white:
            white.append(np.linalg.inv(np.linalg.cholesky(z @ z.T / z.shape[1])))
        halfway = white[0][:, :n] @ np.linalg.inv(white[0][:n, :n]) / 2
        z, after = white[0] @ z, white[0][:n, :n] @ after
        for start in range(0, z.shape[1], 2048):  # small enough to stay in cache
            now, later = z[:, start : start + 2048], after[:, start : start + 2048]
            change = products(later) - products(now[:n])
            if method == "irl":  # the state at the middle of the step
                now = now + halfway @ (later - now[:n])
            yield products(now), change


def main(method: str, mode: str, data: str, problem_path: str, step: str) -> None:
    problem, dt = load(problem_path), float(step)
    q, r = weights(problem)
    n, m, k = len(q), len(r), baseline(problem)
    white: list[Array] = []
    if mode == "onepass":
        gram: Any = 0.0
        cross: Any = 0.0
        for phi, change in features(method, data, problem, white):
            gram, cross = gram + phi @ phi.T, cross + phi @ change.T
        left, right = np.eye(len(gram)), np.linalg.solve(gram, cross)
    else:
        left, right = (np.hstack(part).T for part in zip(*features(method, data, problem, white), strict=True))
    raw = np.linalg.inv(white[0])

    def whitened(s: Array) -> Array:
        return coefficients(raw.T @ s @ raw)

    for _ in range(ROUNDS):
        # Both methods solve change·w + terms in u + Kx = -stage cost.
        off = np.c_[k, np.eye(m)]
        stage = np.zeros((n + m, n + m))
        stage[:n, :n] = np.diag(q) + k.T @ (r[:, None] * k)
        axes = np.eye(n + m)
        if method == "irl":
            extra = [-2 * dt * r[i] * np.outer(off[i], axes[j]) for i in range(m) for j in range(n)]
            stage *= dt
        else:
            extra = [-2 * np.outer(off[i], axes[j]) for i in range(m) for j in range(n)]
            extra += [-np.outer(off[i], off[j]) * (1 + (i != j)) for i in range(m) for j in range(i, m)]
            stage = np.diag(np.r_[q, r])
        system = np.c_[right, left @ np.array([whitened(e) for e in extra]).T]
        size = np.linalg.norm(system, axis=0)
        solution = (np.linalg.lstsq(system / size, -left @ whitened(stage))[0] / size)[right.shape[1] :]
        linear = solution[: m * n].reshape(m, n)
        if method == "irl":
            k = linear
        else:
            upper = np.zeros((m, m))
            upper[np.triu_indices(m)] = solution[m * n :]
            k = k + np.linalg.solve(upper + np.triu(upper, 1).T, linear)
    print(json.dumps({"K": k.tolist()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
