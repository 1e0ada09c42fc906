"""Makes a project's code set a mark for each statement that it runs. It needs only Python 3.8.

A mark is one byte of a mapped file, which a process shares with its children. So the marks of a
test include those of the processes that it starts, and they outlive a crash or a kill. A second
file, the index, gives each source file a range of the marks, with one for each line.

Marks are set by probes or by tracing. A probe is an assignment that is added before each statement
of a function as it is compiled. Import hooks, such as typeguard's, work as they always do. Probes
cost little, but a library that reads bytecode, such as numba, may reject them. Tracing changes no
code, but is several times slower.
"""

from __future__ import annotations

import ast
import builtins
import gc
import importlib.machinery
import json
import mmap
import os
import sys
import threading
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

MAX_MARKS = 1 << 26
MARKS_NAME = "__faultwise__"
# The flag of a code object that is a function, and not a module or the body of a class.
CO_OPTIMIZED = 1
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
UNPROBED = (ast.Global, ast.Nonlocal, ast.Pass, ast.ClassDef, *FUNCTIONS)
INSTALL_FOLDERS = ("/site-packages/", "/dist-packages/")
# An installed package is looked for in the folders of the project up to this depth and number.
MAX_PACKAGE_DEPTH = 3
MAX_PACKAGE_FOLDERS = 2000
SKIPPED_FOLDERS = {"build", "dist", "node_modules", "target", "__pycache__"}

# Tests may replace these.
plain_compile = builtins.compile
os_open, os_close, os_write, os_pread = os.open, os.close, os.write, os.pread
dumps, loads, realpath = json.dumps, json.loads, os.path.realpath


def read_bytes(path: str) -> bytes | None:
    """Returns the content of a file, or None if it cannot be read."""
    try:
        file = os_open(path, os.O_RDONLY)
    except (OSError, ValueError):
        return None
    try:
        content = b""
        while True:
            chunk = os_pread(file, 1 << 20, len(content))
            if not chunk:
                return content
            content += chunk
    except OSError:
        return None
    finally:
        os_close(file)


def append(path: str, record: object) -> None:
    """Adds a line of JSON to a file, in one write, so that other processes may add theirs too."""
    file = os_open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    try:
        os_write(file, f"{dumps(record)}\n".encode())
    finally:
        os_close(file)


class Project:
    """Tells the project's source files from all others."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.excluded = tuple(
            realpath(os.path.dirname(path)) + "/" for path in (os.__file__, __file__)
        )
        self.originals: dict[str, str | None] = {}
        self.folders_by_entry: dict[str, list[str]] | None = None
        # The files whose installed copy differs from them.
        self.outdated: list[str] = []

    def original(self, path: str) -> str | None:
        """Returns the project's file that `path` is, or is an installed copy of."""
        if path not in self.originals:
            self.originals[path] = self.find_original(path)
        return self.originals[path]

    def find_original(self, path: str) -> str | None:
        """Does the work of `original`."""
        for name in INSTALL_FOLDERS:
            if name in path:
                return self.find_source_of_copy(path, path.rpartition(name)[2])
        if not path.endswith(".py") and not os.path.isfile(path):
            return None
        real = realpath(path)
        is_inside = real.startswith(self.root.rstrip("/") + "/")
        return real if is_inside and not real.startswith(self.excluded) else None

    def find_source_of_copy(self, path: str, relative: str) -> str | None:
        """Returns the project's file with the same content, and the same path below any folder."""
        if self.folders_by_entry is None:
            self.folders_by_entry = {}
            for folder, entries in self.package_folders():
                for entry in entries:
                    self.folders_by_entry.setdefault(entry, []).append(folder)
        differing = []
        for folder in self.folders_by_entry.get(relative.partition("/")[0], []):
            candidate = os.path.join(folder, relative)
            content = read_bytes(candidate)
            if content is not None and content == read_bytes(path):
                return candidate
            if content is not None:
                differing.append(candidate)
        self.outdated += differing[:1]
        return None

    def package_folders(self) -> Iterator[tuple[str, list[str]]]:
        """Yields the folders that may hold a top-level package or module, with their entries."""
        pending = [(self.root, 0)]
        for folder, depth in pending:
            try:
                entries = os.listdir(folder)
            except OSError:
                continue
            if depth > 0 and {"__init__.py", "pyvenv.cfg", "conda-meta"}.intersection(entries):
                continue
            yield folder, entries
            for entry in entries if depth < MAX_PACKAGE_DEPTH else []:
                is_candidate = "." not in entry and entry not in SKIPPED_FOLDERS
                if is_candidate and len(pending) < MAX_PACKAGE_FOLDERS:
                    pending.append((os.path.join(folder, entry), depth + 1))


