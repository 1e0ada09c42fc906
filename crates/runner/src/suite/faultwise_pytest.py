"""The pytest plugin behind `faultwise locate`. It needs nothing but pytest and Python 3.8.

As the project's modules are imported, each statement of a function gets a probe, which sets one
byte of a mapped file. So the marks of a test outlive a crash or a kill. Each process tells what
happens in a file of JSON lines.

An assignment outside any function runs once, on import. It counts for each test that runs a
statement which names what it assigns.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import importlib.machinery
import json
import mmap
import os
import sys
import threading
import time
import traceback
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest

MAX_PROBES = 1 << 24
MARKS = "__faultwise__"
FOLDER = Path(os.environ["FAULTWISE_PYTEST"])
PLAN = json.loads((FOLDER / "plan.json").read_text(encoding="utf-8"))
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
UNPROBED = (ast.Global, ast.Nonlocal, ast.Pass, ast.ClassDef, *FUNCTIONS)
ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)
BLOCKS = ("body", "orelse", "finalbody")
CLAUSES = ("handlers", "cases")

# Tests replace all sorts of things.
dumps, write, getpid, waitpid = json.dumps, os.write, os.getpid, os.waitpid


class Constants:
    """The assignments outside functions, each with a probe that never runs, and who names them."""

    def __init__(self) -> None:
        self.assigned: dict[str, list[tuple[str, int]]] = {}
        # For each probe: its file, and the names that it reads. `.name` may be another file's.
        self.reads: dict[int, tuple[str, set[str]]] = {}
        self.found: dict[int, set[int]] = {}

    def directly_behind(self, probe: int) -> Iterator[int]:
        """The assignments that a statement names: its own file's, or the only file's with any."""
        path, names = self.reads.get(probe, ("", ()))
        for name in names:
            places = self.assigned.get(name.lstrip("."), [])
            own = [place for place in places if place[0] == path]
            is_clear = name[0] == "." and len({file for file, _ in places}) == 1
            yield from (number for _, number in own or (places if is_clear else []))

    def behind(self, probes: Iterable[int]) -> set[int]:
        """The assignments that these statements depend on."""
        found: set[int] = set()
        for probe in probes:
            if probe not in self.found:
                reached, pending = self.found.setdefault(probe, set()), [probe]
                while pending:
                    new = set(self.directly_behind(pending.pop())) - reached
                    reached |= new
                    pending += new
            found |= self.found[probe]
        return found


class Recorder:
    """The probes of one process, and its file of events."""

    def __init__(self) -> None:
        self.pid = getpid()
        self.count = 0
        self.constants = Constants()
        self.events = os.open(FOLDER / f"{self.pid}.events", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        with open(FOLDER / f"{self.pid}.marks", "w+b") as file:
            file.truncate(MAX_PROBES)
            self.marks = mmap.mmap(file.fileno(), MAX_PROBES)
        setattr(builtins, MARKS, self.marks)
        self.test: dict[str, Any] = {}
        self.items: dict[str, pytest.Item] = {}

    def tell(self, event: str, **facts: object) -> None:
        """Adds an event to the file."""
        write(self.events, f"{dumps({event: facts})}\n".encode())

    def take_marks(self) -> list[int]:
        """The probes that were passed since the last call."""
        passed, at = [], self.marks.find(b"\1", 0, self.count)
        while at >= 0:
            passed.append(at)
            at = self.marks.find(b"\1", at + 1, self.count)
        self.marks[: self.count] = bytes(self.count)
        return [*passed, *self.constants.behind(passed)]

    def probe(self, tree: ast.Module, path: str) -> None:
        """Puts probes into a module."""
        probes: list[list[int]] = []
        imports = (it for it in tree.body if isinstance(it, ast.ImportFrom))
        imported = {it.asname or it.name: f".{it.name}" for each in imports for it in each.names}
        self.constants.found.clear()

        def note(nodes: list[Any], local: set[str]) -> None:
            named = (it.id for it in nodes if isinstance(it, ast.Name) and it.id not in local)
            reads = {imported.get(name, name) for name in named}
            reads.update(f".{it.attr}" for it in nodes if isinstance(it, ast.Attribute))
            self.constants.reads[self.count + len(probes)] = path, reads
            probes.append(sorted({getattr(it, "lineno", 0) for it in nodes} - {0}))

        def note_assignment(statement: Any) -> None:  # noqa: ANN401
            nodes, place = own_nodes(statement), (path, self.count + len(probes))
            targets = getattr(statement, "targets", None) or [statement.target]
            # `TABLE[KEY] = ...` adds to the table.
            bases = (it.value if isinstance(it, ast.Subscript) else it for it in targets)
            names = (it for base in bases for it in getattr(base, "elts", [base]))
            assigned = {it.id for it in names if isinstance(it, ast.Name)}
            for name in assigned:
                self.constants.assigned.setdefault(name, []).append(place)
            note(nodes, assigned)

        def probe(nodes: list[Any], local: set[str], place: ast.stmt) -> ast.stmt:
            at: Any = {"lineno": place.lineno, "col_offset": place.col_offset}
            marks = ast.Name(MARKS, ast.Load(), **at)
            number: Any = ast.Constant(self.count + len(probes), **at)
            if sys.version_info < (3, 9):  # noqa: UP036
                number = ast.Index(number)
            note(nodes, local)
            return ast.Assign(
                [ast.Subscript(marks, number, ast.Store(), **at)], ast.Constant(1, **at), **at
            )

        def visit(node: Any, inside: bool, local: set[str]) -> None:  # noqa: ANN401
            local = local | locals_of(node) if isinstance(node, FUNCTIONS) else local
            inside = isinstance(node, FUNCTIONS) or inside and not isinstance(node, ast.ClassDef)
            for block in (getattr(node, name, []) for name in BLOCKS):
                statements, block[:] = list(block), []
                for statement in statements:
                    is_text = isinstance(statement, ast.Expr) and isinstance(
                        statement.value, ast.Constant
                    )
                    if inside and not is_text and not isinstance(statement, UNPROBED):
                        block.append(probe(own_nodes(statement), local, statement))
                    elif isinstance(statement, ASSIGNMENTS) and statement.value:
                        note_assignment(statement)
                    block.append(statement)
                    if hasattr(statement, "body") or hasattr(statement, "cases"):
                        visit(statement, inside, local)
            if isinstance(node, FUNCTIONS):
                # A function that runs has used its defaults. Its docstring has to stay first.
                defaults = (it for it in (*node.args.defaults, *node.args.kw_defaults) if it)
                used = (part for default in defaults for part in ast.walk(default))
                entry = probe([node, *used], set(), node.body[0])
                node.body.insert(ast.get_docstring(node, clean=False) is not None, entry)
            for clause in (clause for name in CLAUSES for clause in getattr(node, name, [])):
                visit(clause, inside, local)
                if inside:
                    clause.body.insert(0, probe(own_nodes(clause), local, clause.body[0]))

        visit(tree, False, set())
        self.tell("probes", file=path, first=self.count, lines=probes)
        self.count += len(probes)


def own_nodes(node: Any) -> list[Any]:  # noqa: ANN401
    """A statement or a clause and its parts, without its blocks."""
    fields = (value for name, value in ast.iter_fields(node) if name not in BLOCKS + CLAUSES)
    parts = (part for value in fields for part in (value if isinstance(value, list) else [value]))
    return [node, *(it for part in parts if isinstance(part, ast.AST) for it in ast.walk(part))]


def locals_of(function: ast.AST) -> set[str]:
    """The names that a function binds, and that hide those of its module."""
    bound, shared = set(), set()
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            bound.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
        elif isinstance(node, ast.Global):
            shared.update(node.names)
    return bound - shared


recorder = Recorder()


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser) -> None:
    """Finds the project's folder, and has the modules below it probed from here on."""
    if not early_config.pluginmanager.has_plugin("cacheprovider"):
        parser.addini("cache_dir", "set by faultwise")
    here, root = Path.cwd(), early_config.rootpath.resolve()
    root = root if root in here.parents else here
    root = root.parent if root.name in ("test", "tests") else root
    recorder.tell("root", folder=str(root))
    if not PLAN["again"]:
        probe_imports(root)


