#!/usr/bin/env python3
"""Tries the crates as their users get them: packaged, and outside the checkout."""

import argparse
import json
import os
import re
import shutil
import subprocess
import tarfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
WORK = CACHE / "faultwise" / "install"
COMMAND = "faultwise"

XML = {"quick-xml"}
PLOTS = {"plotters", "askama"}
FACTORS = {"nalgebra", "ndarray-linalg"}
C_CODE = {"cc", "libsqlite3-sys"}
NETWORKS = {"faultwise-nn", "faultwise-evo"}
# What a crate must not compile with its default features. No library may compile C_CODE.
SPARED = {
    "faultwise-aging": XML | PLOTS | FACTORS | NETWORKS,
    "faultwise-bayesnet": PLOTS | FACTORS,
    "faultwise-evo": XML | PLOTS | FACTORS,
    "faultwise-invariants": XML | PLOTS | FACTORS | {"faultwise-svm"},
    "faultwise-math": XML | PLOTS | FACTORS,
    "faultwise-nn": XML | PLOTS,
    "faultwise-svm": XML | PLOTS | FACTORS,
}

# Notes the CPU time of a compiler under the hash that cargo gave its output, so that the crates can
# share one build and still each be charged in full.
TIMER = """#!/bin/sh
unit=$(echo "$@" | sed -n 's/.*extra-filename=-\\([0-9a-f]*\\).*/\\1/p')
if [ -z "$unit" ] && [ "$1" = cc ]; then unit=${OUT_DIR%/out} unit=${unit##*-} more=--append; fi
[ -n "$unit" ] || exec "$@"
[ "$CARGO_BIN_NAME" != faultwise ] || unit=command
exec time --quiet $more --format '%U %S' --output "$(dirname "$0")/times/$unit" "$@"
"""
Variables = dict[str, str]
SHARED: Variables = {
    "CARGO_TARGET_DIR": str(WORK / "target"),
    "RUSTC_WRAPPER": str(WORK / "timer"),
    "CC": f"{WORK / 'timer'} cc",
}


def cargo(*arguments: str | Path, folder: Path = ROOT, variables: Variables = SHARED) -> str:
    """Runs cargo, and returns its standard output."""
    command = [os.environ.get("CARGO", "cargo"), *map(str, arguments)]
    environment = {**os.environ, **variables}
    ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if ended.returncode:
        raise SystemExit(f"{ended.stdout}{ended.stderr}failed in {folder}: {' '.join(command)}")
    return ended.stdout


def published() -> dict[str, Any]:
    packages = json.loads(cargo("metadata", "--no-deps", "--format-version=1", variables={}))[
        "packages"
    ]
    return {package["name"]: package for package in packages if package["publish"] is None}


CRATES = published()
LIBRARIES = sorted(name for name in CRATES if name != COMMAND and not name.endswith("-macros"))


def unpacked(name: str) -> Path:
    return WORK / "packages" / f"{name}-{CRATES[name]['version']}"


def write(path: Path, content: bytes) -> None:
    """Leaves an unchanged file alone, since cargo rebuilds by the time of change."""
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def pack(*options: str) -> None:
    """Packages every crate, and has the projects below WORK take those for the registry's."""
    cargo("package", "--locked", "--allow-dirty", *options, *(f"-p{name}" for name in CRATES))
    for name in CRATES:
        folder = unpacked(name)
        stale = {path for path in folder.rglob("*") if path.is_file()}
        with tarfile.open(WORK / "target" / "package" / f"{folder.name}.crate") as archive:
            for member in archive:
                if content := archive.extractfile(member):
                    write(folder.parent / member.name, content.read())
                    stale.discard(folder.parent / member.name)
        for path in stale:
            path.unlink()
        for needed in ("README.md", "LICENSE"):
            if len((folder / needed).read_bytes()) < 50:
                raise SystemExit(f"the package {name} lacks its {needed}")
    patches = (f"{name}.path = {json.dumps(str(unpacked(name)))}" for name in CRATES)
    write(WORK / ".cargo" / "config.toml", "\n".join(["[patch.crates-io]", *patches]).encode())


