"""The Rust peers of `benches/versus svm`, which `rust/src/svm` times."""

import json
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
from harness import Measurement
from svm_cases import Case

PEERS = ["linfa", "smartcore"]


def lacks(peer: str, case: Case) -> str | None:
    """What the peer would need to solve the same problem as we do, if anything."""
    settings = case.settings()
    if case.sparse:
        return "sparse inputs"
    if settings.probabilities:
        # linfa fits its sigmoid to the training scores, which spares it five trainings.
        return "cross-validated probabilities"
    if peer == "smartcore":
        return None if settings.machine in ("SVC", "SVR") else settings.machine
    if settings.kernel in ("poly", "sigmoid"):
        return f"a {settings.kernel} kernel with gamma"
    if settings.machine.endswith("SVC") and len(set(case.load()[1])) > 2:
        return "one-against-one classification"
    return None


def measure(program: Path, peer: str, case: Case, time_limit: int) -> Iterator[Measurement]:
    """Training and then prediction. It ends early if one run outlasts `time_limit` seconds."""
    x, y, unseen, _ = case.load()
    settings = json.dumps(asdict(case.settings()) | {"time_limit": time_limit})
    with tempfile.TemporaryDirectory() as folder:
        for name, values in (("x", x.toarray()), ("y", y), ("unseen", unseen.toarray())):
            values.astype("<f8").tofile(Path(folder, name))
        run = subprocess.run([program, peer, folder, settings], stdout=subprocess.PIPE, text=True)
        if run.returncode != -signal.SIGALRM:
            run.check_returncode()
        lines = run.stdout.split()
        if lines:
            yield Measurement(*map(float, lines[0].split(",")))
        if len(lines) > 1:
            predicted = np.fromfile(Path(folder, "predicted"), "<f8")
            yield Measurement(float(lines[1]), case.score(predicted))
