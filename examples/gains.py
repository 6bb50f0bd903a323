"""Runs a Hindgain gain file of kind linear, basis or mlp with NumPy.

As a program, `python gains.py gains.json` checks itself on the file's test vectors.
"""

import json
import sys
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = NDArray[np.float64]


class Controller:
    """Call `step` once every `gains["dt"]` seconds."""

    def __init__(self, gains: dict[str, Any]) -> None:
        if gains["format_version"] != 1 or gains["kind"] == "pid":
            raise ValueError("not a version 1 gain file of kind linear, basis or mlp")
        self.gains = gains
        self.terms = gains.get("terms") or [{"of": "error", "signal": name} for name in gains["states"]]
        self.u0 = self._per_input("u0", 0)
        self.high = self._per_input("u_max", np.inf)
        self.low = self._per_input("u_min", -np.inf) if "u_min" in gains else -self.high
        self.slew = self._per_input("u_rate", np.inf) * gains["dt"]
        self.last = self.u0
        self.integral = np.zeros(len(gains["states"]))
        depth = max(term.get("lag", 0) for term in self.terms)
        self.past: deque[dict[str, Vector]] = deque(maxlen=depth + 1)

    def _per_input(self, key: str, absent: float) -> Vector:
        values = np.array(self.gains.get(key), dtype=float)  # null becomes NaN
        filled = np.where(np.isnan(values), absent, values)
        return np.broadcast_to(filled, len(self.gains["inputs"]))

    def _index(self, term: dict[str, Any]) -> int:
        names: list[str] = self.gains["inputs" if term["of"] == "input" else "states"]
        return [name.lower() for name in names].index(term["signal"].lower())

    def _law(self, f: Vector) -> Vector:
        g = self.gains
        if g["kind"] == "basis":
            f = np.array([f[factors].prod() for factors in g["monomials"]])
        u: Vector = self.u0 - np.array(g["K"]) @ f
        if g["kind"] == "mlp":
            for layer in g["network"]["layers"]:
                f = np.tanh(np.array(layer["W"]) @ f + layer["b"])
            u += f * g["network"]["scale"]
        return u

    def step(self, x: ArrayLike, ref: ArrayLike = 0) -> Vector:
        """Returns the input for the measured state and the reference."""
        state = np.array(x, dtype=float)
        target = np.zeros_like(state) + np.array(ref, dtype=float)
        now: dict[str, Vector] = {"state": state, "ref": target}
        now["error"], now["integral"] = state - target, self.integral
        now["input"] = np.zeros_like(self.u0)
        while len(self.past) != self.past.maxlen:  # history starts at the first values
            self.past.append(dict(now))
        self.past.appendleft(now)
        f = np.array([self.past[t.get("lag", 0)][t["of"]][self._index(t)] for t in self.terms])
        asked = self._law(f)
        u = np.clip(asked, self.last - self.slew, self.last + self.slew)
        u = np.clip(u, self.low, self.high)
        self.last, now["input"] = u.copy(), u - self.u0
        for position, term in enumerate(self.terms):
            if term["of"] == "integral":
                change = now["error"][self._index(term)] * self.gains["dt"]
                nudged = f.copy()
                nudged[position] += change
                if not np.any((self._law(nudged) - asked) * (asked - u) > 0):
                    self.integral[self._index(term)] = nudged[position]
        return u


def main() -> None:
    gains = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8-sig"))
    controller = Controller(gains)
    for call in gains["test_vectors"]:
        u = controller.step(call["x"], call["ref"])
        np.testing.assert_allclose(u, call["u"], rtol=1e-7, atol=1e-12)
    print(len(gains["test_vectors"]), "test vectors match")


if __name__ == "__main__":
    main()
