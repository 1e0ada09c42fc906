"""A plain reader of Daikon's traces, which shares no code with the one that it judges."""

import codecs
import gzip
import lzma
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

Values = dict[str, Any]
# The values now, and at entry.
Sample = tuple[Values, Values]


@dataclass
class Trace:
    """Each point's variables with their types, and its distinct samples."""

    types: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    samples: dict[str, list[Sample]] = field(default_factory=dict)


def read_text(path: Path) -> str:
    data = path.read_bytes()
    unpack = {".gz": gzip.decompress, ".xz": lzma.decompress}.get(path.suffix)
    return (unpack(data) if unpack else data).decode("latin-1")


def unquoted(text: str) -> str:
    return codecs.decode(text[1:-1], "unicode_escape") if text.startswith('"') else text


@cache
def value(text: str, kind: str) -> Any:  # noqa: ANN401
    """None if there is no value. A list is a tuple."""
    if text == "nonsensical" or (text == "null" and kind != "hashcode"):
        return None
    if kind.endswith("[]"):
        words = re.findall(r'"(?:[^"\\]|\\.)*"|\S+', text[1:-1])
        items = tuple(value(word, kind[:-2]) for word in words)
        return None if None in items else items
    if "tring" in kind:
        return unquoted(text)
    if kind == "double":
        return float(text)
    named = {"true": "1", "false": "0", "null": "0"}
    return int(named.get(text, text), 16 if text.startswith("0x") else 10)


def parents(point: str, trace: Trace) -> list[str]:
    """The points whose samples include all of this one's."""
    owner = point.split("(")[0].rpartition(".")[0] + ":::OBJECT"
    found = [owner] if "this" in trace.types[point] and owner in trace.types else []
    return found + ([point.rstrip("0123456789")] if re.search(r":::EXIT\d+$", point) else [])


def read(text: str) -> Trace:
    """Reads declarations and records. A call that never returns still has its entry."""
    trace = Trace()
    bodies: dict[str, dict[tuple[str, str], None]] = defaultdict(dict)
    calls: dict[tuple[str, str], list[str]] = defaultdict(list)
    for block in re.sub(r"(?m)^(#|//).*\n", "", text).split("\n\n"):
        point, _, body = block.strip("\n").partition("\n")
        if point.startswith("ppt "):
            names = re.findall(r"(?m)^\s*variable (.*)", body)
            kinds = re.findall(r"rep-type (\S+)", body)
            declare(trace, point[4:], names, kinds)
        elif point == "DECLARE":
            name, *lines = body.split("\n")
            declare(trace, name, lines[0::4], lines[2::4])
        elif ":::" in point:
            point, nonce = point.replace("\\_", " "), ""
            if body.startswith("this_invocation_nonce"):
                _, nonce, body = (body + "\n").split("\n", 2)
            function, _, place = point.rpartition(":::")
            if place == "ENTER":
                calls[function, nonce].append(body)
            before = calls[function, nonce].pop() if place.startswith("EXIT") else ""
            bodies[point][body, before] = None

    @cache
    def values(point: str, body: str) -> Values:
        pairs = zip(trace.types[point].items(), body.split("\n")[1::3], strict=False)
        return {name: value(text, kind) for (name, kind), text in pairs}

    for point, distinct in bodies.items():
        entry = point.rpartition(":::")[0] + ":::ENTER"
        samples = [(values(point, now), values(entry, before)) for now, before in distinct]
        for target in [point, *parents(point, trace)]:
            trace.samples.setdefault(target, []).extend(samples)
            if not trace.types[target]:
                trace.types[target] = trace.types[point]
    return trace


def declare(trace: Trace, point: str, names: list[str], kinds: list[str]) -> None:
    names = [name.replace("[..]", "[]") for name in names]
    trace.types[point.replace("\\_", " ")] = dict(zip(names, kinds, strict=True))


def read_printed(text: str) -> dict[str, list[str]]:
    """The unconditional invariants of each point, from Daikon's output or ours."""
    found: dict[str, list[str]] = {}
    for block in text.replace("Exiting Daikon.\n", "").split("=" * 75 + "\n")[1:]:
        point, *lines = block.strip("\n").split("\n")
        if ";condition=" not in point:
            found[point] = [line for line in lines if "==>" not in line]
    return found
