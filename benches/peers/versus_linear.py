"""Linear models beside LIBLINEAR, with the same options. The quality is the primal objective.

`solver` cases time training on data in memory, beside the library from PyPI. `command` cases time
reading, training and writing, beside `liblinear-train` (Debian's package liblinear-tools).
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
import linear_data
import numpy as np
from harness import Measurement
from liblinear import liblinear, liblinearutil
from numpy.typing import NDArray
from scipy import sparse

EPSILON = 0.1  # The default of -p.


@dataclass(frozen=True)
class Data:
    """A data file and its content."""

    name: str
    path: Path
    inputs: sparse.csr_array
    labels: NDArray[Any]

    def solver_types(self) -> list[int]:
        """The values of -s that suit the labels."""
        classes = len(np.unique(self.labels))
        if classes > 100:
            return [11, 12, 13]
        return [0, 1, 2, 3, 5, 6, 7] + ([4] if classes > 2 else [])


def objective(data: Data, solver: int, model: liblinear.model) -> float:
    """The primal objective of a LIBLINEAR model at C = 1, summed over its problems."""
    outputs = model.nr_class if model.nr_class > 2 or solver == 4 else 1
    weights = np.ctypeslib.as_array(model.w, (model.nr_feature, outputs))
    scores = data.inputs[:, : model.nr_feature] @ weights
    penalty = np.abs(weights).sum() if solver in (5, 6) else (weights**2).sum() / 2
    if solver >= 11:
        losses = np.maximum(np.abs(scores[:, 0] - data.labels) - EPSILON, 0)
    else:
        is_class = data.labels[:, None] == np.array(model.get_labels())[:outputs]
        margins = np.where(is_class, scores, -scores)
        if solver == 4:
            losses = (scores + ~is_class).max(axis=1) - scores[is_class]
        elif solver in (0, 6, 7):
            losses = np.logaddexp(0, -margins)
        else:
            losses = np.maximum(1 - margins, 0)
    return float(penalty + (losses**2 if solver in (1, 2, 5, 11, 12) else losses).sum())


def compare_solvers(program: Path, data: Data, solvers: list[int]) -> None:
    """Prints the rows for training alone."""
    problem = liblinear.problem(data.labels, sparse.csr_matrix(data.inputs))

    def measure_peer(solver: int) -> Measurement:
        parameters = liblinear.parameter(f"-s {solver} -q")
        seconds, model = harness.min_time(lambda: liblinearutil.train(problem, parameters))
        return Measurement(seconds, objective(data, solver, model))

    pipe = subprocess.PIPE
    with subprocess.Popen([program, data.path], stdin=pipe, stdout=pipe, text=True) as bench:
        assert bench.stdin and bench.stdout
        for solver in solvers:
            print(f"-s {solver}", file=bench.stdin, flush=True)
            ours = Measurement(*map(float, bench.stdout.readline().split(",")))
            harness.report(f"{data.name}/s{solver}/solver", "liblinear", measure_peer(solver), ours)


def measure_command(command: list[str], data: Data, solver: int) -> Measurement:
    """Times a training command, and scores its model file."""
    with tempfile.TemporaryDirectory() as folder:
        model = f"{folder}/model"

        def cpu_seconds() -> float:
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            subprocess.run([*command, "-q", "-s", str(solver), data.path, model], check=True)
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

        seconds = harness.quickest(cpu_seconds, float)
        return Measurement(seconds, objective(data, solver, liblinearutil.load_model(model)))


def compare_commands(faultwise: Path, data: Data, solvers: list[int]) -> None:
    """Prints the rows for the whole command."""
    for solver in solvers:
        ours = measure_command([str(faultwise), "svm", "linear", "train"], data, solver)
        theirs = measure_command(["liblinear-train"], data, solver)
        harness.report(f"{data.name}/s{solver}/command", "liblinear-train", theirs, ours)


def load(name: str, folder: Path, seed: int) -> Data:
    """Reads the data file `name`, or generates the data set KIND-ROWS unless `folder` has it."""
    path = Path(name)
    if path.is_file():
        labels, inputs = liblinearutil.svm_read_problem(name, return_scipy=True)
        return Data(path.stem, path, inputs, labels)
    kind, rows = name.split("-")
    inputs, labels = linear_data.generate(kind, int(rows), seed)
    path = folder / f"{name}-{seed}.txt"
    if not path.exists():
        linear_data.write(path, inputs, labels)
    return Data(name, path, inputs, labels)


def main() -> None:
    """Prints up to two rows for each data set and solver type."""
    sizes = (10_000, 100_000, 1_000_000)
    generated = [f"{kind}-{rows}" for rows in sizes for kind in linear_data.KINDS]
    steps = ["solver", "command"]
    parser = argparse.ArgumentParser(prog="benches/versus linear", description=__doc__)
    parser.add_argument("--cases", nargs="+", default=generated, help="KIND-ROWS, or data files")
    parser.add_argument("--solvers", nargs="+", type=int, help="default: all that suit the data")
    parser.add_argument("--steps", nargs="+", choices=steps, default=steps)
    parser.add_argument("--seed", type=int, default=1, help="of the generated cases")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the generated files")
    options = parser.parse_args()

    if "command" in options.steps and not shutil.which("liblinear-train"):
        sys.exit("liblinear-train is missing: install liblinear-tools, or pass --steps solver")
    program = harness.build_bench("linear") if "solver" in options.steps else None
    faultwise = harness.build("--package", "faultwise") if "command" in options.steps else None
    harness.start()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.cases:
            data = load(name, options.keep or Path(folder), options.seed)
            solvers = [s for s in data.solver_types() if s in (options.solvers or [s])]
            if program:
                compare_solvers(program, data, solvers)
            if faultwise:
                compare_commands(faultwise, data, solvers)


if __name__ == "__main__":
    main()
