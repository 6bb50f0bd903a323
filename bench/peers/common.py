"""What the NumPy peers share: reading problems and streaming episodes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import yaml
from numpy.typing import NDArray

Array = NDArray[np.float64]


def load(path: str) -> dict[str, Any]:
    with open(path) as text:
        document: dict[str, Any] = yaml.load(text, yaml.CSafeLoader)
    return document


def weights(problem: dict[str, Any]) -> tuple[Array, Array]:
    """Returns the diagonals of Q and R."""
    return np.array(problem["cost"]["Q"], float), np.array(problem["cost"]["R"], float)


def baseline(problem: dict[str, Any]) -> Array:
    """Returns the problem's PD loops as a gain."""
    states, inputs = problem["states"], problem["inputs"]
    k = np.zeros((len(inputs), len(states)))
    for loop in problem["baseline"]["pid"]:
        row = k[inputs.index(loop["input"])]
        row[states.index(loop["state"])], row[states.index(loop["rate"])] = loop["p"], loop["d"]
    return k


def blocks(path: str, problem: dict[str, Any], rows: int) -> Iterator[tuple[Array, NDArray[np.bool_]]]:
    """Yields [x; u], a row per signal, and which of its columns start a transition."""
    names = ["x_" + s for s in problem["states"]] + ["u_" + s for s in problem["inputs"]]
    carried, carried_id = np.zeros((len(names), 1)), -1
    for batch in pq.ParquetFile(path).iter_batches(rows, columns=["episode_id", *names]):
        z = np.empty((len(names), batch.num_rows + 1))
        z[:, :1] = carried
        for i in range(len(names)):
            z[i, 1:] = batch.column(i + 1).to_numpy(zero_copy_only=False)
        ids = np.r_[carried_id, batch.column(0).to_numpy()]
        carried, carried_id = z[:, -1:].copy(), ids[-1]
        yield z, ids[1:] == ids[:-1]
