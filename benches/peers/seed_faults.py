"""Seeds random faults in published packages, and records each with `faultwise locate`.

Each fault that fails a test becomes FOLDER/PACKAGE/vN, with its spectrum, its faulty line and its
source. `cargo bench --bench locate_ranker` scores and trains on those. Python's packages are tested
with the pytest of the interpreter that runs this.
"""

import argparse
import functools
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import harness

CRATES = [
    "semver 1.0.23",
    "strsim 0.11.1",
    "json 0.12.4",
    "shlex 1.3.0",
    "pico-args 0.5.0",
    "version-compare 0.2.0",
]
# With the folder of each one's source.
PYTHON = {
    "toolz 1.0.0": "toolz",
    "sqlparse 0.5.3": "sqlparse",
    "cachetools 5.5.0": "src",
    "parse 1.20.2": "parse.py",
}

# Each is a text, and what it may become.
SWAPS = {
    "comparison": " == ; != , != ; == , < ; <= ; > , > ; >= ; < , <= ; < , >= ; > , is not ; is ",
    "arithmetic": " + ; - , - ; + , * ; + , / ; * , += ; -= , -= ; += , % ; * ",
    "logic": " && ; || , || ; && , and ; or , or ; and ,true;false,false;true,"
    "True;False,False;True",
    "call": "min(;max(,max(;min(,is_some;is_none,starts_with;ends_with,lower(;upper(,any(;all(",
}
Edit = tuple[int, int, str]
KEYWORDS = "and as elif else fn for if in is let match mut not or pub ref return self while with"


def edits(kind: str, line: str, nearby: str, rust: bool) -> Iterator[Edit]:
    """Each start, end and replacement that makes a fault of this kind in a line."""
    if kind in SWAPS:
        for old, *new in (swap.split(";") for swap in SWAPS[kind].split(",")):
            for found in re.finditer(re.escape(old), line):
                yield from ((found.start(), found.end(), text) for text in new)
    elif kind == "number":
        for found in re.finditer(r"(?<![\w.])\d+(?![\w.])", line):
            yield found.start(), found.end(), str(int(found[0]) + 1)
    elif kind == "condition":
        pattern = r"\bif (?!let)(.+) \{$" if rust else r"^\s*(?:el)?if (.+):$"
        for found in re.finditer(pattern, line):
            yield found.start(1), found.end(1), f"{'!' if rust else 'not '}({found[1]})"
    elif kind == "text":
        for found in re.finditer(r"""(['"])([^'"\\{}])[^'"]*\1""", line):
            yield found.start(2), found.end(2), "z"
    else:
        variable = r"(?<![\w.:'\"])[a-z_][a-z0-9_]*(?![\w(!:'\"]| ?=[^=])"
        others = sorted(set(re.findall(variable, nearby)) - set(KEYWORDS.split()))
        for found in re.finditer(variable, line):
            if found[0] in others:
                yield from (
                    (found.start(), found.end(), name) for name in others if name != found[0]
                )


KINDS = [*SWAPS, "number", "condition", "text", "variable"]


def code_lines(path: Path) -> dict[int, str]:
    """The indented lines of a file that are not comments, documentation, imports or tests."""
    text = re.split(
        r"#\[(?:cfg\(test\)|test)\]\s*(?:mod \w+ \{|fn|const|static)", path.read_text()
    )[0]
    text = re.sub(r'(?s)""".*?"""|/\*.*?\*/', lambda found: "\n" * found[0].count("\n"), text)
    mark = "//" if path.suffix == ".rs" else "#"
    lines = ((number, line.split(mark)[0].rstrip()) for number, line in enumerate(text.split("\n")))
    skipped = re.compile(r"\s*(#|@|use |import |from |(pub )?fn |def |class )")
    return {number: line for number, line in lines if line[:1] == " " and not skipped.match(line)}


def mutants(files: list[Path], rng: random.Random) -> Iterator[tuple[Path, int, str, str]]:
    """Files, line numbers, kinds and faulty lines.

    Half are drawn with all kinds equally likely, which favours lines with operators, and half with
    all pairs of a line and a kind equally likely, which makes most a wrong variable.
    """
    sites: dict[str, list[tuple[Path, int, list[Edit]]]] = {}
    for path in files:
        lines = code_lines(path)
        for number, line in lines.items():
            nearby = " ".join(lines.get(other, "") for other in range(number - 4, number + 1))
            for kind in KINDS:
                if found := list(edits(kind, line, nearby, path.suffix == ".rs")):
                    sites.setdefault(kind, []).append((path, number, found))
    while kinds := [kind for kind in KINDS if sites.get(kind)]:
        weights = [len(sites[kind]) for kind in kinds] if rng.random() < 0.5 else None
        kind = rng.choices(kinds, weights)[0]
        path, number, found = sites[kind].pop(rng.randrange(len(sites[kind])))
        (start, end, new), line = rng.choice(found), path.read_text().split("\n")[number]
        yield path, number, kind, line[:start] + new + line[end:]


