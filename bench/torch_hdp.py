"""Time one HDP training step with 256x256 networks, in Hindgain and in PyTorch.

Run it with `make bench-neural`. Both learn from one sample per step on one
thread, and are timed in CPU seconds, in turns, keeping the best of each.
"""

import argparse
import resource
import subprocess
import time
from collections.abc import Callable
from itertools import pairwise

import torch

HIDDEN = 256
TERMS = 7  # the B747's four errors, last input and two references
GAMMA = 0.9975
TURNS = 5
Step = Callable[[], None]


def layers(outputs: int) -> list[torch.nn.Linear]:
    sizes = [TERMS, HIDDEN, HIDDEN, outputs]
    return [torch.nn.Linear(a, b) for a, b in pairwise(sizes)]


def adam(net: list[torch.nn.Linear], rate: float) -> torch.optim.Adam:
    return torch.optim.Adam([p for layer in net for p in layer.parameters()], lr=rate, fused=True)


def descend(optimiser: torch.optim.Adam, loss: torch.Tensor) -> None:
    optimiser.zero_grad()
    loss.backward(inputs=optimiser.param_groups[0]["params"])
    optimiser.step()


def plant() -> tuple[torch.Tensor, torch.Tensor]:
    """Return a stable model and a stage cost. A step's time depends only on their shapes."""
    return 0.9 * torch.eye(TERMS + 1, TERMS) + 0.01, 0.01 * torch.eye(TERMS + 1)


def same_loop() -> Step:
    """The update of hdp/update.go, operation for operation."""
    actor, critic = layers(1), layers(TERMS)
    actor_adam, critic_adam = adam(actor, 2e-4), adam(critic, 1e-3)
    model, stage = plant()
    lens, root, strain = torch.eye(TERMS), 0.4 * torch.eye(TERMS), 3 * torch.eye(TERMS)
    linear = torch.full((TERMS, 1), -0.1)
    f = torch.randn(1, TERMS)

    def run(net: list[torch.nn.Linear], x: torch.Tensor) -> torch.Tensor:
        h = x @ lens
        for layer in net[:2]:
            h = torch.tanh(layer(h)) - torch.tanh(layer.bias)
        return torch.nn.functional.linear(h, net[2].weight)

    def clip(asked: torch.Tensor) -> torch.Tensor:
        return torch.clamp(asked, f[:, 4:5] - 0.2, f[:, 4:5] + 0.2).clamp(-3, 3)

    def step() -> None:
        nonlocal f
        asked = f @ linear + 3 * torch.tanh(run(actor, f))
        w = torch.cat([f, asked + (clip(asked) - asked).detach()], 1)
        ahead = w @ model
        with torch.no_grad():
            trust = 0.995 * (((ahead @ strain).square().sum() - 1) / 10).clamp(0, 1)
            quadratic = f @ root
            weight = 1 / (quadratic.square().sum() + 1e-4)
        target = (w @ stage * w).sum() + GAMMA * (ahead @ root + trust * run(critic, ahead)).square().sum()
        miss = torch.linalg.vector_norm(quadratic + run(critic, f)) - target.detach().sqrt()
        descend(actor_adam, weight * target)
        descend(critic_adam, weight * miss.square())
        with torch.no_grad():
            f = torch.cat([f, clip(asked + 0.1 * torch.randn(1, 1))], 1) @ model
            if torch.rand(()) < 0.01:
                f = torch.randn(1, TERMS)

    return step


def textbook_loop() -> Step:
    """HDP with plain networks and no limits: the least that PyTorch can be asked to do."""
    actor, critic = layers(1), layers(1)
    actor_adam, critic_adam = adam(actor, 3e-4), adam(critic, 3e-4)
    model, stage = plant()
    f = torch.randn(1, TERMS)

    def run(net: list[torch.nn.Linear], x: torch.Tensor) -> torch.Tensor:
        return net[2](torch.tanh(net[1](torch.tanh(net[0](x)))))

    def step() -> None:
        nonlocal f
        w = torch.cat([f, torch.tanh(run(actor, f))], 1)
        ahead = w @ model
        target = (w @ stage * w).sum() + GAMMA * run(critic, ahead).sum()
        miss = run(critic, f).sum() - target.detach()
        descend(actor_adam, target)
        descend(critic_adam, miss.square())
        f = ahead.detach() + 0.1 * torch.randn(1, TERMS)

    return step


def torch_seconds(step: Step, steps: int = 500) -> float:
    for _ in range(20):
        step()
    start = time.process_time()
    for _ in range(steps):
        step()
    return (time.process_time() - start) / steps


def hindgain_seconds(binary: str, steps: int = 10_000) -> float:
    """Time the Go benchmark as a process, less a run of one step for its set-up."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def run(count: int) -> float:
        start = spent()
        arguments = ["-test.run=^$", "-test.bench=Update/^hdp$/^256x1$", f"-test.benchtime={count}x", "-test.cpu=1"]
        output = subprocess.run([binary, *arguments], check=True, capture_output=True, text=True).stdout
        if "ns/op" not in output:
            raise SystemExit(f"{binary} ran no benchmark; build it with: go test -c ./hdp")
        return spent() - start

    return (run(steps + 1) - run(1)) / steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the test binary of package hdp")
    binary = parser.parse_args().binary
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    same, textbook = same_loop(), textbook_loop()
    turns = [(hindgain_seconds(binary), torch_seconds(same), torch_seconds(textbook)) for _ in range(TURNS)]
    ours, *theirs = (min(times) for times in zip(*turns, strict=True))
    print(f"One HDP training step, 256x256 networks, one sample (PyTorch {torch.__version__})")
    print(f"{'Hindgain':24}{ours * 1e6:8.1f} us")
    for name, seconds in zip(["PyTorch, same loop", "PyTorch, textbook loop"], theirs, strict=True):
        print(f"{name:24}{seconds * 1e6:8.1f} us  {seconds / ours:5.1f} times as long")


if __name__ == "__main__":
    main()
