"""The generated data sets of `benches/versus linear`, in LIBSVM's format."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

KINDS = ["tfidf", "binary", "topics", "ratings", "dense"]
TOPICS = 200


def word_counts(rows: int, rng: np.random.Generator) -> sparse.csr_array:
    """Documents of about 80 words, whose frequencies follow Zipf's law.

    Each document takes a third of its words from one topic, so words are correlated. The vocabulary
    grows with the number of documents, and its order has nothing to do with frequency.
    """
    vocabulary = int(300 * rows**0.5)
    lengths = np.maximum(rng.lognormal(4.2, 0.6, rows).astype(np.int64), 3)
    row = np.repeat(np.arange(rows, dtype=np.int32), lengths)
    rank = (np.exp(rng.random(len(row)) * np.log(vocabulary / 2 + 1)) * 2 - 2).astype(np.int32)
    offset = rng.integers(0, vocabulary, TOPICS, dtype=np.int32)[rng.integers(0, TOPICS, rows)]
    rank += offset[row] * (rng.random(len(row)) < 1 / 3)
    column = rng.permutation(vocabulary).astype(np.int32)[rank % vocabulary]
    return sparse.csr_array((np.ones(len(row)), (row, column)), shape=(rows, vocabulary))


def tf_idf(counts: sparse.csr_array) -> sparse.csr_array:
    """Weighs word counts by their inverse document frequency, and scales rows to unit length."""
    x = counts.astype(np.float64)
    documents = np.bincount(x.indices, minlength=x.shape[1])
    x.data = (1 + np.log(x.data)) * (1 + np.log(x.shape[0] / documents[x.indices]))
    x.data /= np.repeat(np.sqrt((x * x).sum(axis=1)), np.diff(x.indptr))
    return x


def generate(kind: str, rows: int, seed: int) -> tuple[sparse.csr_array, NDArray[Any]]:
    """The inputs and labels of one data set. The labels follow a linear model, with noise."""
    rng = np.random.default_rng([seed, rows, KINDS.index(kind)])
    if kind == "dense":
        mixing = np.eye(30) + rng.normal(0, 0.15, (30, 30))
        x = sparse.csr_array(np.tanh(rng.normal(0.1, 0.5, (rows, 30)) @ mixing))
    else:
        x = tf_idf(word_counts(rows, rng))
    shape = (x.shape[1], 10 if kind == "topics" else 1)
    scores = x @ (rng.normal(size=shape) * (rng.random(shape) < (1 if kind == "dense" else 0.2)))
    scores = (scores - scores.mean(axis=0)) / scores.std(axis=0) + rng.normal(0, 0.3, scores.shape)
    if kind == "binary":
        x.data[:] = 1
    if kind == "topics":
        return x, scores.argmax(axis=1) + 1
    if kind == "ratings":
        return x, scores[:, 0]
    return x, np.where(scores[:, 0] > 0.2, 1, -1)


def write(path: Path, x: sparse.csr_array, labels: NDArray[Any]) -> None:
    """Writes a data file, with six significant digits."""
    unfinished = path.with_suffix(".part")
    with unfinished.open("w") as file:
        for label, start, end in zip(labels, x.indptr[:-1], x.indptr[1:], strict=True):
            cells = np.column_stack([x.indices[start:end] + 1, x.data[start:end]])
            file.write(f"{label:g}" + " %d:%g" * len(cells) % tuple(cells.ravel().tolist()) + "\n")
    unfinished.rename(path)
