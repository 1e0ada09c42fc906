"""Ranks a spectrum folder by Ochiai with numpy, and prints `name;score`, best first.

The last line on standard error is the CPU time without Python's start and numpy's import.
"""

import sys
import time
from pathlib import Path

import numpy as np


def main(folder: Path) -> None:
    text = (folder / "matrix").read_bytes()
    rows = np.frombuffer(text, np.uint8).reshape(-1, text.index(b"\n") + 1)
    covered, failed = rows[:, 0:-2:2] == ord("1"), rows[:, -2] == ord("-")
    failing = covered[failed].sum(0).astype(float)
    scores = np.sqrt(failing**2 / np.maximum(failed.sum() * covered.sum(0), 1))
    names = (folder / "spectra").read_text().splitlines()
    print("\n".join(f"{names[j]};{scores[j]}" for j in np.argsort(-scores, kind="stable")))


if __name__ == "__main__":
    start = time.process_time()
    main(Path(sys.argv[1]))
    print(time.process_time() - start, file=sys.stderr)
