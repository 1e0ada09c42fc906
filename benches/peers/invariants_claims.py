"""Invariants as they are printed: parsing them, and evaluating them on samples."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Any

from invariants_trace import Sample, unquoted, value


@dataclass(frozen=True)
class Term:
    """A variable, its size, or its element at `index`, plus `offset`."""

    name: str
    kind: str
    orig: bool
    size: bool = False
    index: "Term | None" = None
    offset: int = 0

    @property
    def base(self) -> "Term":
        return Term(self.name, self.kind, self.orig)

    @property
    def type(self) -> str:
        return "int" if self.size else self.kind[:-2] if self.index else self.kind

    def at_entry(self) -> "Term":
        return replace(self, orig=True, index=self.index and self.index.at_entry())

    def of(self, sample: Sample) -> Any:  # noqa: ANN401
        """None if it has no value."""
        found = sample[self.orig].get(self.name)
        if found is not None and self.index:
            at = self.index.of(sample)
            found = found[at] if at is not None and 0 <= at < len(found) else None
        elif found is not None and self.size:
            found = len(found)
        return found + self.offset if self.offset and found is not None else found


@dataclass(frozen=True)
class Claim:
    """A form with its terms, and its operator or constants."""

    form: str
    terms: tuple[Term, ...]
    op: str = ""
    constants: tuple[Any, ...] = ()

    def holds(self, values: tuple[Any, ...]) -> bool:
        return bool(MEANINGS[self.form](self, *values))


def same(x: Any, y: Any) -> bool:  # noqa: ANN401
    """With the tolerance that Daikon's `==` has for floats."""
    if isinstance(x, tuple) and x and isinstance(x[0], str):
        # A list's strings are printed without quotes, so their own commas cannot be told apart.
        return ", ".join(x) == ", ".join(y)
    if isinstance(x, tuple):
        return x == y or (len(x) == len(y) and all(map(same, x, y)))
    if isinstance(x, float) or isinstance(y, float):
        return (x != x and y != y) or math.isclose(x, y, rel_tol=1e-4, abs_tol=1e-8)
    return bool(x == y)


OPS: dict[str, Callable[[Any, Any], Any]] = {
    "==": same,
    "!=": lambda x, y: not same(x, y),
    "<": operator.lt,
    ">": operator.gt,
    "<=": lambda x, y: x < y or same(x, y),
    ">=": lambda x, y: x > y or same(x, y),
}


def linear(claim: Claim, *values: Any) -> bool:  # noqa: ANN401
    if isinstance(values[0], tuple):
        return all(linear(claim, *row) for row in zip(*values, strict=True))
    parts = [factor * x for factor, x in zip(claim.constants, (*values, 1), strict=True)]
    exact = all(isinstance(x, int) for x in values)
    return bool(abs(sum(parts)) <= (0 if exact else 1e-4 * max(map(abs, parts))))


MEANINGS: dict[str, Callable[..., Any]] = {
    "one of": lambda c, x: any(same(x, allowed) for allowed in c.constants),
    "bound": lambda c, x: OPS[c.op](x, c.constants[0]),
    "mod": lambda c, x: x % c.constants[1] == c.constants[0],
    "each one of": lambda c, a: all(any(same(x, y) for y in c.constants) for x in set(a)),
    "each bound": lambda c, a: all(OPS[c.op](x, c.constants[0]) for x in set(a)),
    # That there is only one value is tested apart, since no single sample shows it.
    "single": lambda c, x: not c.constants or (len(x) == c.constants[0] and 0 not in x),
    "each single": lambda c, a: True,
    "compare": lambda c, x, y: OPS[c.op](x, y),
    "elements": lambda c, a, y: all(OPS[c.op](x, y) for x in set(a)),
    "apart": lambda c, a, b: all(OPS[c.op](x, y) for x in set(a) for y in set(b)),
    "pairwise": lambda c, a, b: len(a) == len(b) and all(map(OPS[c.op], a, b)),
    "sorted": lambda c, a: all(OPS[c.op](x, y) for x, y in pairwise(a)),
    "index": lambda c, a: all(OPS[c.op](x, at) for at, x in enumerate(a)),
    "member": lambda c, x, a: x in a or any(same(x, y) for y in a),
    "subset": lambda c, a, b: set(a) <= set(b),
    "subsequence": lambda c, a, b: any(b[at : at + len(a)] == a for at in range(len(b) + 1)),
    "reverse": lambda c, a, b: same(a, b[::-1]),
    "divides": lambda c, x, y: y != 0 and x % y == 0,
    "square": lambda c, x, y: same(x, y * y),
    "half": lambda c, x, y: x == int(Fraction(y, 2)) + int(c.op.replace(" ", "") or 0),
    "power": lambda c, x: x > 0 and x & (x - 1) == 0,
    "linear": linear,
}

