"""How many of Daikon's true unconditional invariants we print or imply, and whether ours are true.

An invariant is true if it holds in every sample in which its terms have values, the entries of
calls that never return included. Ours imply one of Daikon's if Z3 proves it from those that we
print

- at its point, at that point's exit or object, or at its entry, with each variable read as `orig`,
- and whose terms have values in every sample in which its own have.

One of Daikon's that cannot be parsed here counts as true, and as missed.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from invariants_claims import Claim, Term, parse
from invariants_prover import Prover
from invariants_trace import Trace, parents, read_printed


@dataclass
class Agreement:
    """Counts of Daikon's and our lines, and the lines at fault as `point: text`."""

    theirs: int = 0
    ours: int = 0
    their_false: list[str] = field(default_factory=list)
    our_false: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    def __add__(self, other: "Agreement") -> "Agreement":
        return Agreement(**{name: mine + vars(other)[name] for name, mine in vars(self).items()})

    @property
    def share(self) -> float:
        return 1 - len(self.missed) / max(1, self.theirs - len(self.their_false))


def measure(trace: Trace, daikon_output: str, our_output: str) -> Agreement:
    theirs, ours = read_printed(daikon_output), read_printed(our_output)
    # Ours are counted with their equivalences, which are not judged, and without the headline.
    total = Agreement(sum(map(len, theirs.values())), our_output.count("\n") - 2 * len(ours) - 1)
    for point in theirs | ours:
        total += at_point(trace, point, theirs.get(point, []), ours)
    return total


def at_point(trace: Trace, point: str, theirs: list[str], ours: dict[str, list[str]]) -> Agreement:
    samples, result = trace.samples.get(point, []), Agreement()
    entry = point.rpartition(":::")[0] + ":::ENTER" if ":::EXIT" in point else ""
    types = trace.types[entry] | trace.types[point]

    @cache
    def column(term: Term) -> list[Any]:
        return [term.of(sample) for sample in samples]

    @cache
    def distinct(term: Term) -> set[Any]:
        return set(column(term)) - {None}

    @cache
    def gaps(term: Term) -> frozenset[int]:
        return frozenset(row for row, found in enumerate(column(term)) if found is None)

    def lacking(claim: Claim) -> frozenset[int]:
        return frozenset().union(*map(gaps, claim.terms))

    @cache
    def is_true(claim: Claim) -> bool:
        rows = {row for row in zip(*map(column, claim.terms), strict=True) if None not in row}
        if claim.form == "each single":
            return len({item for (items,) in rows for item in items}) <= 1
        return all(map(claim.holds, rows)) and (claim.form != "single" or len(rows) <= 1)

    def said_at(points: list[str]) -> list[Claim]:
        lines = (line for place in points for line in ours.get(place, []))
        return [claim for line in lines if (claim := parse(line, types))]

    for line in ours.get(point, []):
        if not (claim := parse(line, types)) or not is_true(claim):
            result.our_false.append(f"{point}: {line}")
    inherited = said_at([entry, *parents(entry, trace)] if entry else [])
    premises = said_at([point, *parents(point, trace)])
    premises += [replace(c, terms=tuple(term.at_entry() for term in c.terms)) for c in inherited]
    premises = [
        claim for claim in premises if is_true(claim) and len(lacking(claim)) < len(samples)
    ]

    goals: dict[frozenset[int], list[tuple[str, Claim]]] = defaultdict(list)
    for line in theirs:
        if not (claim := parse(line, types)):
            result.missed.append(f"{point}: {line}")
        elif not is_true(claim):
            result.their_false.append(f"{point}: {line}")
        elif claim not in premises:
            goals[lacking(claim)].append((line, claim))
    prover = Prover(premises + [claim for group in goals.values() for _, claim in group], distinct)
    for rows, group in goals.items():
        usable = [premise for premise in premises if lacking(premise) <= rows]
        # Where no sample has the terms, the premises may contradict each other.
        verdicts = prover.implied(usable if len(rows) < len(samples) else [], [c for _, c in group])
        lines = (line for (line, _), implied in zip(group, verdicts, strict=True) if not implied)
        result.missed.extend(f"{point}: {line}" for line in lines)
    return result
