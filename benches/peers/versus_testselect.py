"""Recording, ordering and replaying, beside testhunch, which needs Python 3.12.

`record-1000` and `order-1000` run both commands on a history of 30 builds of 1,000 tests, and their
quality is the number of tests that were recorded or ordered. Their `/clock` rows hold the
median by the clock, which includes waiting for the disk. Each argument is a folder with
`changes.csv.gz` and `results.csv.gz`, and adds a replay in memory, whose quality is its APFDc.
"""

import csv
import gzip
import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import harness
from testhunch.models import CaseHistory, History
from testhunch.prioritize import add_failure, rank

TESTS, BUILDS, REPEATS = 1000, 30, 15
Command = list[str | Path]
Runs = dict[str, tuple[bool, float]]


def run(command: Command, folder: Path) -> tuple[float, str]:
    """The CPU time of a command with its children, and its output."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    return spent() - before, done.stdout


def commit_a_build(folder: Path, build: int) -> None:
    """Changes one module, and writes a report. Every third build breaks one of its tests."""
    rng = random.Random(build)
    broken = rng.randrange(TESTS)
    (folder / f"module{broken // 20}.py").write_text(f"{build}\n")
    run(["git", "add", "module*"], folder)
    run(["git", "-c", "user.name=b", "-c", "user.email=b@example.com", "commit", "-mb"], folder)
    cases = (
        f'<testcase classname="tests.test_module{test // 20}" name="test_case_{test}" '
        f'time="{rng.uniform(0.5, 1.5) * (test % 17):.3f}">'
        + ('<failure message="no"/>' if test == broken and build % 3 == 0 else "")
        + "</testcase>\n"
        for test in range(TESTS)
    )
    (folder / "junit.xml").write_text(f"<testsuite>{''.join(cases)}</testsuite>")


def commands(program: Path, folder: Path) -> None:
    peer = Path(sys.executable).with_name("testhunch")
    base, as_json = ["--base", "HEAD~1"], ["--format", "json"]
    record: list[Command] = [
        [peer, "ingest", "junit.xml", *base],
        [program, "select", "record", "junit.xml", *base],
    ]
    order: list[Command] = [
        [peer, "prioritize", *base, *as_json],
        [program, "select", "order", *base, *as_json],
    ]
    run(["git", "init"], folder)
    commit_a_build(folder, 0)
    times: dict[str, list[list[float]]] = defaultdict(lambda: [[], []])
    outputs = ["", ""]

    def measure(case: str, side: int, command: Command) -> str:
        start = time.perf_counter()
        seconds, output = run(command, folder)
        times[f"{case}-{TESTS}"][side].append(seconds)
        times[f"{case}-{TESTS}/clock"][side].append(time.perf_counter() - start)
        return output

    for build in range(1, BUILDS + REPEATS + 1):
        commit_a_build(folder, build)
        for side in (0, 1):
            if build > BUILDS:
                outputs[side] = measure("order", side, order[side])
                measure("record", side, record[side])
            else:
                run(record[side], folder)
    counts = len(json.loads(outputs[0])), len(json.loads(outputs[1])["order"])
    for case, sides in times.items():
        figures = [statistics.median(side) if "/" in case else min(side) for side in sides]
        harness.report(case, "testhunch", *map(harness.Measurement, figures, counts))


def load(folder: Path) -> list[tuple[list[str], Runs]]:
    """Each build's paths, and whether each of its tests failed and what it cost."""
    builds: dict[int, tuple[list[str], Runs]] = defaultdict(lambda: ([], {}))
    with gzip.open(folder / "changes.csv.gz", "rt") as file:
        for row in csv.DictReader(file):
            builds[int(row["build"])][0].extend(filter(None, [row["path"]]))
    with gzip.open(folder / "results.csv.gz", "rt") as file:
        for row in csv.DictReader(file):
            if row["outcome"] != "skip":
                result = row["outcome"] == "fail", max(float(row["seconds"]), 0.001)
                builds[int(row["build"])][1][row["test"]] = result
    return [builds[number] for number in sorted(builds)]


@dataclass
class Tally:
    runs: int = 0
    failures: int = 0
    last_failure: int | None = None
    priority: float = 0.0
    seconds: float = 0.0

    def case(self, test: str) -> CaseHistory:
        counts = self.runs, self.failures, self.last_failure, self.priority
        file = test if "/" in test else None
        return CaseHistory(test, file, *counts, 1000 * self.seconds / self.runs)


def apfdc(order: list[str], runs: Runs) -> float:
    total, end, areas = sum(cost for _, cost in runs.values()), 0.0, []
    for failed, cost in map(runs.__getitem__, order):
        end += cost
        if failed:
            areas.append(1 - (end - cost / 2) / total)
    return sum(areas) / len(areas)


def peer_replay(builds: list[tuple[list[str], Runs]]) -> float:
    """Orders every build by testhunch's own function, with unknown tests first as its docs say."""
    known: dict[str, Tally] = {}
    scores = []
    for number, (paths, runs) in enumerate(builds):
        cases = tuple(known[test].case(test) for test in runs if test in known)
        order = sorted(test for test in runs if test not in known)
        order += [it.key for it in rank(History(number, cases), paths, str(number + 1))]
        failures = sum(failed for failed, _ in runs.values())
        if number >= len(builds) * 3 // 10 and len(runs) >= 5 and 0 < failures < len(runs):
            scores.append(apfdc(order, runs))
        for test, (failed, cost) in runs.items():
            it = known.setdefault(test, Tally())
            it.runs, it.failures, it.seconds = it.runs + 1, it.failures + failed, it.seconds + cost
            if failed:
                it.last_failure, it.priority = add_failure(it.last_failure, it.priority, number)
    return sum(scores) / len(scores)


def main() -> None:
    program = harness.build("--package", "faultwise")
    bench = harness.build_bench("testselect")
    harness.start()
    with tempfile.TemporaryDirectory() as folder:
        commands(program, Path(folder))
    for history in map(Path, sys.argv[1:]):
        theirs = harness.Measurement(*harness.min_time(partial(peer_replay, load(history))))
        ours = harness.ours(bench, "replay", str(history))
        harness.report(f"{history.name}/replay", "testhunch", theirs, ours)


if __name__ == "__main__":
    main()