T, OP = r"(\S+)", r"(?P<op>==|!=|<=|>=|<|>)"
RELATIONS = {
    "sorted": rf"{T} (?:sorted by {OP}|elements are equal)",
    "index": rf"{T} elements {OP} their index",
    "apart": rf"{T} elements {OP} {T} elements",
    "elements": rf"{T} elements {OP} {T}",
    "pairwise": rf"{T} {OP} {T} \(elementwise\)",
    "member": rf"{T} in {T}",
    "subset": rf"{T} is a subset of {T}",
    "subsequence": rf"{T} is a subsequence of {T}",
    "reverse": rf"{T} is the reverse of {T}",
    "divides": rf"{T} % {T} == 0",
    "square": rf"{T} == {T}\*\*2",
    "half": rf"{T} == {T}/2(?P<op>| [-+] 1)",
    "power": rf"{T} is a power of 2",
    "compare": rf"{T} {OP} {T}(?: \(lexically\))?",
}


def parse_term(text: str, types: dict[str, str], orig: bool = False) -> Term | None:
    if text in types:
        return Term(text, types[text], orig)
    found = None
    if wrapped := re.fullmatch(r"(orig|post|size)\((.*)\)", text):
        inner = parse_term(wrapped[2], types, {"orig": True, "post": False}.get(wrapped[1], orig))
        found = inner and replace(inner, size=inner.size or wrapped[1] == "size")
    elif text.endswith("-1"):
        inner = parse_term(text[:-2], types, orig)
        found = inner and replace(inner, offset=-1)
    for name in (name for name in types if "[]" in name and not found):
        front, _, back = name.rpartition("[]")
        if text.startswith(front + "[") and text.endswith("]" + back):
            index = parse_term(text[len(front) + 1 : -len(back) - 1], types, orig)
            found = index and Term(name, types[name], orig, index=index)
    return found


def literals(text: str, kind: str) -> tuple[Any, ...]:
    """Raises ValueError unless `text` lists constants of this kind."""
    if kind.endswith("[]"):
        if not text.startswith("["):
            raise ValueError(text)
        lists = (items.split(", ") if items else [] for items in text[1:-1].split("], ["))
        return tuple(tuple(value(item, kind[:-2]) for item in items) for items in lists)
    if "tring" in kind:
        quoted = re.findall(r'"(?:[^"\\]|\\.)*"', re.sub(r"^(\S+)\.class$", r'"\1"', text))
        if not quoted:
            raise ValueError(text)
        return tuple(map(unquoted, quoted))
    return tuple(value(word.removeprefix("Double."), kind) for word in text.split(", "))


def parse(text: str, types: dict[str, str]) -> Claim | None:
    """None for a form or a name that is unknown here."""
    for form, pattern in RELATIONS.items():
        if match := re.fullmatch(pattern, text):
            op = match.groupdict().get("op")
            words = [word for word in match.groups() if word not in (op, None)]
            terms = [term for word in words if (term := parse_term(word, types))]
            if len(terms) == len(words):
                return Claim(form, tuple(terms), "==" if op is None else op)
    try:
        return parse_linear(text, types) or parse_unary(text, types)
    except ValueError:
        return None


def parse_linear(text: str, types: dict[str, str]) -> Claim | None:
    if not re.fullmatch(r"[^\"]* [-+*] [^\"]* == 0", text):
        return None
    terms, factors, constant = [], [], Fraction(0)
    sum_text = text[:-5] if text.startswith("- ") else "+ " + text[:-5]
    for sign, factor, word in re.findall(r"([-+]) (?:(\S+) \* )?(\S+)", sum_text):
        if term := parse_term(word, types):
            terms.append(term)
            factors.append(Fraction(sign + (factor or "1")))
        else:
            constant = Fraction(sign + word)
    scaled = [factor / factors[0] for factor in (*factors, constant)]
    return Claim("linear", tuple(terms), "", tuple(int(x) if x % 1 == 0 else x for x in scaled))


def parse_unary(text: str, types: dict[str, str]) -> Claim | None:
    match = re.fullmatch(r"(\S+) (elements )?(.*)", text)
    if not match or not (term := parse_term(match[1], types)):
        return None
    each, kind = ("each ", term.type[:-2]) if match[2] else ("", term.type)
    if rest := re.fullmatch(
        r"(?:contains no nulls and )?has only one value(?:\D+(\d+))?", match[3]
    ):
        return Claim(each + "single", (term,), "", (int(rest[1]),) if rest[1] else ())
    if rest := re.fullmatch(r"== (\d+)  \(mod (\d+)\)", match[3]):
        return Claim("mod", (term,), "", (int(rest[1]), int(rest[2])))
    if rest := re.fullmatch(r"one of \{ (.*) \}|== (.*)", match[3]):
        return Claim(each + "one of", (term,), "", literals(rest[1] or rest[2], kind))
    if rest := re.fullmatch(rf"{OP} (\S+)", match[3]):
        return Claim(each + "bound", (term,), rest[1], literals(rest[2], kind))
    return None
