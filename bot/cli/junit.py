"""A benchmark run as a JUnit report."""

from pathlib import Path
from xml.etree import ElementTree

from bot.cli.running import harmless
from core.benchmarks.scores import Evaluation
from core.errors import BadInput


def write_junit(evaluation: Evaluation, path: Path) -> None:
    run, score = evaluation.run, evaluation.run.score
    counts = {"tests": score.total, "failures": score.bad + score.review, "errors": score.waiting}
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(suites, "testsuite", {name: str(n) for name, n in counts.items()}, name=run.space)
    for trial in evaluation.trials:
        timed = f"{trial.seconds or 0:.3f}"
        case = ElementTree.SubElement(suite, "testcase", classname=run.space, name=harmless(trial.question), time=timed)
        if trial.grade is None:
            ElementTree.SubElement(case, "error", message=harmless(run.reason or "It was not asked."))
        elif trial.grade != "good":
            failure = ElementTree.SubElement(case, "failure", type=trial.grade, message=harmless(trial.reason))
            failure.text = harmless("\n".join([*trial.differences, trial.sql or ""]))
    try:
        ElementTree.ElementTree(suites).write(path, encoding="utf-8", xml_declaration=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None
