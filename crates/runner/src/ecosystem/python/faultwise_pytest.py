"""The pytest plugin of the measured run. It needs nothing but pytest and Python 3.8.

Each pytest process writes what happens to a file of JSON lines. After collecting, it waits for a
plan that names the tests to run. For each test it then reports the marks that were set:

- including those of the shared fixtures that the test uses, which only ran for their first user;
- excluding those set after the failure, as by a `__repr__` in the failure's message.
"""

from __future__ import annotations

import faulthandler
import functools
import json
import os
import signal
import sys
import time
import traceback
import unittest.case
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

import pytest
from faultwise_probes import Marks, append, is_test_module

FOLDER = Path(os.environ["FAULTWISE_PYTEST"])
SETTINGS = json.loads((FOLDER / "settings.json").read_text(encoding="utf-8"))
MAX_MESSAGE_LENGTH = 2000
MAX_FRAMES = 50
# These options would replace the plain run's reports, or change which tests run.
DISABLED_OPTIONS = (
    "alluredir",
    "allure_report_dir",
    "basetemp",
    "htmlpath",
    "json_report",
    "looponfail",
    "pastebin",
    "report_log",
    "stepwise",
    "stepwise_skip",
    "testmon",
    "usepdb",
    "xmlpath",
)
# The functions that build the message of a failed assertion.
MESSAGE_BUILDERS = {
    "_pytest.assertion.rewrite": ("_call_reprcompare", "_format_assertmsg", "_saferepr"),
    unittest.case.__name__: ("_common_shorten_repr", "safe_repr"),
}


def positions_in(snapshot: bytes) -> set[int]:
    """Returns the marks that are set."""
    positions = set()
    position = snapshot.find(1)
    while position >= 0:
        positions.add(position)
        position = snapshot.find(1, position + 1)
    return positions


class CurrentTest:
    """What is known about the test that is running."""

    def __init__(self) -> None:
        self.outcomes: list[str] = []
        self.details = ""
        # The marks at the moment of the first failure.
        self.marks_at_failure: bytes | None = None
        # The frame and the line of the last failed assertion, and the marks at that moment.
        self.assertion: tuple[FrameType, int, bytes] | None = None


