"""Numbers as people and programs write them."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beltrami._core.errors import InputError

MISSING = frozenset({"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "?", "-", "--"})
WIDE = 2**53  # from here on, a double cannot tell one integer from the next
_MAX_LENGTH = 400  # of a number; the largest float written out in full has 309 digits


def _form(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{grouping} '’\u00a0\u202f][0-9]{{3}})+"
    # Fortran writes D for E, and drops the letter from an exponent of three digits.
    exponent = r"[eEdD]([-+−]?[0-9]+)|([-+][0-9]{3})"
    fraction = r"\.([0-9]*)" if decimal == "." else ",([0-9]+)"  # a comma at the end is punctuation
    return re.compile(rf"([-+−]?)(?=[{decimal}]?[0-9])({whole})?(?:{fraction})?(?:{exponent})?")


_FORMS = {".": _form(".", ","), ",": _form(",", ".")}


def number(cell: str, decimal: str) -> float | None:
    """Give a cell's number: NaN if the cell is empty, and None if it holds text."""
    if found := len(cell) <= _MAX_LENGTH and _FORMS[decimal].fullmatch(cell):
        sign, whole, fraction, exponent, bare = found.groups("")
        if bare and not fraction:  # 555-123 is no number
            return None
        whole = whole if whole.isdigit() else re.sub(r"\D", "", whole)
        return float(f"{sign}0{whole}.{fraction}e{exponent or bare or 0}".replace("−", "-"))
    if cell.lower().lstrip("+-") in ("inf", "infinity"):
        return -np.inf if cell[0] == "-" else np.inf
    return np.nan if cell.lower() in MISSING else None


def is_number(cell: str) -> bool:
    return len(cell) <= _MAX_LENGTH and any(form.fullmatch(cell) for form in _FORMS.values())


def without_loss(column: NDArray[Any]) -> NDArray[Any]:
    """Give a column as doubles, unless it holds text or integers that doubles would round."""
    if column.dtype.kind in "iu" and (np.abs(column.astype(float)) >= WIDE).any():
        return column
    return column.astype(float if column.dtype.kind in "biuf" else object)


def decimal_mark(cells: Iterable[tuple[int, str]]) -> str:
    """Give the decimal mark of these cells, each with its line. A cell that only one mark can explain decides."""
    proof: dict[str, tuple[int, str]] = {}
    either = None
    for line, cell in cells:
        if len(cell) <= _MAX_LENGTH and ("," in cell or ("." in cell and "." not in proof)):
            marks = [mark for mark, form in _FORMS.items() if form.fullmatch(cell)]
            if len(marks) == 1:
                proof.setdefault(marks[0], (line, cell))
            elif marks and "," in cell:
                either = either or (line, cell)
    if len(proof) == 2:
        (first, point), (second, comma) = proof["."], proof[","]
        raise InputError(
            f"line {first} has a decimal point ({point}) but line {second} a decimal comma ({comma})"
        )
    if either and not proof:
        raise InputError(
            f"{either[1]} on line {either[0]} is ambiguous: its comma may mark decimals or thousands. Say which "
            "sign marks decimals, with decimal= or --decimal"
        )
    return next(iter(proof), ".")
