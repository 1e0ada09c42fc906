"""Each peer's way to train and run the cases. Each yields a task's name and its measurement.

The quality of training is the final loss on all rows, and that of a prediction its first output.
"""

import json
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import harness
import numpy as np
from harness import Measurement, min_time
from nn_problems import CASES, Array, Case, Weights, forward, problem

Results = Iterator[tuple[str, Measurement]]
CALLS = 2000  # As in `benches/src/lib.rs`.


def predictions(case: Case, one: Callable[[], object], every: Callable[[], object]) -> Results:
    """Times the untrained net on one row and on all, where the case has mini-batches."""
    if case.batch == case.rows:
        return
    for task, call, calls in (("predict1", one, CALLS), ("predictall", every, 1)):
        logits = np.asarray(call(), np.float64)[0]
        first = logits[0] if case.regresses else np.exp(logits[0]) / np.exp(logits).sum()

        def repeated(call: Callable[[], object] = call, calls: int = calls) -> None:
            for _ in range(calls):
                call()

        yield task, Measurement(min_time(repeated)[0] / calls, first)


def run_numpy(case: Case, seed: int) -> Results:
    """Plain products: no training, and the least overhead that Python allows."""
    x, _, weights = problem(case, seed)
    row = x[:1]

    def relu(sums: Array) -> Array:
        return np.maximum(sums, 0)

    unit = np.tanh if case.activation == "tanh" else relu
    yield from predictions(
        case, lambda: forward(weights, row, unit), lambda: forward(weights, x, unit)
    )


def run_jax(case: Case, seed: int) -> Results:
    """All epochs compiled into one program. Compiling is not timed."""
    import jax
    import jax.numpy as jnp

    x, y, start = problem(case, seed)
    State = tuple[Weights, Weights, Weights, Array]

    def net(weights: Weights, x: Array) -> Array:
        return forward(weights, x, jnp.tanh if case.activation == "tanh" else jax.nn.relu)

    def loss(weights: Weights, x: Array, y: Array) -> object:
        if case.regresses:
            return jnp.mean((net(weights, x) - y) ** 2)
        return -jnp.mean(jnp.take_along_axis(jax.nn.log_softmax(net(weights, x)), y[:, None], 1))

    def step(state: State, batch: tuple[Array, Array]) -> tuple[State, None]:
        weights, m, v, t = state
        g = jax.grad(loss)(weights, *batch)
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
        v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
        a, b = case.learning_rate / (1 - 0.9**t), 1 / (1 - 0.999**t)
        moved = jax.tree.map(lambda w, m, v: w - a * m / (jnp.sqrt(v * b) + 1e-8), weights, m, v)
        return (moved, m, v, t + 1), None

    def train(weights: Weights, xs: Array, ys: Array) -> object:
        zero = jax.tree.map(jnp.zeros_like, weights)
        state = (weights, zero, zero, jnp.float32(1))
        epochs = jax.lax.scan(
            lambda s, _: jax.lax.scan(step, s, (xs, ys)), state, None, case.epochs
        )
        return epochs[0][0]

    batches = (a[: case.used_rows].reshape(-1, case.batch, *a.shape[1:]) for a in (x, y))
    arguments = jax.device_put((start, *batches))
    compiled = jax.jit(train).lower(*arguments).compile()
    seconds, trained = min_time(lambda: jax.block_until_ready(compiled(*arguments)))
    yield "train", Measurement(seconds, float(jax.jit(loss)(trained, x, y)))

    run, (weights, row, rows) = jax.jit(net), jax.device_put((start, x[:1], x))
    yield from predictions(
        case,
        lambda: run(weights, row).block_until_ready(),
        lambda: run(weights, rows).block_until_ready(),
    )


