"""Times Hindgain's commands, alone and beside peers: run.py [GROUP...]. `make bench` calls it.

It imports nothing large, because a child's peak memory starts from its parent's.
"""

import json
import math
import shutil
import sys
import tempfile
from pathlib import Path

from timing import Command, Timing, best, header, once, row, versus

ROOT = Path(__file__).resolve().parent.parent
HINDGAIN, SYNTHLOG = ROOT / "bin/hindgain", ROOT / "bin/tools/synthlog"
WING = ROOT / "data/wing-lateral"
PEER_COLUMNS = ("Work", "Hindgain, s", "MB", "Peer", "Peer, s", "Ratio")


def ours(*arguments: str | Path | int) -> Timing:
    """Runs a command whose last argument is its output, which starts absent."""
    out = Path(str(arguments[-1]))
    return best([HINDGAIN, *arguments[:-1], "--quiet", "-o", out], lambda: remove(out))


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def script(name: str, *arguments: str | Path | int | float) -> Command:
    return [sys.executable, ROOT / "bench/peers" / name, *arguments]


def fly(example: Path, episodes: int, out: Path) -> Timing:
    return ours("collect", "sim", example / "problem.yaml", "--plant", example / "plant.yaml", "--episodes", episodes, out)


def same_gain(gains: Path, peer: Timing) -> Timing:
    """Stops unless the peer found our gain, so that the two did the same work."""
    a, b = ([v for row in json.loads(text)["K"] for v in row] for text in (gains.read_text(), peer.stdout))
    if not math.dist(a, b) < 1e-6 * math.hypot(*a):
        sys.exit(f"the peer's gain differs from {gains}")
    return peer


def stages(work: Path) -> None:
    header("Example", "Episodes", "Samples", "collect, s", "fit, s", "validate, s", "with HTML, s")
    data, gains, report = work / "run.parquet", work / "gains.json", work / "report.json"
    for name in ("wing-longitudinal", "wing-lateral", "quadrotor"):
        example = ROOT / "data" / name
        for episodes, samples in ((10, 500), (100, 5000)):
            validate = ("deploy", "validate", gains, "--plant", example / "plant.yaml", "--samples", str(samples))
            times = fly(example, episodes, data), ours("fit", data, gains), ours(*validate, report)
            page = ours(*validate, "--html", work / "report.html", report)
            row(name, str(episodes), str(samples), *(f"{t.seconds:.3f}" for t in (*times, page)))


def fit(work: Path) -> None:
    header(*PEER_COLUMNS)
    data, gains, problem = work / "run.parquet", work / "gains.json", WING / "problem.yaml"
    once([HINDGAIN, "collect", "sim", problem, "--plant", WING / "plant.yaml", "--episodes", 5000, "-o", data])
    mine = ours("fit", data, gains)
    for mode, label in (("filtered", "NumPy and pyarrow, one filter"), ("plain", "the same, plain least squares")):
        theirs = same_gain(gains, best(script("fit_linear.py", mode, data, problem), blas=True))
        versus("Default fit, 10M rows × 11 signals", mine, label, theirs)
    tenfold = once([HINDGAIN, "fit", *links(data, 10), "-o", gains])
    row("Default fit, 100M rows", f"{tenfold.seconds:.3g}", f"{tenfold.megabytes:.0f}", "", "", "")


def links(path: Path, count: int) -> list[Path]:
    names = [path.with_stem(f"{path.stem}-{i}") for i in range(count)]
    for name in names:
        name.hardlink_to(path)
    return names


def model_free(work: Path) -> None:
    header(*PEER_COLUMNS)
    data, gains, problem = work / "run.parquet", work / "gains.json", WING / "problem.yaml"
    out = work / "peer.parquet"
    theirs = best(script("collect_sim.py", problem, WING / "plant.yaml", 1000, out), lambda: remove(out), blas=True)
    versus("`collect sim`, 2M rows", fly(WING, 1000, data), "NumPy and pyarrow", theirs)
    for method in ("qlearn", "irl"):
        mine = ours("fit", data, "--method", method, gains)
        for mode, label in (("onepass", "NumPy, one pass"), ("textbook", "textbook `lstsq`")):
            theirs = best(script("fit_quadratic.py", method, mode, data, problem, 0.01), blas=mode == "onepass")
            versus(f"`{method}`, 2M rows", mine, label, same_gain(gains, theirs))


