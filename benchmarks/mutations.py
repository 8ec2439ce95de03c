"""How many deliberate changes to the code do the tests catch?

    python -m benchmarks.mutations irt/stats irt/subjects --tests tests/golden tests/subjects

It draws a seeded sample of small changes, such as `+` for `-`, and makes each in a scratch copy of
the project. The tests that reach the changed line are then run, quickest first, until one fails.
A change that none catches within the time allowed survives, so the share is a lower bound.

Which tests reach which line is found once, and kept until the package or the tests change. It
needs `fork`, so it does not run on Windows.
"""

import argparse
import ast
import hashlib
import importlib
import json
import os
import random
import resource
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import coverage
import pytest

ROOT = Path(__file__).resolve().parents[1]
COPIED = ["irt", "tests", "docs", "matrices", "pyproject.toml"]
# These are imported before any fork, so that no run pays for them. `irt` must not be.
PRELOADED = ["hypothesis", "pandas", "pyarrow.parquet", "rich.table", "scipy.stats", "typer"]
PYTEST_OPTIONS = ["--assert=plain", "--tb=no"]

SWAPPED_OPERATORS = [
    (ast.Add, ast.Sub),
    (ast.Mult, ast.Div),
    (ast.Lt, ast.Gt),
    (ast.LtE, ast.GtE),
    (ast.Eq, ast.NotEq),
    (ast.And, ast.Or),
    (ast.BitAnd, ast.BitOr),
]
SWAPPED_NAMES = [("min", "max"), ("minimum", "maximum"), ("argmin", "argmax"), ("any", "all")]
OTHER = {
    old: new
    for first, second in SWAPPED_OPERATORS + SWAPPED_NAMES
    for old, new in ((first, second), (second, first))
}
NEGLIGIBLE = 1e-6  # A constant this small only guards against rounding or a division by zero.
MOST_MEMORY = 6 * 2**30  # A changed size may ask for far more.


class Mutation(NamedTuple):
    """A change to one node, which is known by its `position` in the walk of the file's tree."""

    path: str
    position: int


class Test(NamedTuple):
    """A test that passes, the CPU seconds that it takes, and the lines that it reaches by file."""

    id: str
    seconds: float
    lines: dict[str, list[int]]


def main():
    options = _options()
    for name in PRELOADED:
        importlib.import_module(name)
    mutations = [
        mutation
        for path in _source_files(options.folders, options.skip)
        for mutation in mutations_of(path)
    ]
    sample = random.Random(options.seed).sample(mutations, min(options.n, len(mutations)))
    with tempfile.TemporaryDirectory() as scratch:
        _work_in_a_copy(Path(scratch))
        tests = [test for path in options.tests for test in tests_in(path, options.cache)]
        quickest = _within(options.seconds, sorted(tests, key=lambda test: test.seconds))
        if _in_a_fork(_run_tests, quickest, options.seconds) != 0:
            sys.exit("The tests fail with no change made, so every change would seem caught.")
        n_caught = sum(is_caught(mutation, tests, options.seconds) for mutation in sample)
    print(f"Caught {n_caught} of {len(sample)} ({n_caught / len(sample):.0%}).")


def _options():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", help="the folders or files to change")
    parser.add_argument("--skip", nargs="+", default=[], help="folders among them to leave out")
    parser.add_argument("--tests", nargs="+", default=["tests/golden"], help="folders or files")
    parser.add_argument("-n", type=int, default=100, help="how many changes to try")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=20, help="of tests, for each change")
    parser.add_argument(
        "--cache",
        type=lambda text: Path(text).resolve(),
        default=ROOT / ".pytest_cache/mutations",
        help="where to keep which tests reach which line",
    )
    return parser.parse_args()


def _source_files(folders, skipped):
    for folder in folders:
        path = ROOT / folder
        for file in [path] if path.is_file() else sorted(path.rglob("*.py")):
            if not any(file.is_relative_to(ROOT / name) for name in skipped):
                yield file.relative_to(ROOT).as_posix()


