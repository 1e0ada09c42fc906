"""Whether some invariants imply another, as decided by Z3.

Integers are Z3's integers and floats its reals. A string or a list is a number that sorts as it
does, and a list has a size and elements. A form that is not spelt out here is an unknown predicate.
Z3 is also told what a term or a goal comes to on particular constants, which is plain evaluation.
So every proof is valid, and what Z3 cannot prove counts as not implied.
"""

import math
import operator
from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import product
from typing import Any

import z3
from invariants_claims import Claim, Term

OPS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
SIZE = z3.Function("size", z3.IntSort(), z3.IntSort())
I, J = z3.Ints("i j")  # noqa: E741
FEW = 3
# Leaves room between two constants for all the values that variables take.
GAP = 10**9


def sort(kind: str) -> Any:  # noqa: ANN401
    return z3.RealSort() if kind == "double" else z3.IntSort()


def at(term: Term, index: Any) -> Any:  # noqa: ANN401
    element = z3.Function("at " + term.kind, z3.IntSort(), z3.IntSort(), sort(term.kind[:-2]))
    return element(number(term.base), index)


def number(term: Term) -> Any:  # noqa: ANN401
    if term.index:
        return at(term, number(term.index))
    variable = z3.Const(f"{term.name} {term.orig}", sort(term.kind))
    found = SIZE(variable) if term.size else variable
    return found + term.offset if term.offset else found


def within(term: Term, index: Any) -> Any:  # noqa: ANN401
    return z3.And(index >= 0, index < SIZE(number(term.base)))


def each(term: Term, body: Callable[[Any], Any]) -> Any:  # noqa: ANN401
    return z3.ForAll(I, z3.Implies(within(term, I), body(at(term, I))), patterns=[at(term, I)])


def each_pair(a: Term, b: Term, when: Any, op: str) -> Any:  # noqa: ANN401
    body = z3.Implies(z3.And(within(a, I), within(b, J), when), OPS[op](at(a, I), at(b, J)))
    return z3.ForAll([I, J], body, patterns=[z3.MultiPattern(at(a, I), at(b, J))])


