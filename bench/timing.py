"""Times whole processes and prints Markdown rows."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path | int | float]

# OpenBLAS picks its fastest kernels only when nothing overrides it.
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
REPEATS, PATIENCE_S = 5, 12.0


@dataclass
class Timing:
    seconds: float
    megabytes: float
    stdout: str


def once(command: Command, threads: int | None = None) -> Timing:
    environment = ENVIRONMENT | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
    with tempfile.TemporaryFile("w+") as out:
        start = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], stdout=out, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"failed: {' '.join(map(str, command))}")
        out.seek(0)
        return Timing(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), out.read())


def best(command: Command, before: Callable[[], object] = lambda: None, blas: bool = False) -> Timing:
    """The fastest of a few runs. With blas, they alternate between one thread and all."""
    runs: list[Timing] = []
    while len(runs) < REPEATS and sum(r.seconds for r in runs) < PATIENCE_S:
        before()
        runs.append(once(command, 1 if blas and len(runs) % 2 == 0 else None))
    return min(runs, key=lambda r: r.seconds)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|" + "-|" * len(titles))


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def versus(work: str, ours: Timing, peer: str, theirs: Timing) -> None:
    ratio = theirs.seconds / ours.seconds
    row(work, f"{ours.seconds:.3g}", f"{ours.megabytes:.0f}", peer, f"{theirs.seconds:.3g}", f"{ratio:.1f}×")
