"""faultwise-svm beside LIBSVM, scikit-learn and oneDAL.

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
from pathlib import Path
from typing import Any

import harness
import numpy as np
import svm_cases
from svm_cases import Case

CACHE_MEGABYTES = 1000
PEERS = ["libsvm", "sklearn", "onedal-f64", "onedal-f32"]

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


def estimator_trainer(case: Case, peer: str) -> Trainer | None:
    """scikit-learn's estimator or oneDAL's, if it has one for the case."""
    kind = int(case.option("-s", 0))
    if kind == 2 and peer != "sklearn":
        return None
    x, y, unseen, _ = case.load()
    precision = np.float32 if peer.endswith("f32") else np.float64
    x, unseen = ((m if case.sparse else m.toarray()).astype(precision) for m in (x, unseen))
    c, nu = {"C": case.option("-c", 1)}, {"nu": case.option("-n", 0.5)}
    name, settings = [
        ("SVC", c),
        ("NuSVC", nu),
        ("OneClassSVM", nu),
        ("SVR", c | {"epsilon": case.option("-p", 0.1)}),
        ("NuSVR", c | nu),
    ][kind]
    probable = bool(case.option("-b", 0)) and kind < 2
    estimator = functools.partial(
        getattr(
            importlib.import_module("sklearn.svm" if peer == "sklearn" else "sklearnex.svm"), name
        ),
        kernel=["linear", "poly", "rbf", "sigmoid"][int(case.option("-t", 2))],
        gamma=case.option("-g", 1 / x.shape[1]),
        degree=int(case.option("-d", 3)),
        coef0=case.option("-r", 0),
        tol=case.option("-e", 1e-3),
        cache_size=CACHE_MEGABYTES,
        **settings,
        **({"probability": True, "random_state": 0} if probable else {}),
    )

    def train() -> tuple[int, Callable[[], Any]]:
        model = estimator().fit(x, y)
        count = len(set(model.support_))
        if probable:
            return count, lambda: model.classes_[model.predict_proba(unseen).argmax(1)]
        return count, lambda: model.predict(unseen)

    return train


def measure(case: Case, train: Trainer) -> list[harness.Measurement]:
    """A peer's training and prediction."""
    training, (count, predict) = harness.min_time(train)
    prediction, labels = harness.min_time(predict, budget=1.0)
    labels, truth, kind = np.array(labels), case.load()[3], case.option("-s", 0)
    each = labels > 0 if kind == 2 else (labels - truth) ** 2 if kind > 2 else labels == truth
    return [harness.Measurement(training, count), harness.Measurement(prediction, each.mean())]


def measure_ours(program: Path, case: Case, layout: str) -> list[harness.Measurement]:
    """Our training and prediction."""
    positive = ",".join(map(str, case.positive_labels))
    files = [str(case.train), str(case.test), str(case.rows), positive]
    command = [str(program), *files, layout, *case.options.split(), "-m", str(CACHE_MEGABYTES)]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()
    return [harness.Measurement(*map(float, line.split(","))) for line in lines]


def compare(program: Path, case: Case, peers: list[str]) -> None:
    """Prints the rows of one case."""
    ours = functools.cache(lambda layout: measure_ours(program, case, layout))
    for peer in peers:
        train = libsvm_trainer(case) if peer == "libsvm" else estimator_trainer(case, peer)
        if train is not None:
            layout = "sparse" if case.sparse or peer == "libsvm" else "dense"
            mine = ours(f"{layout}-{'f32' if peer.endswith('f32') else 'f64'}")
            for step, theirs, our in zip(
                ("train", "predict"), measure(case, train), mine, strict=True
            ):
                harness.report(f"{case.name}/{step}", peer, theirs, our)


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
    options = parser.parse_args()

    listed = {case.name: case for case in svm_cases.from_reference(options.reference, options.data)}
    names = options.cases or [
        *(name for name in listed if listed[name].timed),
        *svm_cases.GENERATED,
    ]
    if unknown := set(names) - {*listed, *svm_cases.GENERATED}:
        parser.error(f"there is no case {unknown.pop()}")
    program = harness.build_bench("svm")
    warnings.simplefilter("ignore")
    harness.start()
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            case = listed.get(name) or svm_cases.generate(name, Path(folder), options.seed)
            if case.train.is_file():
                compare(program, case, options.peers)
            else:
                print(f"{name} is left out: {case.train} is missing (see --data)", file=sys.stderr)


if __name__ == "__main__":
    main()
