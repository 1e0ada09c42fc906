"""The networks and data of `benches/versus nn`. `benches/nn.rs` builds the same ones."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Weights = list[tuple[Array, Array]]


@dataclass(frozen=True)
class Case:
    """A net, trained by Adam on batches in row order, without the last partial batch."""

    widths: tuple[int, ...]
    activation: str
    rows: int
    batch: int
    epochs: int
    learning_rate: float

    @property
    def regresses(self) -> bool:
        """Whether the loss is squared error, not softmax cross-entropy."""
        return self.widths[-1] == 1

    @property
    def used_rows(self) -> int:
        """The rows in whole batches."""
        return self.rows // self.batch * self.batch


CASES = {
    "tiny-mini": Case((3, 10, 1), "tanh", 7000, 32, 20, 1e-2),
    "tiny-full": Case((3, 10, 1), "tanh", 7000, 7000, 500, 1e-2),
    "deep": Case((250, 200, 150, 100, 50, 25, 1), "relu", 4000, 32, 5, 1e-3),
    "wide": Case((784, 256, 10), "relu", 10000, 128, 3, 1e-3),
}


def uniform(seed: int, rows: int, columns: int) -> Array:
    """SplitMix64 from `seed`, the top 53 bits of each output mapped to [-1, 1)."""
    counts = np.arange(1, rows * columns + 1, dtype=np.uint64)
    z = np.uint64(seed) + counts * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits: Array = (z ^ (z >> np.uint64(31))) >> np.uint64(11)
    return (bits * 2.0**-52 - 1).reshape(rows, columns)


def problem(case: Case, seed: int, dtype: type = np.float32) -> tuple[Array, Array, Weights]:
    """Inputs, targets, and Glorot's starting weights as `w[input][output]` with zero biases."""
    x = uniform(seed, case.rows, case.widths[0])
    if case.regresses:
        y = (np.sin(3 * x[:, :1]) + x[:, 1:2] * x[:, 2:3]).astype(dtype)
    else:
        y = x[:, : case.widths[-1]].argmax(1).astype(np.int32)
    weights: Weights = [
        ((uniform(seed + layer, m, n) * (6 / (m + n)) ** 0.5).astype(dtype), np.zeros(n, dtype))
        for layer, (m, n) in enumerate(pairwise(case.widths), 100)
    ]
    return x.astype(dtype), y, weights


def forward(weights: Weights, x: Array, activation: Callable[[Array], Array]) -> Array:
    """The outputs before any softmax."""
    for w, b in weights[:-1]:
        x = activation(x @ w + b)
    outputs: Array = x @ weights[-1][0] + weights[-1][1]
    return outputs
