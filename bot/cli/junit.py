"""A benchmark run as a JUnit report."""

from pathlib import Path
from xml.etree import ElementTree

from bot.cli.running import escape_controls, writing_to
from core.benchmarks.grades import Grade
from core.benchmarks.scores import Evaluation, Run, Trial


def write_junit(evaluation: Evaluation, path: Path) -> None:
    """Write a test case for each question. Any grade but good is a failure, and no grade is an error."""
    run = evaluation.run
    counts = {
        "tests": str(run.score.total),
        "failures": str(run.score.bad + run.score.review),
        "errors": str(run.score.waiting),
    }
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(suites, "testsuite", counts, name=run.space)
    for trial in evaluation.trials:
        suite.append(_test_case(run, trial))
    with writing_to(path):
        ElementTree.ElementTree(suites).write(path, encoding="utf-8", xml_declaration=True)


def _test_case(run: Run, trial: Trial) -> ElementTree.Element:
    seconds = f"{trial.seconds or 0:.3f}"
    case = ElementTree.Element("testcase", classname=run.space, name=escape_controls(trial.question), time=seconds)
    if trial.grade is None:
        ElementTree.SubElement(case, "error", message=escape_controls(run.reason or "It was not asked."))
    elif trial.grade is not Grade.GOOD:
        failure = ElementTree.SubElement(case, "failure", type=trial.grade, message=escape_controls(trial.reason))
        failure.text = escape_controls("\n".join([*trial.differences, trial.sql or ""]))
    return case