def project(name: str, *, with_strategies: bool = False) -> Path:
    """A new project that depends on `name` alone, with its front page for documentation."""
    folder = WORK / "projects" / (name + "-properties" * with_strategies)
    features = ["proptest"] * with_strategies
    manifest = f"""[workspace]
[package]
name = "user"
edition = "2024"
[dependencies]
{name} = {{ version = "{CRATES[name]["version"]}", features = {features} }}
{'proptest = { version = "1", default-features = false, features = ["std"] }' * with_strategies}
"""
    write(folder / "Cargo.toml", manifest.encode())
    if with_strategies:
        source = (ROOT / ".ci" / "properties" / f"{name.split('-', 1)[1]}.rs").read_bytes()
    else:
        write(folder / "README.md", (unpacked(name) / "README.md").read_bytes())
        source = b'#![doc = include_str!("../README.md")]\n'
    write(folder / "src" / "lib.rs", source)
    return folder


def dependencies(name: str) -> set[str]:
    """The other crates that a build of `name` compiles."""
    folder = unpacked(name) if name == COMMAND else project(name)
    tree = cargo("tree", "--edges=normal,build", "--prefix=none", folder=folder)
    crates = {" ".join(line.split()[:2]) for line in tree.splitlines()}
    return {crate for crate in crates if crate.split()[0] not in ("user", name)}


def require_passes(output: str) -> None:
    if not re.search(r"test result: ok\. [1-9]", output):
        raise SystemExit(f"{output}no test ran")


def package() -> None:
    """`cargo package` builds each crate from its package."""
    pack()


def features() -> None:
    """Heavy parts are compiled only on request."""
    for name in LIBRARIES:
        compiled = {crate.split()[0] for crate in dependencies(name)}
        if heavy := compiled & (SPARED.get(name, set()) | C_CODE):
            raise SystemExit(f"{name} compiles {', '.join(sorted(heavy))}")


def properties() -> None:
    """A new project runs a property test with each library's strategies."""
    for name in LIBRARIES:
        if "proptest" in CRATES[name]["features"]:
            require_passes(cargo("test", "--lib", folder=project(name, with_strategies=True)))


def timed(*arguments: str | Path, folder: Path) -> float:
    """The compilers' CPU seconds for all that this cargo command needs, built now or earlier."""
    messages = cargo(*arguments, "--message-format=json", folder=folder)
    units = set(re.findall(r"-([0-9a-f]{16})[./]", messages))
    if "install" in arguments:
        units.add("command")
    noted = (WORK / "times" / unit for unit in units)
    return sum(float(part) for path in noted if path.exists() for part in path.read_text().split())


def examples() -> None:
    """A new project runs each library's front page. Prints the table of docs/install.md."""
    print("| Crate | Dependencies | Debug build, CPU seconds |\n|---|--:|--:|")
    for name in LIBRARIES:
        seconds = timed("build", folder=project(name))
        require_passes(cargo("test", "--doc", folder=project(name)))
        print(f"| `{name}` | {len(dependencies(name))} | {seconds:.0f} |", flush=True)


def install(*arguments: str | Path, folder: Path) -> None:
    """Installs the command, and runs the examples of the docs and of `--help` with it."""
    root = WORK / "installed"
    shutil.rmtree(root, ignore_errors=True)
    seconds = timed("install", "--root", root, *arguments, folder=folder)
    print(f"{len(dependencies(COMMAND))} dependencies, {seconds:.0f} CPU seconds", flush=True)
    variables = {"FAULTWISE_COMMAND": str(root / "bin" / COMMAND)}
    require_passes(cargo("test", "--workspace", "--test=cli", "manual::", variables=variables))


def command() -> None:
    """The command installs from the packages, as a debug build."""
    install("--debug", "--path", unpacked(COMMAND), folder=WORK)


def git() -> None:
    """The command installs from the last commit of this repository."""
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    # Cargo takes a git source for unchanging, and would install an earlier commit's build.
    for fingerprint in (WORK / "target" / "release" / ".fingerprint").glob(f"{COMMAND}-*"):
        shutil.rmtree(fingerprint)
    install("--locked", "--git", ROOT.as_uri(), "--rev", head, COMMAND, folder=WORK.parent)


def main(steps: Iterable[Callable[[], None]]) -> None:
    by_name = {step.__name__: step for step in steps}
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{name:12}{step.__doc__}" for name, step in by_name.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("steps", nargs="*", metavar="STEP", help="by default, all")
    names = parser.parse_args().steps or list(by_name)
    if unknown := set(names) - set(by_name):
        parser.error(f"no such step: {', '.join(unknown)}")
    write(WORK / "timer", TIMER.encode())
    (WORK / "timer").chmod(0o755)
    (WORK / "times").mkdir(exist_ok=True)
    pack("--no-verify")
    for name in names:
        print(f"{name}: {by_name[name].__doc__}", flush=True)
        by_name[name]()


if __name__ == "__main__":
    main([package, features, examples, properties, command, git])