class Prover:
    """Proves goals at one point. `distinct` gives the values that a term had there."""

    def __init__(self, claims: Iterable[Claim], distinct: Callable[[Term], set[Any]]) -> None:
        self.distinct = distinct
        self.formulas: dict[Claim, Any] = {}
        constants: set[Any] = set()
        for claim in claims:
            constants.update(claim.constants)
            for term in claim.terms:
                constants.update(self.few(term), self.few(term.base))
        lists = {x for x in constants if isinstance(x, tuple)}
        texts = {x for x in constants.union(*lists) if isinstance(x, str)}
        of_texts = {x for x in lists if all(isinstance(item, str) for item in x)}
        ordered = [*sorted(of_texts), *sorted(lists - of_texts), *sorted(texts)]
        self.ranks = {x: rank * GAP for rank, x in enumerate(ordered)}

    def few(self, term: Term) -> set[Any]:
        return self.distinct(term) if len(self.distinct(term)) <= FEW else set()

    def constant(self, x: Any) -> Any:  # noqa: ANN401
        if isinstance(x, float):
            return z3.RealVal(Fraction(x)) if math.isfinite(x) else z3.Real(f"float {x}")
        return self.ranks.get(x, x)

    def formula(self, claim: Claim) -> Any:  # noqa: ANN401
        if claim not in self.formulas:
            self.formulas[claim] = self.translate(claim)
        return self.formulas[claim]

    def translate(self, claim: Claim) -> Any:  # noqa: ANN401
        a, b = claim.terms[0], claim.terms[-1]
        x, y, op = number(a), number(b), OPS.get(claim.op, OPS["=="])
        constants = [self.constant(constant) for constant in claim.constants]
        unknown = z3.Function(
            f"{claim.form} {claim.op} {claim.constants}",
            *(sort(term.type) for term in claim.terms),
            z3.BoolSort(),
        )(*map(number, claim.terms))
        match claim.form:
            case "one of":
                return z3.Or([x == constant for constant in constants])
            case "bound":
                return op(x, constants[0])
            case "mod":
                return x % constants[1] == constants[0]
            case "each one of":
                return each(a, lambda item: z3.Or([item == constant for constant in constants]))
            case "each bound":
                return each(a, lambda item: op(item, constants[0]))
            case "single":
                whole = [SIZE(x) == n for n in constants] + [
                    each(a, lambda item: item != 0) for _ in constants
                ]
                return z3.And(whole)
            case "each single":
                return z3.BoolVal(True)
            case "compare":
                return op(x, y)
            case "elements":
                return each(a, lambda item: op(item, y))
            case "apart":
                return each_pair(a, b, True, claim.op)
            case "sorted":
                return each_pair(a, a, I < J, claim.op)
            case "pairwise":
                return z3.And(SIZE(x) == SIZE(y), each_pair(a, b, I == J, claim.op))
            case "member":
                return z3.Not(each(b, lambda item: item != x))
            case "linear" if all(term.type == "int" for term in claim.terms):
                scale = math.lcm(*(Fraction(factor).denominator for factor in claim.constants))
                parts = zip(claim.constants, [*map(number, claim.terms), 1], strict=True)
                return sum(int(factor * scale) * part for factor, part in parts) == 0
            case "divides":
                return z3.Or(z3.And(y != 0, z3.Or(x == 0, x == y, y == 1, y == -1)), unknown)
        return unknown

    def single(self, claim: Claim) -> Any:  # noqa: ANN401
        """`has only one value`, as an equality with this run's address. Only for such goals."""
        term = claim.terms[0]
        if claim.form == "each single":
            item = next((item for items in self.distinct(term) for item in items), 0)
            return each(term, lambda other: other == self.constant(item))
        return number(term) == self.constant(next(iter(self.distinct(term))))

    def definitions(self, term: Term) -> list[Any]:
        """What holds of a term that has a value."""
        base, found = number(term.base), []
        if term.kind.endswith("[]"):
            found.append(SIZE(base) >= 0)
            for items in self.few(term.base):
                known = [SIZE(base) == len(items)]
                if items and all(item == item for item in items):
                    keys = [self.constant(item) for item in sorted(set(items))]
                    known.append(each(term, among(keys)))
                for index in self.few(term.index) if term.index else ():
                    if 0 <= index < len(items):
                        known.append(at(term, index) == self.constant(items[index]))
                found.append(z3.Implies(base == self.constant(items), z3.And(known)))
        return [*found, within(term, number(term.index))] if term.index else found

    def consequences(self, premise: Claim) -> list[Any]:
        """What a premise says beyond its own formula."""
        a, b = premise.terms[0], premise.terms[-1]
        if premise.form == "pairwise":
            order = {"<": "<=", ">": ">="}.get(premise.op, premise.op)
            strict = z3.Implies(SIZE(number(a)) > 0, OPS[premise.op](number(a), number(b)))
            return [OPS[order](number(a), number(b)), strict]
        if premise.form == "reverse":
            return [
                self.formula(Claim("reverse", (b, a), "==")),
                SIZE(number(a)) == SIZE(number(b)),
            ]
        return []

    def implied(self, premises: list[Claim], goals: list[Claim]) -> list[bool]:
        """Every term of the premises and goals is taken to have a value."""
        solver = z3.Solver()
        solver.set(mbqi=False, auto_config=False, rlimit=20_000_000)
        for premise in premises:
            solver.add(self.formula(premise), *self.consequences(premise))
        for term in {term for claim in premises for term in claim.terms}:
            solver.add(*self.definitions(term))
        if solver.check() == z3.unsat:
            raise AssertionError("the premises contradict each other, so they would prove anything")
        verdicts = []
        for goal in goals:
            solver.push()
            wanted = self.formula(goal)
            solver.add([fact for term in goal.terms for fact in self.definitions(term)])
            if "single" in goal.form:
                solver.add([self.single(claim) for claim in premises if "single" in claim.form])
                wanted = z3.And(wanted, self.single(goal))
            else:
                for values in filter(goal.holds, product(*map(self.few, goal.terms))):
                    pairs = zip(goal.terms, values, strict=True)
                    solver.add(z3.Or([number(term) != self.constant(x) for term, x in pairs]))
            solver.add(z3.Not(wanted))
            verdicts.append(solver.check() == z3.unsat)
            solver.pop()
        return verdicts


def among(keys: list[Any]) -> Callable[[Any], Any]:
    """Being one of some sorted keys, or if they are many, lying between the first and the last."""
    if len(keys) <= FEW:
        return lambda item: z3.Or([item == key for key in keys])
    return lambda item: z3.And(item >= keys[0], item <= keys[-1])
