"""The GA, jDE and CMA-ES beside pygmo and pycma. The quality columns hold, for each case:

speed-D        evaluations per CPU second on Rosenbrock's function of D genes
PROBLEM/best   the median best value, floored at 1e-8
PROBLEM/evals  the median evaluations needed to reach 1e-8, if either side reached it
"""

import argparse
import contextlib
import json
import math
import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import harness
import numpy as np
from harness import Measurement

BOUND, TARGET, POPULATION, EVALUATIONS_PER_GENE = 5.0, 1e-8, 50, 2000
OUR_METHODS = {"pygmo-ga": "ga", "pygmo-sade": "jde", "pygmo-cmaes": "cma-es", "pycma": "cma-es"}

Vector = np.ndarray[Any, np.dtype[np.float64]]
Objective = Callable[[Vector], float]


def rosenbrock(x: Vector) -> float:
    valley, slope = x[1:] - x[:-1] ** 2, 1 - x[:-1]
    return float(100 * valley.dot(valley) + slope.dot(slope))


def rotated(problem: dict[str, Any]) -> Objective:
    """The function that fixtures/evo/README.md describes."""
    d = problem["dimension"]
    rotation, shift = np.array(problem["rotation"]), np.array(problem["shift"])
    scales = 1e6 ** (np.arange(d) / (d - 1))

    def ackley(z: Vector) -> float:
        funnel = 20 * math.exp(-0.2 * math.sqrt(z.dot(z) / d))
        return 20 + math.e - funnel - math.exp(np.cos(math.tau * z).sum() / d)

    functions: dict[str, Objective] = {
        "sphere": lambda z: z.dot(z),
        "ellipsoid": lambda z: scales.dot(z * z),
        "rosenbrock": lambda z: rosenbrock(z + 1),
        "rastrigin": lambda z: 10 * d + z.dot(z) - 10 * np.cos(math.tau * z).sum(),
        "ackley": lambda z: ackley(6.4 * z),
    }
    function = functions[problem["function"]]
    return lambda x: float(function(rotation.dot(x - shift)))


class Finished(Exception):
    """Ends a peer's run from inside its objective."""


class Counted:
    """An objective that ends the run at the budget or the target."""

    def __init__(self, objective: Objective, budget: int) -> None:
        self.objective, self.budget, self.count, self.best = objective, budget, 0, math.inf

    def __call__(self, x: Vector) -> float:
        value = self.objective(x)
        self.count, self.best = self.count + 1, min(self.best, value)
        if self.count >= self.budget or self.best <= TARGET:
            raise Finished
        return value


def usual_population(d: int) -> int:
    return 4 + int(3 * math.log(d))


def run_pygmo(peer: str, problem: object, d: int, seed: int, budget: int) -> int:
    """Returns the number of evaluations made."""
    import pygmo

    size = usual_population(d) if peer == "pygmo-cmaes" else POPULATION
    common = {"gen": budget // size + 1, "seed": seed}
    if peer == "pygmo-ga":
        operators = {"crossover": "sbx", "eta_c": 15, "mutation": "polynomial", "param_m": 20}
        method = pygmo.sga(m=1 / d, **operators, **common)
    elif peer == "pygmo-sade":
        method = pygmo.sade(variant=7, ftol=0, xtol=0, **common)  # jDE, rand/1/bin
    else:
        method = pygmo.cmaes(sigma0=0.2, force_bounds=True, ftol=0, xtol=0, **common)
    population = pygmo.algorithm(method).evolve(pygmo.population(problem, size, seed=seed))
    return int(population.problem.get_fevals())


def run_pycma(objective: Objective, d: int, seed: int) -> None:
    """Active CMA-ES that doubles its population at each restart. It is not kept in the box."""
    import cma

    rng, size = np.random.default_rng(seed), usual_population(d)
    while True:
        start = rng.uniform(-4, 4, d)
        options = {"popsize": size, "seed": int(rng.integers(1, 2**31)), "verbose": -9}
        strategy = cma.CMAEvolutionStrategy(start, 2, options)
        while not strategy.stop():
            points = strategy.ask()
            strategy.tell(points, [objective(point) for point in points])
        size *= 2


def run(peer: str, objective: Objective, d: int, seed: int, budget: int) -> Counted:
    counted = Counted(objective, budget)

    class Problem:
        def fitness(self, x: Vector) -> list[float]:
            return [counted(x)]

        def get_bounds(self) -> tuple[list[float], list[float]]:
            return [-BOUND] * d, [BOUND] * d

    with contextlib.suppress(Finished):
        if peer == "pycma":
            run_pycma(counted, d, seed)
        else:
            run_pygmo(peer, Problem(), d, seed, budget)
    return counted


def speed(program: Path, peer: str, d: int) -> None:
    """pygmo evaluates its own compiled function. pycma can only call one in Python."""
    import pygmo

    budget = 4000 if OUR_METHODS[peer] == "cma-es" else 100_000

    def once() -> int:
        if peer == "pycma":
            return run(peer, rosenbrock, d, 1, budget).count
        return run_pygmo(peer, pygmo.rosenbrock(d), d, 1, budget)

    seconds, count = harness.min_time(once)
    ours = harness.ours(program, "speed", OUR_METHODS[peer], str(d), str(count))
    harness.report(f"speed-{d}", peer, Measurement(seconds, count / seconds), ours)


def quality(program: Path, peer: str, file: Path, problem: dict[str, Any], seeds: int) -> None:
    name, d, objective = problem["name"], problem["dimension"], rotated(problem)
    start = time.process_time()
    runs = [run(peer, objective, d, seed + 1, EVALUATIONS_PER_GENE * d) for seed in range(seeds)]
    seconds = time.process_time() - start
    medians = {
        "best": statistics.median(max(r.best, TARGET) for r in runs),
        "evals": statistics.median(r.count if r.best <= TARGET else math.inf for r in runs),
    }
    for figure, median in medians.items():
        ours = harness.ours(program, figure, OUR_METHODS[peer], str(file), name, str(seeds))
        if math.isfinite(min(median, ours.quality)):
            harness.report(f"{name}/{figure}", peer, Measurement(seconds, median), ours)


def main() -> None:
    parser = argparse.ArgumentParser(
        "benches/versus evo", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("mode", nargs="?", choices=["speed", "quality"], help="default: both")
    parser.add_argument("names", nargs="*", metavar="PROBLEM", help="default: all")
    parser.add_argument("--peer", action="append", choices=list(OUR_METHODS), help="default: all")
    parser.add_argument(
        "--problems", type=Path, default=harness.ROOT / "fixtures/evo/problems.json"
    )
    parser.add_argument("--seeds", type=int, default=11)
    options = parser.parse_args()
    problems = {p["name"]: p for p in json.loads(options.problems.read_text())["problems"]}
    if unknown := set(options.names) - set(problems):
        parser.error(f"no problem is called {min(unknown)}; there are {', '.join(problems)}")

    program = harness.build_bench("evo")
    warnings.filterwarnings("ignore", "Could not import matplotlib")
    harness.start()
    peers = options.peer or list(OUR_METHODS)
    for peer in peers if options.mode != "quality" else []:
        for d in (10, 30, 100):
            speed(program, peer, d)
    for peer in peers if options.mode != "speed" else []:
        for name in options.names or problems:
            quality(program, peer, options.problems, problems[name], options.seeds)


if __name__ == "__main__":
    main()
