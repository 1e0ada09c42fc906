"""From a spectrum on disk to its whole Ochiai ranking, beside numpy and FLITSR.

Times are CPU seconds of whole processes, and quality is the fault's EXAM (lower is better). Peak
memory goes to standard error.
"""

import argparse
import csv
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import harness


@dataclass(frozen=True)
class Finished:
    """What a process cost, and what it wrote."""

    seconds: float
    megabytes: float
    output: str
    remarks: str


def run_once(command: Sequence[str | Path]) -> Finished:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as remarks:
        child = subprocess.Popen(command, stdout=output, stderr=remarks)
        _, status, usage = os.wait4(child.pid, 0)
        output.seek(0)
        remarks.seek(0)
        if status != 0:
            sys.exit(f"{command[0]} failed: {remarks.read()}")
        seconds = usage.ru_utime + usage.ru_stime
        return Finished(seconds, usage.ru_maxrss * 1024 / 1e6, output.read(), remarks.read())


def quickest(command: Sequence[str | Path]) -> Finished:
    """The quickest run of a command, by the harness's rule."""
    return harness.quickest(lambda: run_once(command), lambda run: run.seconds)


def exam(scores: dict[str, float], faults: set[str]) -> float:
    level = max(scores[name] for name in faults)
    above = sum(score > level for score in scores.values())
    tied = [name for name, score in scores.items() if score == level]
    return 100 * (above + (len(tied) + 1) / (len(faults.intersection(tied)) + 1)) / len(scores)


def stage_for_flitsr(spectrum: Path, folder: Path, columns: int) -> None:
    """FLITSR reads GZoltar's layout and parses names, so each element is named by its column."""
    folder.mkdir()
    (folder / "matrix.txt").symlink_to(spectrum / "matrix")
    names = "".join(f"p$C#m():{column}\n" for column in range(columns))
    (folder / "spectra.csv").write_text(f"name\n{names}")
    with (spectrum / "matrix").open() as rows:
        outcomes = ["FAIL" if row.rstrip().endswith("-") else "PASS" for row in rows]
    tests = "".join(f"t{row},{outcome}\n" for row, outcome in enumerate(outcomes))
    (folder / "tests.csv").write_text(f"name,outcome\n{tests}")


def compare(faultwise: Path, archive: Path, case: str, scratch: Path) -> None:
    # A child's peak memory starts from this process's, so the unpacking is done in another.
    subprocess.run(["tar", "-xf", archive, "-C", scratch, case], check=True)
    spectrum = scratch / case
    names = (spectrum / "spectra").read_text().splitlines()
    faults = set((spectrum / "faults").read_text().splitlines())

    ran = quickest(
        [faultwise, "locate", spectrum, "--method", "ochiai", "--format", "csv", "--threads", "1"]
    )
    scores = {row["element"]: float(row["score"]) for row in csv.DictReader(ran.output.split("\n"))}
    ours = harness.Measurement(ran.seconds, exam(scores, faults))
    peaks = [f"ours at most {ran.megabytes:.0f}"]

    ran = quickest([sys.executable, Path(__file__).with_name("ochiai_numpy.py"), spectrum])
    pairs = (line.rsplit(";", 1) for line in ran.output.splitlines())
    quality = exam({name: float(score) for name, score in pairs}, faults)
    harness.report(case, "numpy_ochiai", harness.Measurement(ran.seconds, quality), ours)
    started = harness.Measurement(float(ran.remarks.split()[-1]), quality)
    harness.report(case, "numpy_ochiai_once_started", started, ours)
    peaks.append(f"numpy {ran.megabytes:.0f}")

    staged = spectrum / "gzoltar"
    stage_for_flitsr(spectrum, staged, len(names))
    ran = quickest([sys.executable, "-m", "flitsr", staged, "--sbfl", "--csv"])
    scores = {names[int(j)]: float(score) for j, score in re.findall(r":(\d+);(\S+)", ran.output)}
    theirs = harness.Measurement(ran.seconds, exam(scores, faults))
    harness.report(case, "flitsr_plain_ochiai", theirs, ours)
    print(f"{case}: peak MB: {', '.join(peaks)}, FLITSR {ran.megabytes:.0f}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/versus faultloc", description=__doc__)
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("FAULTWISE_DATA", harness.ROOT.parent / "shared" / "data"),
        help="the folder with faultloc/public/defects4j (default: $FAULTWISE_DATA)",
    )
    data = parser.parse_args().data
    cases = {
        "Math/11": data / "faultloc/public/defects4j/Math.tar.xz",
        "replace/v1": harness.ROOT / "fixtures/faultloc/siemens/replace.tar.xz",
    }
    faultwise = harness.build("--package", "faultwise")
    harness.start()
    for case, archive in cases.items():
        if not archive.exists():
            print(f"{case} is left out: there is no {archive}; see --data", file=sys.stderr)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            compare(faultwise, archive, case, Path(scratch))


if __name__ == "__main__":
    main()