class Recorder:
    """The plugin for one pytest process."""

    def __init__(self, root: Path) -> None:
        self.root = str(root)
        self.stem = str(FOLDER / str(os.getpid()))
        self.marks = Marks(self.stem, self.root)
        self.test = CurrentTest()
        self.fixture_marks: dict[str, set[int]] = {}
        self.has_started = False
        self.is_building_message = False
        if SETTINGS["method"] != "nothing":
            self.marks.watch_imports(add_probes=SETTINGS["method"] == "probes")
            self.bypass_rewritten_bytecode()
            self.watch_assertions()

    def tell(self, event: str, **facts: object) -> None:
        """Adds an event to the file."""
        append(f"{self.stem}.events", {event: facts})

    def bypass_rewritten_bytecode(self) -> None:
        """pytest imports its plugins itself, and keeps their bytecode, which has no probes."""
        rewriter: Any = sys.modules["_pytest.assertion.rewrite"]
        read_cached = rewriter._read_pyc

        def read_pyc(source: Path, *more: object) -> object:
            is_measured = (
                not is_test_module(str(source)) and self.marks.offset_of(str(source)) is not None
            )
            return None if is_measured else read_cached(source, *more)

        rewriter._read_pyc = read_pyc

    def watch_assertions(self) -> None:
        """Saves the marks whenever an assertion fails, before its message is built."""

        def watched(build: Callable[..., object]) -> Callable[..., object]:
            @functools.wraps(build)
            def save_and_build(*arguments: object, **options: object) -> object:
                if self.is_building_message:
                    return build(*arguments, **options)
                self.save_marks_of_assertion(sys._getframe(1))
                self.is_building_message = True
                try:
                    return build(*arguments, **options)
                finally:
                    self.is_building_message = False

            return save_and_build

        for module_name, names in MESSAGE_BUILDERS.items():
            module = sys.modules[module_name]
            for name in names:
                if hasattr(module, name):
                    setattr(module, name, watched(getattr(module, name)))

    def save_marks_of_assertion(self, frame: FrameType) -> None:
        """Saves the marks, unless the assertion in `frame` has done that already."""
        while frame.f_back and "__unittest" in frame.f_globals:
            frame = frame.f_back
        last = self.test.assertion
        if last is None or last[:2] != (frame, frame.f_lineno):
            self.test.assertion = frame, frame.f_lineno, self.marks.snapshot()

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        """Runs on after failures, since passing tests are evidence too, and writes no reports."""
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        config.option.tbstyle = "no"
        config.option.log_file = os.devnull
        for name in DISABLED_OPTIONS:
            # xdist gives each worker a `basetemp` below that of its controller.
            if getattr(config.option, name, None) and not hasattr(config, "workerinput"):
                setattr(config.option, name, None)
        if SETTINGS["rerun"]:
            config.option.dist = "no"
            config.option.tx = []
            config.option.numprocesses = 0
            files = sorted({config.rootpath / test.split("::")[0] for test in SETTINGS["rerun"]})
            if all(file.is_file() for file in files):
                config.args[:] = map(str, files)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Lists the tests, and then follows the plan's choice and order."""
        self.tell("collected", root=self.root, tests=[item.nodeid for item in session.items])
        while not (FOLDER / "plan.json").exists():
            time.sleep(0.002)
        items = {item.nodeid: item for item in reversed(session.items)}
        plan = json.loads((FOLDER / "plan.json").read_text(encoding="utf-8"))
        session.items[:] = [items[test] for test in plan if test in items]

    def prepare_for_tests(self) -> None:
        """Sets up a process that runs tests, and the environment of its children."""
        for name, value in SETTINGS["original_variables"]:
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value
        if SETTINGS["method"] != "nothing":
            os.environ["FAULTWISE_MARKS"] = json.dumps([self.stem, self.root, SETTINGS["method"]])
        stack = os.open(f"{self.stem}.stack", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        faulthandler.enable(stack, all_threads=False)
        faulthandler.register(signal.SIGURG, stack, all_threads=False)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        """Brackets one test, with its fixtures."""
        if not self.has_started:
            self.has_started = True
            self.prepare_for_tests()
        self.test = CurrentTest()
        self.marks.clear()
        self.tell("started", test=item.nodeid)
        if SETTINGS["method"] == "tracing":
            self.marks.start_tracing()
        yield
        if SETTINGS["method"] == "tracing":
            sys.settrace(None)
        snapshot = self.test.marks_at_failure
        marks = positions_in(self.marks.snapshot() if snapshot is None else snapshot)
        for name in getattr(item, "fixturenames", ()):
            marks.update(self.fixture_marks.get(name, ()))
        if self.marks.project.outdated:
            self.tell("outdated", path=self.marks.project.outdated[0])
            self.marks.project.outdated.clear()
        self.tell(
            "ended", outcomes=self.test.outcomes, details=self.test.details, marks=list(marks)
        )

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:  # noqa: ANN401
        """Remembers the marks of a fixture that several tests share."""
        if fixturedef.scope == "function":
            self.fixture_marks.pop(fixturedef.argname, None)
            yield
            return
        earlier = positions_in(self.marks.snapshot())
        self.marks.clear()
        yield
        self.fixture_marks[fixturedef.argname] = positions_in(self.marks.snapshot())
        for position in earlier:
            self.marks.bytes[position] = 1

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        """Notes what the first failure says, where it was raised, and the marks until then."""
        # The error of a unittest case reaches `call` only while the report is made.
        has_error = call.excinfo is not None or bool(getattr(item, "_excinfo", None))
        snapshot = self.marks.snapshot() if has_error else None
        report = (yield).get_result()
        if not report.failed or call.excinfo is None or self.test.details:
            return
        error = call.excinfo.value
        frames = list(traceback.walk_tb(error.__traceback__))
        assertion = self.test.assertion
        if assertion is not None and isinstance(error, AssertionError) and assertion[:2] in frames:
            snapshot = assertion[2]
        self.test.marks_at_failure = snapshot
        lines = [
            "".join(traceback.format_exception_only(type(error), error))[
                :MAX_MESSAGE_LENGTH
            ].strip()
        ]
        for frame, line in frames[-MAX_FRAMES:]:
            path = frame.f_code.co_filename
            lines.append(f'  File "{self.marks.project.original(path) or path}", line {line}')
        self.test.details = "\n".join(lines).encode(errors="replace").decode()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Notes how each phase, subtest and retry ends."""
        self.test.outcomes.append(report.outcome)


def find_root(config: pytest.Config) -> Path:
    """Returns the folder whose code is measured."""
    if SETTINGS["root"] is not None:
        return Path(SETTINGS["root"])
    here = Path.cwd()
    root = config.rootpath.resolve()
    if root not in here.parents:
        root = here
    return root.parent if root.name in ("test", "tests") else root


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser) -> None:
    """Starts the recorder before any of the project's code is imported."""
    if not early_config.pluginmanager.has_plugin("cacheprovider"):
        parser.addini("cache_dir", "set by faultwise")
    # pytest-cov would slow the run down, and replace the reports of the plain one.
    early_config.known_args_namespace.cov_source = []
    early_config.pluginmanager.register(Recorder(find_root(early_config)), "faultwise-recorder")
