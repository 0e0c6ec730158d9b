"""Text and numbers for LaTeX."""

import math
import re
from collections.abc import Callable, Sequence

from beltrami.plotting.phrase import command, in_commands, pieces_of
from beltrami.plotting.text import legible

_SPELLED = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row, this and a star would be read as arguments of \\
    "*": "{*}",
    "−": "$-$",
}
_RAISED = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_PLAIN = (1e-3, 1e4)  # a column between these is written without a power of ten
_WIDEST_PLAIN = 20  # unless its largest number is more than so many times its least
MISSING = "--"


def escaped(text: str) -> str:
    """Give text that LaTeX prints as it stands, but for a phrase's mathematics."""
    pieces = pieces_of(text)
    if any(re.search(r"(?<!\\)[%&#]", piece) for piece in pieces[1::2]):
        pieces = [str(text)]
    pieces = [re.sub(r"\s+", " ", piece) for piece in pieces]
    pieces[::2] = map(_literal, pieces[::2])
    pieces[1::2] = map(in_commands, pieces[1::2])
    return "$".join(pieces)


def one_format(column: Sequence[float], digits: int, decimals: int | None = None) -> Callable[[float], str]:
    """Give what writes all the numbers of a column alike, so that their digits line up.

    Counts are written in full. Other numbers have so many ``decimals``, or else at least so many ``digits``.
    """
    sizes = [abs(value) for value in column if value and math.isfinite(value)] or [1]
    if decimals is None and all(float(size).is_integer() and size < 10**15 for size in sizes):
        decimals = 0
    if (
        decimals is None
        and _PLAIN[0] <= min(sizes)
        and max(sizes) < min(_PLAIN[1], _WIDEST_PLAIN * min(sizes))
    ):
        decimals = max(digits - 1 - _exponent(min(sizes), digits), 0)
    exponents = [str(_exponent(size, digits)) for size in sizes]
    longest = max(exponents, key=len)

    def written(value: float) -> str:
        if not math.isfinite(value):
            return MISSING
        if decimals is not None:
            return f"${value:z,.{decimals}f}$".replace(",", "{,}")
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        power = str(int(exponent))
        if missing := longest[: max(len(longest) - len(power), 0)]:
            power += rf"\phantom{{{missing if int(exponent) >= 0 else '0' * len(missing)}}}"
        return rf"${mantissa} \times 10^{{{power}}}$"

    return written


def with_margin(value: float, margin: float) -> str:
    """Write a slope and its margin with two decimals. A margin is never rounded to zero."""
    return f"{value:z.2f}" + (f" ± {max(margin, 0.01):.2f}" if math.isfinite(margin) else "")


def _exponent(size: float, digits: int) -> int:
    """Give the power of ten of a number, once it is rounded."""
    return int(f"{size:.{digits - 1}e}".split("e")[1])


def _literal(text: str) -> str:
    spelled = "".join(f"${command(c)}$" if command(c) else _SPELLED.get(c, c) for c in legible(text))
    lowered = str.maketrans(_RAISED, "-0123456789")
    return re.sub(f"[{_RAISED}]+", lambda found: f"$^{{{found[0].translate(lowered)}}}$", spelled)
