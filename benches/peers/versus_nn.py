"""faultwise-nn beside candle, JAX, PyTorch, scikit-learn, NumPy and SciPy."""

import argparse
import functools
import os
import warnings

import harness
import nn_peers
from nn_problems import CASES

PYTHON_PEERS = {
    "jax": nn_peers.run_jax,
    "torch": nn_peers.run_torch,
    "sklearn": nn_peers.run_sklearn,
    "numpy": nn_peers.run_numpy,
}
PEERS = ["candle", *PYTHON_PEERS, "scipy"]


def main() -> None:
    """Prints a row for each case and peer."""
    parser = argparse.ArgumentParser(prog="benches/versus nn", description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--seed", type=int, default=1, help="of the data and the starting weights")
    options = parser.parse_args()

    program, seed = harness.build_bench("nn"), str(options.seed)
    peers = {peer: run for peer, run in PYTHON_PEERS.items() if peer in options.peers}
    if "candle" in options.peers:
        peers["candle"] = functools.partial(nn_peers.run_candle, harness.build_rust_peers("nn"))
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false --xla_cpu_prefer_vector_width=512"
    warnings.simplefilter("ignore")
    harness.start()
    for name in options.cases:
        ours: dict[str, harness.Measurement] = {}
        for peer, run in peers.items():
            for task, theirs in run(CASES[name], options.seed):
                if task not in ours:
                    ours[task] = harness.ours(program, f"{name}/{task}", seed)
                tolerance = harness.TOLERANCE if task == "train" else harness.PREDICTION_TOLERANCE
                harness.report(f"{name}/{task}", peer, theirs, ours[task], tolerance=tolerance)
    if "scipy" in options.peers:
        for name, theirs in nn_peers.run_scipy(options.seed):
            reached = harness.ours(program, name, seed, repr(float(theirs.quality)))
            harness.report(name, "scipy", theirs, reached)


if __name__ == "__main__":
    main()