def validation(work: Path) -> None:
    header(*PEER_COLUMNS)
    data, gains, report = work / "run.parquet", work / "gains.json", work / "report.json"

    def validate(example: Path, episodes: int, samples: int) -> Timing:
        fly(example, episodes, data)
        once([HINDGAIN, "fit", data, "-o", gains])
        return ours("deploy", "validate", gains, "--plant", example / "plant.yaml", "--samples", samples, report)

    def same_cost(peer: Timing) -> Timing:
        median = json.loads(report.read_text())["candidate"]["cost_quantiles"]["p50"]
        if not math.isclose(json.loads(peer.stdout)["median"], median, rel_tol=0.1):
            sys.exit(f"the peer's median cost, {peer.stdout}, differs from ours, {median}")
        return peer

    mine = validate(WING, 10, 10_000)
    theirs = best(script("validate_linear.py", gains, WING / "problem.yaml", WING / "plant.yaml", 10_000), blas=True)
    versus("Validation, 10,000 linear samples", mine, "vectorised NumPy", same_cost(theirs))
    work_done, mine = "Validation, 1,000 nonlinear quadrotors", validate(ROOT / "data/quadrotor-position", 20, 1000)
    versus(work_done, mine, "vectorised NumPy", same_cost(best(script("validate_quadrotor.py", "numpy", gains, 1000), blas=True)))
    one, three = (once(script("validate_quadrotor.py", "control", gains, flights)) for flights in (1, 3))
    projected = Timing(one.seconds + (three.seconds - one.seconds) / 2 * 1999, 0, "")
    versus(work_done, mine, "python-control, projected from 3 flights", projected)


def imports(work: Path) -> None:
    header(*PEER_COLUMNS)
    out = work / "run.parquet"
    for kind, log in (("ULog", work / "big.ulg"), ("DataFlash", work / "big.bin")):
        for ballast, mix in ((8, ""), (0, ", loop records alone")):
            once([SYNTHLOG, "-format", kind.lower(), "-mb", 500, "-ballast", ballast, "-o", log])
            versus(f"{kind} import, 500 MB{mix}", ours("collect", "log", log, out), "`md5sum`", best(["md5sum", log]))
            remove(log)
    table = work / "big.csv"
    fly(WING, 1900, out)
    once(script("import_csv.py", "write", out, table))
    mine = ours("collect", "log", table, "--problem", WING / "problem.yaml", out)
    for engine, label in (("c", "pandas"), ("pyarrow", "pandas, pyarrow engine")):
        theirs = best(script("import_csv.py", engine, table, out), lambda: remove(out))
        versus(f"CSV import, {table.stat().st_size / 1e6:.0f} MB", mine, label, theirs)


def fleet(work: Path, count: int = 1000, few: int = 100) -> None:
    header("Work", "Seconds", "MB")
    for folder, logs in (("logs", count), ("some", few)):
        once([SYNTHLOG, "-count", logs, "-vehicles", logs // 20, "-hz", 50, "-ballast", 0, "-o", work / folder])
    once([SYNTHLOG, "-hz", 400, "-ballast", 8, "-o", work / "flight.ulg"])

    def report(label: str, timing: Timing) -> float:
        row(label, f"{timing.seconds:.3g}", f"{timing.megabytes:.0f}")
        return timing.seconds

    def batch(folder: str, out: str, jobs: int) -> Timing:
        return once([HINDGAIN, "batch", work / folder, "-o", work / out, "--jobs", jobs])

    report("`tune`, one 60 s log at 400 Hz", ours("tune", work / "flight.ulg", work / "tuned"))
    report(f"`batch`, {few} logs, two cores", batch("some", "few", 2))
    one = report(f"`batch`, {count:,} logs, one core", batch("logs", "one", 1))
    two = report(f"`batch`, {count:,} logs, two cores", batch("logs", "two", 2))
    report("the same again, with nothing new", batch("logs", "two", 2))
    row("Speed-up from one core to two", f"{one / two:.2f}×", "")


def main(wanted: list[str]) -> None:
    for group in (stages, fit, model_free, validation, imports, fleet):
        if not wanted or group.__name__ in wanted:
            with tempfile.TemporaryDirectory() as work:
                group(Path(work))


if __name__ == "__main__":
    main(sys.argv[1:])
