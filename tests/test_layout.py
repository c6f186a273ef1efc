"""Who may import whom outside the product. import-linter holds the same for core/ and bot/."""

import ast
from functools import cache

import pytest

from tests.support.paths import ROOT


@cache
def imports_of(path):
    """The dotted name of all that a file imports: `from a import b` gives "a.b"."""
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return names


def imports_in(folder, pattern):
    found = [(path, name) for path in (ROOT / folder).rglob(pattern) for name in imports_of(path)]
    assert found, f"{folder} has no {pattern}"
    return found


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [("tests", ("perf.",)), ("perf", ("tests.",)), ("scripts/testbed", ("perf.", "tests."))],
)
def test_what_tests_and_perf_share_is_in_the_testbed(folder, forbidden):
    assert [(path, name) for path, name in imports_in(folder, "*.py") if name.startswith(forbidden)] == []


@pytest.mark.parametrize(("folder", "pattern"), [("tests", "test_*.py"), ("tests/support", "*.py")])
def test_what_tests_share_is_in_support(folder, pattern):
    from_tests = [(path, name) for path, name in imports_in(folder, pattern) if name.startswith("tests.")]
    assert [(path, name) for path, name in from_tests if not name.startswith("tests.support.")] == []
