"""A check as JUnit XML, which CI services show as tests."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from beltrami._core.saving import files
from beltrami.convergence.check.compare import Comparison
from beltrami.convergence.check.modes import Sense
from beltrami.convergence.check.result import Check
from beltrami.convergence.inference.finding import Verdict
from beltrami.plotting.text import legible
from beltrami.reporting.checks.subject import BASELINE, named_checks

_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>'


class _Test(NamedTuple):
    name: str
    holds: bool
    counts: bool  # towards the verdict
    words: str
    details: str = ""


def write_junit(result: Check | Comparison, path: str | Path) -> Path:
    """Write a check or a comparison as JUnit XML, and give the file's path.

    Each estimator is a suite, with a test for its verdict, each sense, law and condition, and its baseline. One
    that does not hold fails if it counts towards the verdict, and is skipped if it does not. A suite has a failure
    exactly when its check did not pass, so an inconclusive check fails.
    """
    root = ElementTree.Element("testsuites", name="beltrami check")
    root.extend([_suite(name, check) for name, check in named_checks(result).items()])
    _count(root)
    del root.attrib["skipped"]  # junit-10.xsd allows it on a suite alone
    ElementTree.indent(root)
    text = legible(ElementTree.tostring(root, encoding="unicode"))
    files.writable_folder(Path(path).parent)
    files.write_atomically(Path(path), f"{_DECLARATION}\n{text}\n")
    return Path(path)


def _suite(name: str, check: Check) -> ElementTree.Element:
    suite = ElementTree.Element("testsuite", name=name)
    for test in _tests(check):
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=test.name)
        text = "\n".join(filter(None, [test.words, test.details]))
        if test.holds:
            ElementTree.SubElement(case, "system-out").text = text
        else:
            tag = "failure" if test.counts and not check.passed else "skipped"
            ElementTree.SubElement(case, tag, message=test.words).text = text
    _count(suite)
    return suite


def _tests(check: Check) -> Iterator[_Test]:
    """Give the verdict first, which fails whatever the reason is, and then its parts."""
    yield _Test("verdict", check.passed, True, f"{check.outcome}: {check.diagnosis}", str(check))
    for name, sense in check.senses.items():
        holds = sense.verdict is Verdict.CONFIRMED
        yield _Test(f"sense: {name}", holds, name in check.require, str(sense), _findings(sense))
    for law in check.laws:
        yield _Test(f"law: {law.name}", law.holds, law.counts, law.message or str(law))
    for name, condition in check.conditions.items():
        holds = condition.verdict is Verdict.CONFIRMED
        yield _Test(f"condition: {name}", holds, name in check.require, condition.words)
    if check.worse:
        yield _Test("baseline", False, True, "; ".join(check.worse))
    elif BASELINE in check.settings:
        yield _Test("baseline", True, True, f"no worse than {check.settings[BASELINE]}")
    else:
        yield _Test("baseline", False, False, "no baseline is recorded")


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
