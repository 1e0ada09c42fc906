"""The cases of `benches/versus svm`: those of the reference file, and generated ones."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_files


@dataclass(frozen=True)
class Settings:
    """`svm-train`'s options by name. The machines and kernels have scikit-learn's names."""

    machine: str
    kernel: str
    gamma: float
    degree: int
    coef0: float
    c: float
    nu: float
    epsilon: float
    tolerance: float
    probabilities: bool


@dataclass(frozen=True)
class Case:
    """Two data files, and `svm-train`'s options."""

    name: str
    train: Path
    test: Path
    options: str
    rows: int
    positive_labels: list[int] = field(default_factory=list)
    sparse: bool = False
    timed: bool = True

    def option(self, name: str, default: float) -> float:
        """The value of one option."""
        words = self.options.split()
        return float(dict(zip(words[::2], words[1::2], strict=True)).get(name, default))

    def settings(self) -> Settings:
        """The options, with `svm-train`'s defaults."""
        return Settings(
            machine=["SVC", "NuSVC", "OneClassSVM", "SVR", "NuSVR"][int(self.option("-s", 0))],
            kernel=["linear", "poly", "rbf", "sigmoid"][int(self.option("-t", 2))],
            gamma=self.option("-g", 0) or 1 / self.load()[0].shape[1],
            degree=int(self.option("-d", 3)),
            coef0=self.option("-r", 0),
            c=self.option("-c", 1),
            nu=self.option("-n", 0.5),
            epsilon=self.option("-p", 0.1),
            tolerance=self.option("-e", 1e-3),
            probabilities=bool(self.option("-b", 0)),
        )

    def score(self, predicted: Any) -> float:  # noqa: ANN401
        """The share of inliers, the mean squared error or the accuracy on the test."""
        truth, kind = self.load()[3], self.option("-s", 0)
        if kind == 2:
            return float(np.mean(predicted > 0))
        return float(np.mean((predicted - truth) ** 2 if kind > 2 else predicted == truth))

    def load(self) -> tuple[Any, Any, Any, Any]:
        """The sparse inputs and the labels of training, then those of the test."""
        x, y, unseen, truth = load_svmlight_files([self.train, self.test], zero_based=False)
        x, y = x[: self.rows], y[: self.rows]
        if self.positive_labels:
            y, truth = (np.isin(labels, self.positive_labels) * 2.0 - 1 for labels in (y, truth))
        return narrow(x), y, narrow(unseen), truth


def narrow(matrix: Any) -> Any:  # noqa: ANN401
    """The matrix with the 32-bit indices that the peers need."""
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


def from_reference(reference: Path, folder: Path) -> list[Case]:
    """The cases of a reference file, whose data lies in `folder`."""
    return [
        Case(
            case["name"],
            folder / case["train"],
            folder / case["test"],
            case["options"],
            case["shape"]["train"],
            case.get("positive_labels") or [],
            case.get("sparse", False),
            case.get("timed", False),
        )
        for case in json.loads(reference.read_text())["cases"]
    ]


def documents(rng: np.random.Generator, count: int) -> tuple[Any, Any]:
    """Unit tf-idf rows of 30 to 150 words out of 50,000, by Zipf's law, on two topics."""
    ranks = np.arange(50_000) + 8.0
    tilt = np.exp(0.45 * rng.normal(size=len(ranks)))
    topics = [np.cumsum(odds / odds.sum()) for odds in (tilt / ranks, 1 / tilt / ranks)]
    labels, lengths = rng.integers(0, 2, count), rng.integers(30, 150, count)
    words = [
        np.searchsorted(topics[label][:-1], rng.random(length))
        for label, length in zip(labels, lengths, strict=True)
    ]
    cells = (np.repeat(np.arange(count), lengths), np.concatenate(words))
    rows = sparse.csr_matrix((np.log(ranks)[cells[1]], cells), shape=(count, len(ranks)))
    return narrow(sparse.diags(1 / np.sqrt(rows.power(2).sum(1).A1)) @ rows), labels


def images(rng: np.random.Generator, count: int) -> tuple[Any, Any]:
    """Dense rows of 400 noisy features that 12 hidden ones explain, in two classes."""
    hidden = rng.normal(size=(count, 12))
    rows = np.tanh(0.3 * hidden @ rng.normal(size=(12, 400)) + 0.1 * rng.normal(size=(count, 400)))
    leaning = np.tanh(0.5 * hidden @ rng.normal(size=(12, 20))) @ rng.normal(size=20)
    return rows.round(3), leaning > 0


def measurements(rng: np.random.Generator, count: int) -> tuple[Any, Any]:
    """Rows of 12 positive features in units from tenths to tens, in two noisy classes."""
    scores = rng.normal(size=(count, 12))
    leaning = scores @ rng.normal(size=12) + rng.normal(size=count)
    return ((scores + 4) * np.logspace(-1, 1.5, 12)).round(3), leaning > 0


GENERATED = {
    "text-rbf": (documents, 8000, "-t 2 -c 10 -g 1"),
    "text-linear": (documents, 8000, "-t 0 -c 1"),
    "wide-rbf": (images, 8000, "-t 2 -c 10 -g 0.005"),
    "unscaled-linear": (measurements, 2000, "-t 0 -c 1"),
}


def generate(name: str, folder: Path, seed: int) -> Case:
    """Writes the files of one generated case."""
    draw, rows, options = GENERATED[name]
    inputs, labels = draw(np.random.default_rng(seed), rows + 2000)
    train, test = folder / f"{name}.train", folder / f"{name}.test"
    for path, part in ((train, slice(rows)), (test, slice(rows, None))):
        dump_svmlight_file(inputs[part], labels[part] * 1.0, str(path), zero_based=False)
    return Case(name, train, test, options, rows, sparse=sparse.issparse(inputs))
