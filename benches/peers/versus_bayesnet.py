"""Structure learning beside bnlearn and PyBNesian, and all prior marginals beside pyAgrum.

The quality of a graph is its structural Hamming distance from the true one, and that of marginals
the sum of each variable's first probability. Reading files is not timed; planning inference is.
`mmhc` is Pearson's test and a plain climb on both sides. `mmhc-adf` is bnlearn with adjusted
degrees of freedom, and our default MMHC. Arguments choose cases by any part of their names.

It needs the published networks under FAULTWISE_DATA, and micromamba to install R and bnlearn.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import harness

DATA = ["alarm-20k", "alarm-200k", "andes-5k"]
NETWORKS = ["alarm", "hepar2", "andes", "pigs"]
BNLEARN_TESTS = {"mmhc": "x2", "mmhc-adf": "x2-adf"}


def network_file(name: str) -> Path:
    if "FAULTWISE_DATA" not in os.environ:
        sys.exit("Set FAULTWISE_DATA to the folder that holds bayesnet/public/networks.")
    return Path(os.environ["FAULTWISE_DATA"], f"bayesnet/public/networks/{name}.bif.gz")


def rscript() -> Path:
    home = Path(sys.prefix).with_name("bayesnet-r")
    if not (home / "bin/Rscript").exists():
        install = ["micromamba", "create", "-y", "-q", "-c", "conda-forge", "-p", str(home)]
        subprocess.run([*install, "r-bnlearn=5.1", "r-jsonlite"], check=True, stdout=sys.stderr)
    return home / "bin/Rscript"


def data_file(name: str, program: Path, folder: Path) -> Path:
    """A stored sample, or else one that is drawn now."""
    stored = harness.ROOT / f"fixtures/bayesnet/data/{name}.csv.gz"
    drawn = folder / f"{name}.csv"
    if not stored.exists() and not drawn.exists():
        network, thousands = name.removesuffix("k").split("-")
        command = [str(program), "sample", str(network_file(network)), f"{thousands}000"]
        drawn.write_bytes(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return stored if stored.exists() else drawn


def bnlearn(method: str, data: Path, arcs: Path) -> float:
    script = Path(__file__).with_name("bnlearn.R")
    command = [str(part) for part in (rscript(), script, BNLEARN_TESTS[method], data, arcs)]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def pybnesian(data: Path, arcs: Path) -> float:
    import pandas as pd
    import pybnesian as pbn

    rows = pd.read_csv(data, dtype=object, keep_default_na=False).astype("category")
    rows = rows.loc[:, rows.nunique() > 1]

    def climb() -> list[tuple[str, str]]:
        start = pbn.DiscreteBN(list(rows.columns))
        search = pbn.GreedyHillClimbing()
        model = search.estimate(pbn.ArcOperatorSet(), pbn.BDe(rows, 1), start, epsilon=1e-6)
        return list(model.arcs())

    seconds, found = harness.min_time(climb)
    arcs.write_text(json.dumps(found))
    return seconds


def pyagrum(name: str, folder: Path) -> harness.Measurement:
    import pyagrum as gum

    gum.setNumberOfThreads(1)
    plain = folder / f"{name}.bif"
    plain.write_bytes(gzip.decompress(network_file(name).read_bytes()))
    network = gum.loadBN(str(plain))
    nodes = list(network.nodes())

    def marginals() -> list[gum.Tensor]:
        engine = gum.LazyPropagation(network)
        engine.setNumberOfThreads(1)
        engine.makeInference()
        return [gum.Tensor(engine.posterior(node)) for node in nodes]

    seconds, found = harness.min_time(marginals)
    return harness.Measurement(seconds, sum(tensor.tolist()[0] for tensor in found))


def compare(case: str, program: Path, folder: Path) -> None:
    name, task = case.split("/")
    network = str(network_file(name.split("-")[0]))
    if task == "marginals":
        harness.report(case, "pyAgrum", pyagrum(name, folder), harness.ours(program, task, network))
        return
    data, arcs = data_file(name, program, folder), folder / "arcs.json"
    peer = "PyBNesian" if task == "hc" else "bnlearn"
    seconds = pybnesian(data, arcs) if task == "hc" else bnlearn(task, data, arcs)
    theirs = harness.Measurement(seconds, harness.ours(program, "shd", network, str(arcs)).quality)
    harness.report(case, peer, theirs, harness.ours(program, task, network, str(data)))


def main() -> None:
    program = harness.build_bench("bayesnet")
    harness.start()
    cases = [f"{data}/{method}" for method in [*BNLEARN_TESTS, "hc"] for data in DATA]
    cases += [f"{network}/marginals" for network in NETWORKS]
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            if any(part in case for part in sys.argv[1:] or [""]):
                compare(case, program, Path(folder))


if __name__ == "__main__":
    main()