class Marks:
    """The marks in the files that start with `stem`."""

    def __init__(self, stem: str, root: str) -> None:
        self.project = Project(root)
        self.index_path = f"{stem}.index"
        os_close(os_open(self.index_path, os.O_WRONLY | os.O_CREAT))
        file = os_open(f"{stem}.marks", os.O_RDWR | os.O_CREAT)
        os.ftruncate(file, MAX_MARKS)
        self.bytes = mmap.mmap(file, MAX_MARKS)
        os_close(file)
        # The position of each file's mark for line 0.
        self.offsets: dict[str, int] = {}
        self.count = 0
        self.index_position = 0
        self.lock = threading.RLock()
        setattr(builtins, MARKS_NAME, self.bytes)

    def read_index(self) -> None:
        """Takes in the files that any process has added to the index."""
        with self.lock:
            file = os_open(self.index_path, os.O_RDONLY)
            try:
                while True:
                    text, newline, _ = os_pread(file, 1 << 16, self.index_position).rpartition(
                        b"\n"
                    )
                    if not newline:
                        return
                    self.index_position += len(text) + 1
                    for line in text.split(b"\n"):
                        path, size = loads(line)
                        self.offsets.setdefault(path, self.count)
                        self.count += size
            finally:
                os_close(file)

    def offset_of(self, path: str) -> int | None:
        """Returns the position of a file's mark for line 0, or None if the file is not measured."""
        original = self.project.original(path)
        if original is not None and original not in self.offsets:
            self.read_index()
            content = read_bytes(original)
            if content is not None and original not in self.offsets:
                size = len(content.splitlines()) + 2
                # Other processes may be taking ranges at the same time, so half is kept in reserve.
                if self.count + size < MAX_MARKS // 2:
                    append(self.index_path, [original, size])
                    self.read_index()
        return None if original is None else self.offsets.get(original)

    def snapshot(self) -> bytes:
        """Returns a copy of all marks."""
        self.read_index()
        return self.bytes[: self.count]

    def clear(self) -> None:
        """Unsets all marks."""
        self.bytes[: self.count] = bytes(self.count)

    def watch_imports(self, add_probes: bool) -> None:
        """Adds each imported file of the project to the index, and probes to it if asked."""
        loader: Any = importlib.machinery.SourceFileLoader
        plain_path_stats = loader.path_stats

        def path_stats(instance: object, path: str) -> object:
            if self.offset_of(path) is not None and add_probes:
                # A loader that cannot get a file's time neither reads nor writes cached bytecode.
                raise OSError(f"{path} is compiled with probes")
            return plain_path_stats(instance, path)

        loader.path_stats = path_stats
        if add_probes:
            builtins.compile = self.compile

    def compile(self, *arguments: Any, **options: Any) -> Any:  # noqa: ANN401
        """Replaces `compile`. Every loader calls that with `dont_inherit=True`."""
        is_import = len(arguments) == 3 and arguments[2] == "exec" and options.get("dont_inherit")
        if is_import and isinstance(arguments[1], str) and not options.get("flags"):
            source, path, _ = arguments
            offset = None if is_test_module(path) else self.offset_of(path)
            if offset is not None:
                return compile_with_probes(source, path, offset, options)
        if len(arguments) < 5 and not options.get("dont_inherit"):
            # The code must inherit the `__future__` imports of the caller, and not ours.
            inherited = sys._getframe(1).f_code.co_flags & FUTURE_FLAGS
            flags = arguments[3] if len(arguments) > 3 else options.get("flags", 0)
            arguments = arguments[:3]
            options = {**options, "flags": flags | inherited, "dont_inherit": True}
        return plain_compile(*arguments, **options)

    def start_tracing(self, script: str | None = None) -> None:
        """Traces the project's functions in this thread and in new ones, or else only `script`."""
        marks = self.bytes
        tracers: dict[str, Any] = {}

        def make_tracer(offset: int) -> Any:  # noqa: ANN401
            def trace_line(frame: FrameType, event: str, _: object) -> object:
                if event == "line" and frame.f_lineno:
                    marks[offset + frame.f_lineno] = 1
                return trace_line

            return trace_line, offset

        def trace_call(frame: FrameType, _event: str, _: object) -> object:
            code = frame.f_code
            path = code.co_filename
            if path not in tracers:
                is_wanted = path == script if script else not is_test_module(path)
                offset = self.offset_of(path) if is_wanted else None
                tracers[path] = None if offset is None else make_tracer(offset)
            if tracers[path] is None or not (script or code.co_flags & CO_OPTIMIZED):
                return None
            trace_line, offset = tracers[path]
            if is_named_function(code):
                marks[offset + code.co_firstlineno] = 1
            return trace_line

        threading.settrace(trace_call)  # type: ignore[arg-type]
        sys.settrace(trace_call)  # type: ignore[arg-type]


