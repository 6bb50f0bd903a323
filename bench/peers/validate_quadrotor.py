"""Flies the quadrotor's cascade: validate_quadrotor.py numpy|control GAINS SAMPLES.

numpy steps all samples at once. control flies them one by one with python-control,
on the same equations, and only the candidate. Both follow data/quadrotor-position.
"""

import json
import sys
from typing import Any

import numpy as np
from common import Array

DT, SUBSTEPS, STEPS = 0.01, 10, 2000
H = DT / SUBSTEPS
MASS, GRAVITY = 2.0, 9.8
INERTIA = np.array([[5.1e-3], [5.1e-3], [10.2e-3]])
UP = np.array([[0.0], [0.0], [1.0]])
NOISE = np.array([0.002, 0.01, 0.1] * 3)[:, None]
WEIGHTS = np.array([100.0, 100.0, 0.0] * 3)
NEXT, LAST = [1, 2, 0], [2, 0, 1]


def spiral() -> Array:
    t = np.arange(STEPS) * DT
    sin, cos = np.sin(t / 2), np.cos(t / 2)
    return np.array([2 * sin, cos, -sin / 2, 2 * cos, -sin, -cos / 2, 0.8 * t, 0.8 + 0 * t, 0 * t]).T[:, :, None]


class Fleet:
    """Vehicles in columns. The state's rows are p, v, a, w, the sensed acceleration and the aim."""

    def __init__(self, rng: np.random.Generator, count: int) -> None:
        self.mass = MASS * rng.uniform(0.9, 1.1, count)
        inertia = INERTIA * rng.uniform(0.8, 1.2, (3, count))
        self.fall = rng.uniform(-1, 1, (3, count)) / self.mass - GRAVITY * UP
        self.authority, self.gyro = INERTIA / inertia, (inertia[NEXT] - inertia[LAST]) / inertia

    @staticmethod
    def axis(a: Array) -> Array:
        x, y, z = a
        level = x * x + y * y
        s = 2 / (4 + level + z * z)
        return np.array([s * (x * z + 2 * y), s * (y * z - 2 * x), 1 - s * level])

    def turn(self, a: Array, w: Array, spin: Array) -> tuple[Array, Array]:
        w1, w2 = w[NEXT], w[LAST]
        return w + 0.5 * (a[NEXT] * w2 - a[LAST] * w1) + a * (0.25 * (a * w).sum(0)), spin + self.gyro * w1 * w2

    def step(self, state: Array, command: Array) -> tuple[Array, Array]:
        """Returns the next state and the force exerted beyond hover."""
        p, v, a, w, sensed, aim = state.reshape(6, 3, -1)
        want, before, mean = command + MASS * GRAVITY * UP, v, np.zeros_like(v)
        want[2] = np.maximum(want[2], 0.1 * MASS * GRAVITY)
        target = np.array([-want[1], want[0], 0 * want[2]]) * (2 / (np.sqrt((want * want).sum(0)) + want[2]))
        for _ in range(SUBSTEPS):
            rate = (target - aim) * (-np.expm1(-H / 0.02) / H)
            spin = (400 * (aim - a) + 32 * (rate - w)) * self.authority
            da1, dw1 = self.turn(a, w, spin)
            da2, dw2 = self.turn(a2 := a + H / 2 * da1, w + H / 2 * dw1, spin)
            da3, dw3 = self.turn(a3 := a + H / 2 * da2, w + H / 2 * dw2, spin)
            da4, dw4 = self.turn(a4 := a + H * da3, w + H * dw3, spin)
            first, middle = self.axis(a), self.axis(a2) + self.axis(a3)
            sixth = np.maximum(0, (want * first).sum(0)) / 6
            force = (first + self.axis(a4) + 2 * middle) * sixth
            a, w = a + H / 6 * (da1 + da4 + 2 * (da2 + da3)), w + H / 6 * (dw1 + dw4 + 2 * (dw2 + dw3))
            p = p + H * (v + H / 2 * self.fall + (first + middle) * (H * sixth / self.mass))
            v, aim, mean = v + H * (self.fall + force / self.mass), aim + H * rate, mean + force
        sensed = sensed - np.expm1(-0.1) * ((v - before) / DT - sensed)
        return np.concatenate([p, v, a, w, sensed, aim]), mean / SUBSTEPS - MASS * GRAVITY * UP


MEASURED = [0, 3, 12, 1, 4, 13, 2, 5, 14]


def advance(fleet: Fleet, k: Array, z: Array, ref: Array, noise: Array) -> Array:
    """Steps the loop. z is the state, the integral of the position error, and the cost so far."""
    miss = z[MEASURED] - ref
    read = miss + noise
    state, force = fleet.step(z[:18], -(k[:, :9] @ read + k[:, 9:18] @ ref + k[:, 18:] @ z[18:21]))
    return np.concatenate([state, z[18:21] + DT * read[::3], z[21:] + DT * (WEIGHTS @ miss**2 + (force**2).sum(0))])


def main(mode: str, gains_path: str, samples: str) -> None:
    with open(gains_path) as text:
        gains = json.load(text)
    candidate, pid = np.zeros((3, 21)), np.zeros((3, 21))
    for column, term in zip(np.array(gains["K"]).T, gains["terms"], strict=True):
        at = gains["states"].index(term["signal"])
        candidate[:, {"error": at, "ref": 9 + at, "integral": 18 + at // 3}[term["of"]]] = column
    for i in range(3):
        pid[i, [3 * i, 3 * i + 1, 18 + i]] = 12, 15, 4
    path, count = spiral(), int(samples)
    if mode == "numpy":
        for k in (pid, candidate):
            rng = np.random.default_rng(0)
            fleet, z = Fleet(rng, count), np.zeros((22, count))
            z[MEASURED] = path[0]
            for ref in path:
                z = advance(fleet, k, z, ref, NOISE * rng.standard_normal((9, count)))
        print(json.dumps({"median": float(np.median(z[21]))}))
        return
    import control

    def update(_: float, z: Array, u: Array, params: dict[str, Any]) -> Array:
        return advance(params["fleet"], candidate, z[:, None], u[:9, None], u[9:, None]).ravel()

    loop, rng = control.nlsys(update, None, states=22, inputs=18, dt=DT), np.random.default_rng(0)
    start = np.zeros(22)
    start[MEASURED] = path[0, :, 0]
    for _ in range(count):
        inputs = np.r_[path[:, :, 0].T, NOISE * rng.standard_normal((9, STEPS))]
        response = control.input_output_response(loop, np.arange(STEPS) * DT, inputs, start, params={"fleet": Fleet(rng, 1)})
    print(json.dumps({"last": float(response.states[21, -1])}))


if __name__ == "__main__":
    main(*sys.argv[1:])
