"""Inferring invariants, beside Daikon 5.8.25 with its defaults.

Times are CPU seconds of whole processes. Quality is the share of Daikon's true unconditional
invariants that a side prints or implies, as invariants_agreement.py defines it. Lines, false lines
and peak memory go to standard error. The status is 1 if we print anything false.
"""

import argparse
import csv
import lzma
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

import harness
from versus_faultloc import Finished, quickest

FIXTURES = harness.ROOT / "fixtures/invariants"


@dataclass(frozen=True)
class Case:
    """A trace, and what Daikon cost and printed when it was recorded."""

    name: str
    files: list[Path]
    recorded: Finished


def unpacked(path: Path, scratch: Path) -> Path:
    """Daikon reads gzip, but not xz."""
    if path.suffix != ".xz":
        return path
    with lzma.open(path) as packed, (scratch / path.stem).open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return scratch / path.stem


def cases(traces: Path, results: Path, wanted: list[str], scratch: Path) -> list[Case]:
    found = []
    with (results / "summary.tsv").open() as summary:
        for row in csv.DictReader(summary, delimiter="\t"):
            name = row["name"]
            if name in (wanted or [name]):
                files = [*traces.glob(f"{name}.decls"), *traces.glob(f"{name}.dtrace*")]
                output = unpacked(next(results.glob(f"{name}.txt*")), scratch).read_text()
                cost = float(row["cpu_s"]), float(row["peak_mib"]) * 2**20 / 1e6
                files = [unpacked(file, scratch) for file in files]
                found.append(Case(name, files, Finished(*cost, output, "")))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/versus invariants", description=__doc__)
    parser.add_argument("cases", nargs="*", help="traces by name, or `pairs` [default: all]")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("FAULTWISE_DATA"),
        help="the folder with invariants/{public,measured} [default: $FAULTWISE_DATA]",
    )
    parser.add_argument("--daikon", metavar="CLASSPATH", help="[default: $DAIKONDIR/daikon.jar]")
    parser.add_argument(
        "--misses", action="store_true", help="list what we neither print nor imply"
    )
    options = parser.parse_args()
    jar = Path(os.environ.get("DAIKONDIR", "")) / "daikon.jar"
    classpath = options.daikon or (str(jar) if jar.is_file() else None)
    if not classpath:
        print(
            "Daikon is not installed: its times are those recorded on another machine.",
            file=sys.stderr,
        )
    folders = [(FIXTURES / "java", FIXTURES / "java")]
    if options.data:
        public, measured = (options.data / "invariants" / part for part in ("public", "measured"))
        folders = [(public, measured / "public-default"), (measured / "java", measured / "java")]
    else:
        print("Without --data, 13 of the 15 traces are left out.", file=sys.stderr)

    infer = [str(harness.build("--package", "faultwise")), "invariants", "infer", "--threads", "1"]
    harness.start()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        chosen = [case for pair in folders for case in cases(*pair, options.cases, scratch)]
        # All are timed first, because a child's peak memory is never below this process's own.
        ours = [quickest([*infer, *case.files]) for case in chosen]
        daikon = ["java", "-cp", classpath or "", "daikon.Daikon", "-o", f"{scratch}/daikon.inv"]
        theirs = [
            quickest([*daikon, *case.files]) if classpath else case.recorded for case in chosen
        ]
        from invariants_agreement import Agreement, measure
        from invariants_trace import read, read_text

        results = {}
        for case, our, their in zip(chosen, ours, theirs, strict=True):
            trace = read("\n\n".join(map(read_text, case.files)))
            results[case.name] = agreement = measure(trace, their.output, our.output)
            sides = (their.seconds, 1.0), (our.seconds, agreement.share)
            peer = "daikon" if classpath else "daikon (recorded)"
            harness.report(case.name, peer, *(harness.Measurement(*side) for side in sides))
            print(
                f"  memory: {their.megabytes:.0f} MB, ours {our.megabytes:.0f} MB", file=sys.stderr
            )
        if len(results) > 1:
            results["all traces"] = sum(results.values(), Agreement())
        if "pairs" in (options.cases or ["pairs"]):
            results["pairs"] = Agreement()
            for archive in FIXTURES.glob("pairs/*.tar.xz"):
                with tarfile.open(archive) as tar:
                    tar.extractall(scratch / "pairs", filter="data")
            for path in sorted(scratch.glob("pairs/*/buggy.dtrace")):
                printed = subprocess.check_output([*infer, "--quiet", path], text=True)
                results["pairs"] += measure(
                    read(read_text(path)), path.with_suffix(".txt").read_text(), printed
                )

    print("\ncase, Daikon's lines, false, ours, false, share implied", file=sys.stderr)
    for name, found in results.items():
        counts = found.theirs, len(found.their_false), found.ours, len(found.our_false)
        print(name, *counts, f"{found.share:.3f}", sep=", ", file=sys.stderr)
        for line in found.our_false + (found.missed if options.misses else []):
            print("  false:" if line in found.our_false else "  missed:", line, file=sys.stderr)
    sys.exit(any(found.our_false for found in results.values()))


if __name__ == "__main__":
    main()