def _work_in_a_copy(scratch):
    for name in COPIED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, scratch / name)
        else:
            shutil.copy(ROOT / name, scratch / name)
    os.chdir(scratch)
    sys.path[:] = [str(scratch), *(entry for entry in sys.path if Path(entry) != ROOT)]
    os.environ["PYTHONPATH"] = str(scratch)  # For tests that start the command.


# The changes


def mutations_of(path):
    """Return every change that can be made to a file, outside of its annotations."""
    tree = ast.parse((ROOT / path).read_text(encoding="utf-8"))
    in_annotations = set()
    for node in ast.walk(tree):
        for annotation in (getattr(node, "annotation", None), getattr(node, "returns", None)):
            if annotation:
                in_annotations.update(ast.walk(annotation))
    return [
        Mutation(path, position)
        for position, node in enumerate(ast.walk(tree))
        if node not in in_annotations and mutated(node) is not None
    ]


def mutated(node):
    """Return what to put in a node's place, or None if there is no change to make to it."""
    match node:
        case ast.BinOp(left, operator, right) if type(operator) in OTHER:
            # Any other operator on a text or a list would raise, which proves nothing.
            if not _is_text_or_list(left) and not _is_text_or_list(right):
                return ast.BinOp(left, OTHER[type(operator)](), right)
        case ast.AugAssign(target, operator, value) if type(operator) in OTHER:
            if not _is_text_or_list(value):
                return ast.AugAssign(target, OTHER[type(operator)](), value)
        case ast.BoolOp(operator, values):
            return ast.BoolOp(OTHER[type(operator)](), values)
        case ast.Compare(left, [operator, *more], others) if type(operator) in OTHER:
            return ast.Compare(left, [OTHER[type(operator)](), *more], others)
        case ast.UnaryOp(ast.Not() | ast.USub() | ast.Invert(), operand):
            return operand
        case ast.Name(name, ast.Load()) if name in OTHER:
            return ast.Name(OTHER[name], ast.Load())
        case ast.Attribute(value, name, ast.Load()) if name in OTHER:
            return ast.Attribute(value, OTHER[name], ast.Load())
        case ast.Constant(int(value)) if not isinstance(value, bool):
            return ast.Constant(value + 1)
        case ast.Constant(float(value)) if value == 0 or value > NEGLIGIBLE:
            return ast.Constant(value * 1.5 or 1.0)
    return None


def _is_text_or_list(node):
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return is_text or isinstance(node, ast.JoinedStr | ast.List | ast.ListComp | ast.Tuple)


class _Mutate(ast.NodeTransformer):
    def __init__(self, target):
        self.target = target

    def visit(self, node):
        return mutated(node) if node is self.target else self.generic_visit(node)


def is_caught(mutation, tests, seconds):
    """Make the change and run its tests, print it if it survives, and then undo it."""
    file = Path(mutation.path)
    source = file.read_text(encoding="utf-8")
    tree = ast.parse(source)
    node = list(ast.walk(tree))[mutation.position]
    reaching = _tests_that_reach(mutation.path, tree, node, tests)
    chosen = _within(seconds, _varied_first(reaching, mutation.path))
    _rewrite(file, ast.unparse(_Mutate(node).visit(tree)))
    has_failed = bool(chosen) and _in_a_fork(_run_tests, chosen, seconds) != 0
    _rewrite(file, source)
    if not has_failed:
        print(
            f"{mutation.path}:{node.lineno}: survived {len(chosen)} of {len(reaching)} tests\n"
            f"    {source.splitlines()[node.lineno - 1].strip()}\n"
            f"    {ast.unparse(node)}  ->  {ast.unparse(mutated(node))}",
            flush=True,
        )
    return has_failed


def _rewrite(file, source):
    file.write_text(source, encoding="utf-8")
    # Python would trust compiled code of the same size and the same second.
    for compiled in file.parent.glob(f"__pycache__/{file.stem}.*"):
        compiled.unlink()


# The tests


def _tests_that_reach(path, tree, node, tests):
    """What is run on import, such as a constant, is taken to bear on all users of its file."""
    statements = [
        statement
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef)
        for part in function.body
        for statement in ast.walk(part)
        if isinstance(statement, ast.stmt)
        and statement.lineno <= node.lineno <= statement.end_lineno
    ]
    if not statements:
        return [test for test in tests if path in test.lines] or tests
    lines = {node.lineno, max(statement.lineno for statement in statements)}
    return [test for test in tests if not lines.isdisjoint(test.lines.get(path, ()))]