def run_torch(case: Case, seed: int) -> Results:
    """Eager mode with the fused Adam, and subnormal numbers flushed."""
    import torch

    torch.set_num_threads(1)
    inputs, targets, start = problem(case, seed)
    x = torch.from_numpy(inputs)
    y = torch.from_numpy(targets if case.regresses else targets.astype(np.int64))
    loss = torch.nn.MSELoss() if case.regresses else torch.nn.CrossEntropyLoss()

    def train(epochs: int) -> Callable[[object], object]:
        parts = []
        for w, b in start:
            linear = torch.nn.Linear(*w.shape)
            linear.weight.data, linear.bias.data = torch.tensor(w.T.copy()), torch.tensor(b)
            parts += [linear, torch.nn.Tanh() if case.activation == "tanh" else torch.nn.ReLU()]
        net = torch.nn.Sequential(*parts[:-1])
        adam = torch.optim.Adam(net.parameters(), case.learning_rate, fused=True)
        for _ in range(epochs):
            for first in range(0, case.used_rows, case.batch):
                adam.zero_grad()
                loss(net(x[first : first + case.batch]), y[first : first + case.batch]).backward()
                adam.step()
        trained: Callable[[object], object] = net
        return trained

    torch.set_flush_denormal(True)
    seconds, trained = min_time(lambda: train(case.epochs))
    torch.set_flush_denormal(False)
    untrained, row = train(0), x[:1]
    with torch.inference_mode():
        yield "train", Measurement(seconds, float(loss(trained(x), y)))
        yield from predictions(case, lambda: untrained(row), lambda: untrained(x))


def run_candle(program: Path, case: Case, seed: int) -> Results:
    """`rust/src/nn.rs` does the timing."""
    x, y, start = problem(case, seed)
    arrays: dict[str, Any] = {"x": x, "y": y if case.regresses else y.astype(np.uint32)}
    for layer, (w, b) in enumerate(start):
        arrays |= {f"w{layer}": w.T.copy(), f"b{layer}": b}
    tasks = ["train"] if case.batch == case.rows else ["train", "predict1", "predictall"]
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, **arrays)
        for task in tasks:
            yield task, harness.ours(program, file.name, json.dumps(asdict(case)), task)


def run_sklearn(case: Case, seed: int) -> Results:
    """It draws its own starting weights, so its loss differs from the others'."""
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    x, y, _ = problem(case, seed)
    y = y.ravel()
    model = (MLPRegressor if case.regresses else MLPClassifier)(
        hidden_layer_sizes=case.widths[1:-1],
        activation=case.activation,
        alpha=0,
        batch_size=case.batch,
        learning_rate_init=case.learning_rate,
        max_iter=case.epochs,
        n_iter_no_change=case.epochs,
        shuffle=False,
        random_state=0,
    )
    seconds, _ = min_time(lambda: model.fit(x[: case.used_rows], y[: case.used_rows]))
    if case.regresses:
        losses = (model.predict(x) - y) ** 2
    else:
        losses = -np.log(model.predict_proba(x)[np.arange(case.rows), y])
    yield "train", Measurement(seconds, losses.mean())


def run_scipy(seed: int) -> Results:
    """The tiny net in f64 with exact derivatives: 200 quasi-Newton steps, or 50 evaluations."""
    from scipy.optimize import least_squares, minimize

    x, y, ((w1, b1), (w2, b2)) = problem(CASES["tiny-full"], seed, np.float64)
    x1, y = np.c_[x, np.ones(len(x))], y.ravel()
    start = np.r_[w1.ravel(), b1, w2.ravel(), b2]

    def hidden(p: Array) -> Array:
        values: Array = np.tanh(x1 @ p[:40].reshape(4, 10))
        return values

    def residuals(p: Array) -> object:
        return hidden(p) @ p[40:50] + p[50] - y

    def value_and_gradient(p: Array) -> tuple[float, Array]:
        h = hidden(p)
        r = h @ p[40:50] + p[50] - y
        first_layer = (x1.T * r) @ (1 - h * h) * p[40:50]
        return r @ r / len(r), 2 / len(r) * np.r_[first_layer.ravel(), r @ h, r.sum()]

    def jacobian(p: Array) -> object:
        h = hidden(p)
        first_layer = x1[:, :, None] * ((1 - h * h) * p[40:50])[:, None]
        return np.c_[first_layer.reshape(-1, 40), h, x1[:, 3]]

    def quasi_newton(method: str, **extra: float) -> Measurement:
        options: dict[str, Any] = {"maxiter": 200, "gtol": 0, **extra}
        seconds, found = min_time(
            lambda: minimize(value_and_gradient, start, jac=True, method=method, options=options)
        )
        return Measurement(seconds, found.fun)

    yield "tiny-lbfgs", quasi_newton("L-BFGS-B", ftol=0)
    yield "tiny-bfgs", quasi_newton("BFGS")
    seconds, found = min_time(
        lambda: least_squares(residuals, start, jacobian, method="lm", max_nfev=50, x_scale=1.0)
    )
    yield "tiny-lm", Measurement(seconds, 2 * found.cost / len(y))
