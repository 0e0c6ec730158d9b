"""Cleans, shortens and typesets text for a plot, a page or an XML file."""

import re

# Control characters but for tabs and line ends, lone surrogates and two non-characters. XML 1.0 forbids most of
# them, UTF-8 cannot hold the surrogates, and no font draws any.
_ILLEGIBLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def legible(text: str) -> str:
    """Spell out the characters that cannot be shown, as Python would."""
    return _ILLEGIBLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shortened(text: str, most: int) -> str:
    """Give one legible line of at most so many characters. The middle goes, since names often differ at the end."""
    line = legible(" ".join(text.split()))
    half = (most - 1) // 2
    return line if len(line) <= most else f"{line[:half]}…{line[-half:]}"


def readable(formula: str) -> str:
    """Write SymPy's 2*x*y + z**3 as one would by hand: 2xy + z³."""
    raised = re.sub(r"\*\*(\d+)(?![\d.])", lambda found: found[1].translate(_SUPERSCRIPTS), formula).replace(
        "**", "^"
    )
    return re.sub(r"\*(?=[a-z]\d*(?![a-z(\d]))", "", raised).replace("*", " ")


def mathematics_in(label: str) -> list[str]:
    """Split a label at its dollar signs, so that every second piece is mathematics.

    Unless Matplotlib can typeset all of them, the label is one piece of plain text.
    """
    pieces = re.split(r"(?<!\\)\$", label)
    if len(pieces) == 1 or len(pieces) % 2 == 0:
        return [label]
    from matplotlib.mathtext import MathTextParser  # slow to import

    try:
        MathTextParser("path").parse(label)
    except (ValueError, RecursionError):
        return [label]
    return pieces
