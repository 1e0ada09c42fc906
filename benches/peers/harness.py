"""What every area's comparison shares: building, one core, the rule for timing, and the CSV."""

import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[2]
T = TypeVar("T")

# `benches/src/lib.rs` and `bnlearn.R` time by the same rule.
BUDGET_SECONDS = 2.0
MIN_RUNS = 2
MAX_RUNS = 20

# Two qualities agree if they differ by at most this share of the larger.
TOLERANCE = 0.01
PREDICTION_TOLERANCE = 0.001


@dataclass(frozen=True)
class Measurement:
    """CPU seconds for one case, and the quality reached in that time."""

    seconds: float
    quality: float


def build(*cargo_arguments: str) -> Path:
    """Builds one target in cargo's plain release profile, and returns its executable."""
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics"]
    run = subprocess.run([*command, *cargo_arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE)
    messages = map(json.loads, run.stdout.splitlines())
    return Path([m["executable"] for m in messages if m.get("executable")][-1])


def build_bench(name: str) -> Path:
    """Builds one program of the benches package."""
    return build("--package", "faultwise-benches", "--bench", name)


def build_rust_peers(area: str) -> Path:
    """Builds the program that times an area's Rust peers."""
    manifest = str(ROOT / "benches/peers/rust/Cargo.toml")
    return build("--locked", "--manifest-path", manifest, "--features", area, "--bin", area)


def start() -> None:
    """Confines this process and its children to one core, and prints the header.

    Call it after building, and before importing a peer that sizes a thread pool from the cores.
    """
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("case,peer,peer_seconds,our_seconds,peer_quality,our_quality,qualities", flush=True)


def quickest(run: Callable[[], T], seconds: Callable[[T], float]) -> T:
    """The quickest of 2 to 20 runs, until they add up to two seconds, after one warm-up."""
    run()
    best = run()
    times = [seconds(best)]
    while len(times) < MIN_RUNS or (len(times) < MAX_RUNS and sum(times) < BUDGET_SECONDS):
        latest = run()
        times.append(seconds(latest))
        best = min(best, latest, key=seconds)
    return best


def min_time(work: Callable[[], T]) -> tuple[float, T]:
    """The CPU time and the result of the `quickest` call of `work`."""

    def timed() -> tuple[float, T]:
        before = time.process_time()
        result = work()
        return time.process_time() - before, result

    return quickest(timed, lambda run: run[0])


def ours(program: Path, *arguments: str) -> Measurement:
    """Runs a bench program, which prints `seconds,quality`."""
    run = subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE, text=True)
    return Measurement(*map(float, run.stdout.split(",")))


def compare_qualities(theirs: float, our: float, tolerance: float) -> str:
    """Whether the qualities `agree` or `differ`. It is `unknown` if either is not a number."""
    if math.isnan(theirs) or math.isnan(our):
        return "unknown"
    return "agree" if math.isclose(theirs, our, rel_tol=tolerance) else "differ"


def report(
    case: str, peer: str, theirs: Measurement, our: Measurement, *, tolerance: float = TOLERANCE
) -> None:
    """Prints one row, and a remark on standard error unless the qualities agree."""
    figures = (theirs.seconds, our.seconds, theirs.quality, our.quality)
    verdict = compare_qualities(theirs.quality, our.quality, tolerance)
    print(case, peer, *(f"{figure:.6g}" for figure in figures), verdict, sep=",", flush=True)
    if verdict != "agree":
        finding = f"differ by over {tolerance:.1%}" if verdict == "differ" else "cannot be compared"
        sides = f"{peer} {theirs.quality:.6g}, ours {our.quality:.6g}"
        print(f"{case}: the qualities {finding}: {sides}", file=sys.stderr)
