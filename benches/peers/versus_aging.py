"""Trend statistics of the book shop's 14,281 samples, beside pymannkendall and scipy.

Each Mann-Kendall case includes Sen's line, as pymannkendall's tests do, and its quality is z. The
quality of `theilslopes`, which includes the interval, is the slope. scipy needs 5 GiB for it. Our
peak memory goes to standard error. Arguments choose among the cases.
"""

import sys
from collections.abc import Callable

import harness

FILE = harness.ROOT / "fixtures/aging/bookshop_mean120.csv"


def main() -> None:
    program = harness.build_bench("aging")
    harness.start()
    import numpy as np
    import pymannkendall as mk
    from scipy import stats

    seconds, values = np.loadtxt(FILE, delimiter=",", skiprows=1, unpack=True)
    cases: dict[str, tuple[str, Callable[[], float]]] = {
        "original": ("pymannkendall", lambda: mk.original_test(values).z),
        "hamed_rao": ("pymannkendall", lambda: mk.hamed_rao_modification_test(values).z),
        "seasonal": ("pymannkendall", lambda: mk.seasonal_test(values, period=120).z),
        "theilslopes": ("scipy", lambda: stats.theilslopes(values, seconds, 0.95).slope),
    }
    for case in sys.argv[1:] or cases:
        peer, work = cases[case]
        theirs = harness.Measurement(*harness.min_time(work))
        harness.report(case, peer, theirs, harness.ours(program, case, str(FILE)))


if __name__ == "__main__":
    main()