def probe_imports(root: Path) -> None:
    """Steps into both ways in which a source file becomes code: Python's and pytest's."""
    loader: Any = importlib.machinery.SourceFileLoader
    rewriter: Any = sys.modules["_pytest.assertion.rewrite"]
    plain, rewrite, read_cached = loader.get_code, rewriter.rewrite_asserts, rewriter._read_pyc
    foreign = {Path(os.__file__).resolve().parent, FOLDER.parent}

    def is_ours(path: str) -> bool:
        # Most modules are installed ones, and are spared the slower tests.
        if "/site-packages/" in path or "/dist-packages/" in path or getpid() != recorder.pid:
            return False
        folders = Path(path).resolve().parents
        return root in folders and foreign.isdisjoint(folders) and recorder.count < MAX_PROBES // 2

    def get_code(self: importlib.machinery.SourceFileLoader, name: str) -> Any:  # noqa: ANN401
        if not is_ours(self.path):
            return plain(self, name)
        tree = ast.parse(self.get_data(self.path), self.path)
        recorder.probe(tree, self.path)
        return compile(tree, self.path, "exec", dont_inherit=True)

    def is_rewritten_source(path: object) -> bool:
        name = os.path.basename(str(path))
        is_test = name.startswith(("test_", "conftest")) or name.endswith("_test.py")
        return not is_test and is_ours(str(path))

    def rewrite_asserts(tree: ast.Module, source: bytes, path: str = "", *more: object) -> None:
        if path and is_rewritten_source(path):
            recorder.probe(tree, path)
        rewrite(tree, source, path or None, *more)

    def read_pyc(source: Path, *more: object) -> object:
        return None if is_rewritten_source(source) else read_cached(source, *more)

    loader.get_code, rewriter.rewrite_asserts, rewriter._read_pyc = (
        get_code,
        rewrite_asserts,
        read_pyc,
    )


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    """Runs on after failures, as passing tests are evidence too. Reruns them one by one."""
    config.option.maxfail = 0
    if PLAN["again"]:
        config.option.xmlpath = None
        config.option.dist, config.option.tx, config.option.numprocesses = "no", [], 0
        files = sorted({config.rootpath / test.split("::")[0] for test in PLAN["only"]})
        if all(file.is_file() for file in files):
            config.args[:] = map(str, files)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    """Tells of a file that could not be loaded, or was skipped whole."""
    if not report.passed:
        recorder.tell("unloaded", name=report.nodeid, failed=report.failed)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> Iterator[None]:
    """Follows the plan's choice and order, if it has one."""
    yield
    recorder.items = {item.nodeid: item for item in items}
    if PLAN["only"] is not None:
        places = {name: place for place, name in enumerate(PLAN["only"])}
        items[:] = sorted(
            (it for it in items if it.nodeid in places), key=lambda it: places[it.nodeid]
        )
    recorder.tell("collected", names=[item.nodeid for item in items])


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> Iterator[None]:
    """Keeps a copy of the process from before the first test, to run failures again from there.

    That spares a second start of pytest. A process with threads, as under xdist, cannot be copied.
    """
    alone = threading.active_count() == 1 and not session.config.pluginmanager.has_plugin(
        "dsession"
    )
    worker = hasattr(session.config, "workerinput")
    if not alone or worker or sys.platform != "linux" or PLAN["again"] or not session.items:
        yield
        return
    copy = os.fork()
    if copy == 0:
        try:
            run_again()
        finally:
            os._exit(0)
    yield
    recorder.tell("finished")
    with contextlib.suppress(ChildProcessError):
        waitpid(copy, 0)


