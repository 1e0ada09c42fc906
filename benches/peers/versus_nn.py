"""faultwise-nn beside JAX, PyTorch, scikit-learn, NumPy and SciPy."""

import argparse
import os
import warnings

import harness
import nn_peers
from nn_problems import CASES

PEERS = {
    "jax": nn_peers.run_jax,
    "torch": nn_peers.run_torch,
    "sklearn": nn_peers.run_sklearn,
    "numpy": nn_peers.run_numpy,
}


def main() -> None:
    """Prints a row for each case and peer."""
    parser = argparse.ArgumentParser(prog="benches/versus nn", description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--peers", nargs="+", choices=[*PEERS, "scipy"], default=[*PEERS, "scipy"])
    parser.add_argument("--seed", type=int, default=1, help="of the data and the starting weights")
    options = parser.parse_args()

    program, seed = harness.build_bench("nn"), str(options.seed)
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false --xla_cpu_prefer_vector_width=512"
    warnings.simplefilter("ignore")
    harness.start()
    for name in options.cases:
        ours: dict[str, harness.Measurement] = {}
        for peer in (peer for peer in PEERS if peer in options.peers):
            for task, theirs in PEERS[peer](CASES[name], options.seed):
                if task not in ours:
                    ours[task] = harness.ours(program, f"{name}/{task}", seed)
                harness.report(f"{name}/{task}", peer, theirs, ours[task])
    if "scipy" in options.peers:
        for name, theirs in nn_peers.run_scipy(options.seed):
            reached = harness.ours(program, name, seed, repr(float(theirs.quality)))
            harness.report(name, "scipy", theirs, reached)


if __name__ == "__main__":
    main()
