"""A check or a validation as JUnit XML, which CI services show as tests."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from beltrami._core.saving import files
from beltrami.convergence.check.modes import Sense
from beltrami.convergence.check.result import Check
from beltrami.convergence.inference.finding import Verdict
from beltrami.convergence.results.gated import BASELINE
from beltrami.convergence.validation.result import Validation
from beltrami.plotting.text import legible
from beltrami.reporting.checks.subject import Single, Subject, named_results

_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>'


class _Test(NamedTuple):
    name: str
    holds: bool
    counts: bool  # towards the verdict
    words: str
    details: str = ""


def write_junit(result: Subject, path: str | Path) -> Path:
    """Write the result of ``check``, ``compare`` or ``validate`` as JUnit XML, and give the file's path.

    Each estimator is a suite, with a test for its verdict and its baseline. A check adds one for each sense, law and
    condition, and a validation one for each case. A test that does not hold fails if it counts towards the verdict,
    and is skipped if not. A suite has a failure exactly when it did not pass, so an inconclusive result fails.
    """
    results = named_results(result)
    command = "check" if isinstance(next(iter(results.values())), Check) else "validate"
    root = ElementTree.Element("testsuites", name=f"beltrami {command}")
    root.extend([_suite(name, each) for name, each in results.items()])
    _count(root)
    del root.attrib["skipped"]  # junit-10.xsd allows it on a suite alone
    ElementTree.indent(root)
    text = legible(ElementTree.tostring(root, encoding="unicode"))
    files.writable_folder(Path(path).parent)
    files.write_atomically(Path(path), f"{_DECLARATION}\n{text}\n")
    return Path(path)


def _suite(name: str, result: Single) -> ElementTree.Element:
    suite = ElementTree.Element("testsuite", name=name)
    for test in _tests(result):
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=test.name)
        text = "\n".join(filter(None, [test.words, test.details]))
        if test.holds:
            ElementTree.SubElement(case, "system-out").text = text
        else:
            tag = "failure" if test.counts and not result.passed else "skipped"
            ElementTree.SubElement(case, tag, message=test.words).text = text
    _count(suite)
    return suite


def _tests(result: Single) -> Iterator[_Test]:
    """Give the verdict first, which fails whatever the reason is, and then its parts."""
    yield _Test("verdict", result.passed, True, f"{result.outcome}: {result.diagnosis}", str(result))
    yield from _of_check(result) if isinstance(result, Check) else _of_validation(result)
    if result.worse:
        yield _Test("baseline", False, True, "; ".join(result.worse))
    elif BASELINE in result.settings:
        yield _Test("baseline", True, True, f"no worse than {result.settings[BASELINE]}")
    else:
        yield _Test("baseline", False, False, "no baseline is recorded")


def _of_validation(validation: Validation) -> Iterator[_Test]:
    for case in validation.cases:
        yield _Test(f"case: {case.name}", case.passed, True, case.words, case.traceback)


def _of_check(check: Check) -> Iterator[_Test]:
    for name, sense in check.senses.items():
        holds = sense.verdict is Verdict.CONFIRMED
        yield _Test(f"sense: {name}", holds, name in check.require, str(sense), _findings(sense))
    for law in check.laws:
        yield _Test(f"law: {law.name}", law.holds, law.counts, law.message or str(law))
    for name, condition in check.conditions.items():
        holds = condition.verdict is Verdict.CONFIRMED
        yield _Test(f"condition: {name}", holds, name in check.require, condition.words)


def _findings(sense: Sense) -> str:
    return "\n".join(
        f"{finding.case}: {'; '.join(filter(None, [finding.verdict, finding.measured, finding.reason]))}"
        for finding in sense.findings
    )


def _count(element: ElementTree.Element) -> None:
    """Set the totals, which some services read in place of the tests."""
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for total, tag in tags.items():
        element.set(total, str(len(element.findall(f".//{tag}"))))