def run_again() -> None:
    """Waits for the list of failures, and runs each in a copy of its own."""
    while not (FOLDER / "again.json").exists():
        if os.getppid() != recorder.pid:
            return
        time.sleep(0.01)
    for name in json.loads((FOLDER / "again.json").read_text(encoding="utf-8")):
        if os.fork() == 0:
            item = recorder.items[name]
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
            return
        os.wait()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    """Brackets one test, with its fixtures."""
    recorder.take_marks()
    recorder.test = {"outcomes": [], "details": "", "seconds": 0.0}
    recorder.tell("started", name=item.nodeid)
    yield
    recorder.tell("ended", marks=recorder.take_marks(), **recorder.test)
    recorder.test = {}


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """Notes what the first failure says, and where it was raised."""
    report = (yield).get_result()
    if report.failed and call.excinfo and recorder.test.get("details") == "":
        error = call.excinfo.value
        message = "".join(traceback.format_exception_only(type(error), error))[:2000]
        frames = [
            f"{frame.f_code.co_filename}:{line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
        ]
        details = "\n".join([message.strip(), *frames[-50:]])
        recorder.test["details"] = details.encode(errors="replace").decode()


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    """Notes how each phase, subtest and retry ends."""
    if recorder.test:
        recorder.test["outcomes"].append(report.outcome)
        recorder.test["seconds"] += report.duration
