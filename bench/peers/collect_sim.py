"""Flies all episodes at once and writes Parquet: collect_sim.py PROBLEM PLANT EPISODES OUT."""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from common import baseline, load, weights

POLE = 0.9


def main(problem_path: str, plant_path: str, count: str, out: str) -> None:
    problem, plant, episodes = load(problem_path), load(plant_path), int(count)
    a, b, k = np.array(plant["A"]), np.array(plant["B"]), baseline(problem)
    q, r = weights(problem)
    rows = round(problem["collect"]["seconds"] / plant["dt"]) + 1
    rng = np.random.default_rng(0)
    x, u = np.empty((rows, len(q), episodes)), np.empty((rows, len(r), episodes))
    dither = rng.standard_normal((rows, len(r), episodes))
    dither *= (0.1 / np.sqrt(r))[:, None]
    dither[1:] *= np.sqrt(1 - POLE**2)
    x[0] = rng.standard_normal(x.shape[1:]) * (0.1 / np.sqrt(q))[:, None]
    for t in range(rows):
        u[t] = dither[t] - k @ x[t]
        if t + 1 < rows:
            x[t + 1] = a @ x[t] + b @ u[t]
            dither[t + 1] += POLE * dither[t]
    columns = {"episode_id": np.repeat(np.arange(episodes), rows), "time": np.tile(np.arange(rows) * plant["dt"], episodes)}
    for prefix, names, values in (("x_", "states", x), ("u_", "inputs", u), ("dither_", "inputs", dither)):
        columns |= {prefix + name: values[:, i].T.ravel() for i, name in enumerate(problem[names])}
    pq.write_table(pa.table(columns), out, use_dictionary=False, write_statistics=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