def fetch_crate(name: str, version: str, into: Path) -> None:
    """Copies a crate from the registry."""
    with tempfile.TemporaryDirectory() as folder:
        manifest = (
            f'[package]\nname = "x"\n[lib]\npath = "x.rs"\n[dependencies]\n{name} = "={version}"\n'
        )
        Path(folder, "Cargo.toml").write_text(manifest)
        listed = subprocess.check_output(
            ["cargo", "metadata", "-q", "--format-version=1"], cwd=folder
        )
    found = next(package for package in json.loads(listed)["packages"] if package["name"] == name)
    shutil.copytree(Path(found["manifest_path"]).parent, into)


def fetch_python(name: str, version: str, into: Path) -> None:
    """Unpacks a package's source distribution, which has its tests."""
    with tempfile.TemporaryDirectory() as folder:
        download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", name]
        subprocess.run([*download, f"{name}=={version}", "-d", folder], check=True)
        with tarfile.open(next(Path(folder).iterdir())) as archive:
            archive.extractall(folder, filter="data")
        shutil.copytree(Path(folder, f"{name}-{version}"), into)


def run_locate(faultwise: Path, command: list[str], project: Path, save: Path) -> int:
    """Saves the spectrum of a project's tests, and gives the exit status."""
    locate = [str(faultwise), "locate", "--no-git", "--timeout", "4s", "--save", str(save), "--"]
    environment = os.environ | {"XDG_CACHE_HOME": str(project.parent), "PYTHONPATH": "src"}
    return subprocess.run(
        locate + command, cwd=project, env=environment, capture_output=True
    ).returncode


def study(
    locate: Callable[[Path], int], project: Path, source: Path, out: Path, count: int, seed: str
) -> None:
    """Seeds faults in one package, one at a time, until `count` have failed a test."""
    if (status := locate(out / "clean")) != 0:
        sys.exit(f"{project.name} ends with {status} before any fault is seeded")
    shutil.rmtree(out / "clean")
    files = [source] if source.is_file() else sorted(source.rglob("*"))
    files = [
        it
        for it in files
        if it.suffix in (".rs", ".py") and "test" not in str(it.relative_to(project))
    ]
    done = 0
    for path, number, kind, faulty in mutants(files, random.Random(seed)):
        original, version = path.read_text(), out / f"v{done + 1}"
        lines = original.split("\n")
        path.write_text("\n".join([*lines[:number], faulty, *lines[number + 1 :]]))
        status, name = locate(version), f"{path.relative_to(project)}:{number + 1}"
        print(
            project.name,
            name,
            kind,
            ["survived", "caught", "broke the build"][status],
            sep=",",
            flush=True,
        )
        if status == 1:
            # A line that the spectrum lacks stays in the study, as a miss.
            listed = name in (version / "spectra").read_text().splitlines()
            (version / "faults").write_text(f"{name}\n" if listed else "")
            for file in files:
                (copy := version / "source" / file.relative_to(project)).parent.mkdir(
                    parents=True, exist_ok=True
                )
                shutil.copy(file, copy)
            done += 1
        else:
            shutil.rmtree(version, ignore_errors=True)
        path.write_text(original)
        if done == count:
            return


def main() -> None:
    """Prints what became of each fault."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="outside the checkout")
    parser.add_argument("--each", type=int, default=16, help="faults for each package")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", help="names of packages")
    parser.add_argument("--faultwise", type=Path, help="default: a release build of this checkout")
    options = parser.parse_args()
    faultwise = (options.faultwise or harness.build("--package", "faultwise")).resolve()

    for package in [*CRATES, *PYTHON]:
        name, version = package.split()
        out = options.folder.resolve() / name
        if out.exists() or name not in (options.only or [name]):
            continue
        with tempfile.TemporaryDirectory() as work:
            project = Path(work, name)
            (fetch_python if package in PYTHON else fetch_crate)(name, version, project)
            pytest = [sys.executable, "-m", "pytest", "-o", "addopts="]
            command = pytest if package in PYTHON else ["cargo", "test", "--all-features"]
            locate = functools.partial(run_locate, faultwise, command, project)
            study(
                locate,
                project,
                project / PYTHON.get(package, "src"),
                out,
                options.each,
                f"{name}{options.seed}",
            )


if __name__ == "__main__":
    main()