# The flag that `from __future__ import annotations` sets, which is the only one that still matters.
FUTURE_FLAGS = annotations.compiler_flag


def is_named_function(code: CodeType) -> bool:
    """Whether this is not a module, a lambda or a comprehension."""
    return not code.co_name.startswith("<")


def is_test_module(path: str) -> bool:
    """Whether pytest's default rules take a file for tests, which are never measured."""
    name = os.path.basename(path)
    return name.startswith("test_") or name.endswith("_test.py") or name == "conftest.py"


def compile_with_probes(source: Any, path: str, offset: int, options: Any) -> object:  # noqa: ANN401
    """Compiles a module from its text or its syntax tree."""
    was_collecting = gc.isenabled()
    # A syntax tree has many objects and no cycles, so the garbage collector would only cost time.
    gc.disable()
    try:
        tree = source if isinstance(source, ast.Module) else ast.parse(source, path)
        add_probes_to(tree, offset, is_in_function=False)
        return plain_compile(tree, path, "exec", **options)
    finally:
        if was_collecting:
            gc.enable()


def make_probe(mark: int, place: ast.stmt) -> ast.stmt:
    """Returns the statement `__faultwise__[mark] = 1`, at the same place as another."""
    position: Any = {"lineno": place.lineno, "col_offset": place.col_offset}
    index: Any = ast.Constant(mark, **position)
    if sys.version_info < (3, 9):  # noqa: UP036
        index = ast.Index(index)
    marks = ast.Name(MARKS_NAME, ast.Load(), **position)
    target = ast.Subscript(marks, index, ast.Store(), **position)
    return ast.Assign([target], ast.Constant(1, **position), **position)


def add_probes_to(node: Any, offset: int, is_in_function: bool) -> None:  # noqa: ANN401
    """Adds a probe before each statement within `node` that is part of a function."""
    is_function = isinstance(node, FUNCTIONS)
    is_in_function = is_function or (is_in_function and not isinstance(node, ast.ClassDef))
    for name in ("body", "orelse", "finalbody"):
        block = getattr(node, name, [])
        probed = []
        for statement in block:
            is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
            if is_in_function and not is_text and not isinstance(statement, UNPROBED):
                probed.append(make_probe(offset + statement.lineno, statement))
            probed.append(statement)
            if hasattr(statement, "body") or hasattr(statement, "cases"):
                add_probes_to(statement, offset, is_in_function)
        block[:] = probed
    if is_function:
        # A docstring must stay first.
        has_docstring = ast.get_docstring(node, clean=False) is not None
        node.body.insert(int(has_docstring), make_probe(offset + node.lineno, node.body[0]))
    for clause in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
        add_probes_to(clause, offset, is_in_function)
        if is_in_function:
            line = getattr(clause, "pattern", clause).lineno
            clause.body.insert(0, make_probe(offset + line, clause.body[0]))


def start_in_child() -> None:
    """Makes this process set the marks of the test that started it."""
    stem, root, method = loads(os.environ["FAULTWISE_MARKS"])
    try:
        marks = Marks(stem, root)
    except OSError:
        # The run is over, or this process may not write there.
        return
    marks.watch_imports(add_probes=method == "probes")
    script = next(iter(getattr(sys, "argv", [])), "")
    if method == "tracing":
        marks.start_tracing()
    elif marks.project.original(script) is not None:
        # Python compiles its main script without calling `compile`.
        marks.start_tracing(
            script if sys.version_info < (3, 9) else os.path.join(os.getcwd(), script)
        )
