"""faultwise-svm beside LIBSVM, scikit-learn, oneDAL, linfa and smartcore.

Each peer is paired with our run on the same layout and precision. Training's quality is the number
of support vectors; prediction's is the accuracy, the mean squared error, or the share of inliers.
"""

import argparse
import ctypes
import functools
import importlib
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from typing import Any

import harness
import numpy as np
import svm_cases
import svm_rust
from svm_cases import Case

CACHE_MEGABYTES = 1000
PEERS = ["libsvm", "sklearn", "onedal-f64", "onedal-f32", *svm_rust.PEERS]
STEPS = {"train": harness.TOLERANCE, "predict": harness.PREDICTION_TOLERANCE}

# Trains, and gives the number of support vectors and a function that predicts for the test.
Trainer = Callable[[], tuple[int, Callable[[], Any]]]


def libsvm_trainer(case: Case) -> Trainer:
    """LIBSVM's C library, with its inputs converted beforehand."""
    from libsvm import svm, svmutil

    x, y, unseen, truth = case.load()
    problem, test = svm.svm_problem(y, x), svm.svm_problem(truth, unseen)
    parameters = svm.svm_parameter(f"{case.options} -m {CACHE_MEGABYTES} -q")

    def train() -> tuple[int, Callable[[], Any]]:
        model = svmutil.svm_train(problem, parameters)
        rows = test.x[: len(truth)]
        if case.option("-b", 0):
            out = (ctypes.c_double * model.get_nr_class())()
            return model.l, lambda: [
                svm.libsvm.svm_predict_probability(model, r, out) for r in rows
            ]
        return model.l, lambda: [svm.libsvm.svm_predict(model, row) for row in rows]

    return train


def estimator_trainer(case: Case, peer: str) -> Trainer:
    """scikit-learn's estimator or oneDAL's."""
    x, y, unseen, _ = case.load()
    precision = np.float32 if peer.endswith("f32") else np.float64
    x, unseen = ((m if case.sparse else m.toarray()).astype(precision) for m in (x, unseen))
    settings = case.settings()
    c, nu = {"C": settings.c}, {"nu": settings.nu}
    specific = {
        "SVC": c,
        "NuSVC": nu,
        "OneClassSVM": nu,
        "SVR": c | {"epsilon": settings.epsilon},
        "NuSVR": c | nu,
    }[settings.machine]
    probable = settings.probabilities and settings.machine.endswith("SVC")
    module = importlib.import_module("sklearn.svm" if peer == "sklearn" else "sklearnex.svm")
    estimator = functools.partial(
        getattr(module, settings.machine),
        kernel=settings.kernel,
        gamma=settings.gamma,
        degree=settings.degree,
        coef0=settings.coef0,
        tol=settings.tolerance,
        cache_size=CACHE_MEGABYTES,
        **specific,
        **({"probability": True, "random_state": 0} if probable else {}),
    )

    def train() -> tuple[int, Callable[[], Any]]:
        model = estimator().fit(x, y)
        count = len(set(model.support_))
        if probable:
            return count, lambda: model.classes_[model.predict_proba(unseen).argmax(1)]
        return count, lambda: model.predict(unseen)

    return train


def lacks(peer: str, case: Case) -> str | None:
    """What the peer would need for the case, if anything."""
    if peer in svm_rust.PEERS:
        return svm_rust.lacks(peer, case)
    return "OneClassSVM" if peer.startswith("onedal") and case.option("-s", 0) == 2 else None


def measure(peer: str, case: Case, time_limit: int) -> list[harness.Measurement]:
    """A peer's training and prediction, as far as it came within the time limit."""
    if peer in svm_rust.PEERS:
        return list(svm_rust.measure(rust_program(), peer, case, time_limit))
    train = libsvm_trainer(case) if peer == "libsvm" else estimator_trainer(case, peer)
    training, (count, predict) = harness.min_time(train)
    prediction, labels = harness.min_time(predict)
    quality = case.score(np.array(labels))
    return [harness.Measurement(training, count), harness.Measurement(prediction, quality)]


@functools.cache
def rust_program() -> Path:
    """The program that times the Rust peers, built on the first call."""
    return harness.build_rust_peers("svm")


def measure_ours(program: Path, case: Case, layout: str) -> list[harness.Measurement]:
    """Our training and prediction."""
    positive = ",".join(map(str, case.positive_labels))
    files = [str(case.train), str(case.test), str(case.rows), positive]
    command = [str(program), *files, layout, *case.options.split(), "-m", str(CACHE_MEGABYTES)]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()
    return [harness.Measurement(*map(float, line.split(","))) for line in lines]


def compare(program: Path, case: Case, peers: list[str], time_limit: int) -> None:
    """Prints the rows of one case, and says on standard error why any are missing."""
    ours = functools.cache(lambda layout: measure_ours(program, case, layout))
    for peer in peers:
        if feature := lacks(peer, case):
            print(f"{case.name}: {peer} is left out: it lacks {feature}", file=sys.stderr)
            continue
        layout = "sparse" if case.sparse or peer == "libsvm" else "dense"
        mine = ours(f"{layout}-{'f32' if peer.endswith('f32') else 'f64'}")
        theirs = measure(peer, case, time_limit)
        for (step, tolerance), our, their in zip_longest(STEPS.items(), mine, theirs):
            name = f"{case.name}/{step}"
            if their is None:
                remark = f"{peer} was stopped after {time_limit} s; we take {our.seconds:.3g} s"
                print(f"{name}: {remark}", file=sys.stderr)
                break
            harness.report(name, peer, their, our, tolerance=tolerance)


def main() -> None:
    """Prints two rows for each case and peer."""
    data = Path(os.environ.get("FAULTWISE_DATA", harness.ROOT.parent / "shared/data"))
    parser = argparse.ArgumentParser(prog="benches/versus svm", description=__doc__)
    parser.add_argument("--cases", nargs="+", help="default: the timed and the generated ones")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument(
        "--reference", type=Path, default=harness.ROOT / "fixtures/svm/reference.json"
    )
    parser.add_argument("--data", type=Path, default=data / "engines/public/svm")
    parser.add_argument("--seed", type=int, default=1, help="of the generated cases")
    parser.add_argument(
        "--time-limit",
        type=int,
        default=10,
        metavar="SECONDS",
        help="for one run of a Rust peer, by the clock; 0 for none (default: %(default)s)",
    )
    options = parser.parse_args()
    if options.time_limit < 0:
        parser.error("the time limit is negative")

    listed = {case.name: case for case in svm_cases.from_reference(options.reference, options.data)}
    names = options.cases or [
        *(name for name in listed if listed[name].timed),
        *svm_cases.GENERATED,
    ]
    if unknown := set(names) - {*listed, *svm_cases.GENERATED}:
        parser.error(f"there is no case {unknown.pop()}")
    program = harness.build_bench("svm")
    if set(options.peers) & set(svm_rust.PEERS):
        rust_program()
    warnings.simplefilter("ignore")
    harness.start()
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            case = listed.get(name) or svm_cases.generate(name, Path(folder), options.seed)
            if "-w" in case.options:
                print(f"{name} is left out: only LIBSVM would get its weights", file=sys.stderr)
            elif case.train.is_file():
                compare(program, case, options.peers, options.time_limit)
            else:
                print(f"{name} is left out: {case.train} is missing (see --data)", file=sys.stderr)


if __name__ == "__main__":
    main()
