"""What every area's comparison shares: building our side, one core, CPU time, and the CSV."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[2]
T = TypeVar("T")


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


def start() -> None:
    """Confines this process and its children to one core, and prints the header.

    Call it after building, and before importing a peer that sizes a thread pool from the cores.
    """
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("case,peer,peer_seconds,our_seconds,peer_quality,our_quality", flush=True)


def min_time(work: Callable[[], T], budget: float = 2.0, max_calls: int = 20) -> tuple[float, T]:
    """The minimum CPU time of up to `max_calls` calls, or of as many as `budget` seconds allow."""
    times: list[float] = []
    while True:
        before = time.process_time()
        result = work()
        times.append(time.process_time() - before)
        if len(times) >= max_calls or sum(times) >= budget:
            return min(times), result


def ours(program: Path, *arguments: str) -> Measurement:
    """Runs one of our bench programs, which prints `seconds,quality`."""
    run = subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE, text=True)
    return Measurement(*map(float, run.stdout.split(",")))


def report(case: str, peer: str, theirs: Measurement, our: Measurement) -> None:
    """Prints one row."""
    figures = (theirs.seconds, our.seconds, theirs.quality, our.quality)
    print(case, peer, *(f"{figure:.6g}" for figure in figures), sep=",", flush=True)