def _varied_first(tests, path):
    """Order tests by time, but put off each that takes the same way as a quicker one."""
    n_seen = Counter()
    turns = {}
    for test in sorted(tests, key=lambda test: test.seconds):
        way = frozenset(test.lines.get(path, ()))
        turns[test.id] = n_seen[way]
        n_seen[way] += 1
    return sorted(tests, key=lambda test: (turns[test.id], test.seconds))


def _within(seconds, tests):
    chosen = []
    for test in tests:
        if seconds <= 0:
            break
        chosen.append(test)
        seconds -= test.seconds
    return chosen


class _InOrder:
    """A plugin for pytest that runs only these tests, in this order."""

    def __init__(self, tests):
        self.tests = tests

    def pytest_collection_modifyitems(self, items):
        by_id = {item.nodeid: item for item in items}
        items[:] = [by_id[test.id] for test in self.tests if test.id in by_id]


def _run_tests(tests, seconds):
    # A change that loops for ever is caught too. The limit is on CPU time, so load cannot trip it.
    limit = int(3 * max(seconds, sum(test.seconds for test in tests))) + 10
    resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    files = sorted({test.id.partition("::")[0] for test in tests})
    return pytest.main([*PYTEST_OPTIONS, "-x", *files], plugins=[_InOrder(tests)])


def tests_in(path, cache):
    """Return the tests that pass in a folder or a file, with the lines that each reaches."""
    folders = ["irt", "tests/support", path]
    file = cache / f"{_fingerprint(folders)}.json"
    if not file.exists():
        print(f"Finding which lines {path} reaches.", flush=True)
        cache.mkdir(parents=True, exist_ok=True)
        if _in_a_fork(_trace_tests, path, file) != 0:
            sys.exit(f"Could not run {path}. Try it with pytest.")
    return [Test(*fields) for fields in json.loads(file.read_text())]


def _fingerprint(paths):
    digest = hashlib.sha256()
    for path in map(Path, paths):
        for file in [path] if path.is_file() else sorted(path.rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


class _Tracer:
    """A plugin for pytest that tells `coverage` which test is running, and times each."""

    def __init__(self):
        self.coverage = coverage.Coverage(data_file=None, include=[f"{Path.cwd()}/irt/*"])
        self.seconds = {}
        self.not_passed = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        self.coverage.switch_context(item.nodeid)
        start = time.process_time()
        outcome = yield
        self.seconds[item.nodeid] = time.process_time() - start
        return outcome

    def pytest_runtest_logreport(self, report):
        if not report.passed:
            self.not_passed.add(report.nodeid)

    def passed_tests(self):
        passed = [id_ for id_ in self.seconds if id_ not in self.not_passed]
        tests = {id_: Test(id_, self.seconds[id_], {}) for id_ in passed}
        data = self.coverage.get_data()
        for file in data.measured_files():
            path = Path(file).relative_to(Path.cwd()).as_posix()
            for line, ids in data.contexts_by_lineno(file).items():
                for id_ in tests.keys() & ids:
                    tests[id_].lines.setdefault(path, []).append(line)
        return list(tests.values())


def _trace_tests(path, file):
    os.environ["COVERAGE_CORE"] = "ctrace"  # The newer core cannot tell one test from another.
    tracer = _Tracer()
    tracer.coverage.start()
    pytest.main([*PYTEST_OPTIONS, path], plugins=[tracer])
    tracer.coverage.stop()
    tests = tracer.passed_tests()
    if not tests:
        return 1
    file.write_text(json.dumps(tests))
    return 0


def _in_a_fork(function, *arguments):
    """Call it in a silent child process, which imports `irt` anew, and return its exit status."""
    child = os.fork()
    if child:
        return os.waitpid(child, 0)[1]
    status = 1
    try:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = int(function(*arguments))
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(status)  # The parent's scratch folder is not the child's to clean up.


if __name__ == "__main__":
    main()
