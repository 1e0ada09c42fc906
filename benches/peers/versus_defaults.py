"""Default Svc, Svr and Mlp on raw tables, beside scikit-learn's scaled pipelines.

A case is TABLE/LEARNER/METRIC, and its quality is the mean over five folds: higher is better. The
peer of an Mlp has, for each metric, the better result of early stopping on and off. Times are for
one pass over the folds, and for the peer those of its default.
"""

import argparse
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import harness
import numpy as np
from defaults_tables import FOLDS, HELD_OUT, TUNING, load
from numpy.typing import NDArray
from sklearn import metrics
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

Array = NDArray[np.float64]


def peers(learner: str, is_regression: bool) -> list[BaseEstimator]:
    """scikit-learn's variants of a learner, with its default first."""
    if learner == "svm":
        return [SVR()] if is_regression else [SVC(probability=True, random_state=0)]
    network = MLPRegressor if is_regression else MLPClassifier
    return [network(early_stopping=stops, random_state=0) for stops in (False, True)]


def score(
    model: BaseEstimator, inputs: Array, targets: Array, is_regression: bool
) -> dict[str, float]:
    """The metrics of a fitted model on one test fold."""
    if is_regression:
        return {"r2": metrics.r2_score(targets, model.predict(inputs))}
    probabilities = model.predict_proba(inputs)
    present = np.unique(targets).astype(int)
    areas = [metrics.roc_auc_score(targets == k, probabilities[:, k]) for k in present]
    return {
        "accuracy": metrics.accuracy_score(targets, model.predict(inputs)),
        "auc": float(np.mean(areas)),
        "neg-log-loss": -metrics.log_loss(targets, probabilities, labels=model.classes_),
    }


def cross_validate(
    peer: BaseEstimator, rows: Array, is_regression: bool
) -> dict[str, harness.Measurement]:
    """The mean of each metric over the folds, for `peer` behind imputation and scaling."""
    if is_regression:
        peer = TransformedTargetRegressor(peer, transformer=StandardScaler())
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), peer)
    seconds = 0.0
    scores = []
    for fold in range(FOLDS):
        train, test = rows[rows[:, 0] != fold], rows[rows[:, 0] == fold]
        before = time.process_time()
        model = pipeline.fit(train[:, 2:], train[:, 1])
        seconds += time.process_time() - before
        scores.append(score(model, test[:, 2:], test[:, 1], is_regression))
    means = {name: float(np.mean([fold[name] for fold in scores])) for name in scores[0]}
    return {name: harness.Measurement(seconds, mean) for name, mean in means.items()}


def ours(program: Path, *arguments: str) -> dict[str, harness.Measurement]:
    """Runs `benches/defaults.rs`, which prints `metric,seconds,quality` for each metric."""
    output = subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE, text=True)
    rows = (line.split(",") for line in output.stdout.splitlines())
    return {name: harness.Measurement(*map(float, figures)) for name, *figures in rows}


def main() -> None:
    """Prints a row for each table, learner and metric."""
    parser = argparse.ArgumentParser(prog="benches/versus defaults", description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the tables that we tuned on")
    options = parser.parse_args()

    program = harness.build_bench("defaults")
    warnings.simplefilter("ignore")
    harness.start()
    for table in TUNING if options.tuning else HELD_OUT:
        rows = load(table)
        task = "regression" if table.is_regression else "classification"
        with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
            np.savetxt(file.name, rows, delimiter=",")
            for learner in ("svm", "mlp"):
                variants = peers(learner, table.is_regression)
                theirs = [cross_validate(peer, rows, table.is_regression) for peer in variants]
                for metric, our in ours(program, file.name, learner, task).items():
                    quality = max(variant[metric].quality for variant in theirs)
                    best = harness.Measurement(theirs[0][metric].seconds, quality)
                    harness.report(f"{table.name}/{learner}/{metric}", "scikit-learn", best, our)


if __name__ == "__main__":
    main()
