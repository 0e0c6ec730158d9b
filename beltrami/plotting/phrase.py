"""Text that holds mathematics, which a figure or a LaTeX table typesets and a terminal prints plainly."""

import bisect
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Self

from beltrami.plotting.text import mathematics_in, shortened

_SYMBOLS = {"∇": "nabla", "∝": "propto", "∫": "int", "‖": "Vert", "·": "cdot", "×": "times", "±": "pm"}
_SYMBOLS |= {"≤": "leq", "≥": "geq", "∞": "infty", "∂": "partial", "ε": "varepsilon"}
_GREEK_CAPITALS = "ΓΔΘΛΞΠΣΦΨΩ"  # the others look like Latin letters, and LaTeX has no names for them

_LETTER = rf"[{_GREEK_CAPITALS}α-ξπρσ-ω{''.join(_SYMBOLS)}]|L2|dV|log|(?<![A-Za-z])[b-zB-HJ-Z](?![A-Za-z])"
_TERM = rf"(?:{_LETTER}|\^-?\d|,\d{{3}}|\.\d|[\d=+\-/()²³])+"
_FORMULA = re.compile(rf"(?<![^\s(])(?![=+]|- )({_TERM}(?: {_TERM})*)(?=[,;:.]?(?:\s|$))")
_SPELLINGS = (
    (r"(\d)e([+-])0*(\d+)", r"\1×10^\2\3"),
    (r"\^\+?(-?[\d.]+)", r"^{\1}"),
    ("L2", "L^2"),
    ("²", "^2"),
    ("³", "^3"),
    (",", "{,}"),
    ("log", r"\\log "),
    ("∫ ", r"∫\\,"),
    (" dV", r"\\,dV"),
)
# Where a line may end, best first: after a clause, or between words, but never beside an operator.
_BREAKS = (r"(?<=[,;:]) (?![^(]*\))", r"(?<![=+\-−∝<>≤≥±×]) (?![=+\-−∝<>≤≥±×] )")


class Phrase(str):
    """A string that also knows how it is typeset. Its ``pieces`` are literal text and TeX mathematics in turn.

    Any other string is one piece of literal text, and so is whatever a method of ``str`` makes of a phrase.
    """

    pieces: tuple[str, ...]

    def __new__(cls, plain: str, pieces: Sequence[str] = ()) -> Self:
        phrase = super().__new__(cls, plain)
        phrase.pieces = tuple(pieces) or (plain,)
        return phrase


def pieces_of(text: str) -> list[str]:
    """Give literal text and mathematics in turn. The first and the last piece are text."""
    return list(text.pieces) if isinstance(text, Phrase) else [text]


def mathematics(tex: str, plain: str) -> Phrase:
    """Give one formula."""
    return Phrase(plain, ["", tex, ""])


def with_dollars(label: str) -> Phrase:
    """Read a caller's label, which may hold mathematics between dollar signs."""
    return label if isinstance(label, Phrase) else Phrase(label, mathematics_in(label))


def notation(words: str) -> Phrase:
    """Find the mathematics in words of the package's own, such as "the operator Δ + 2 ∇log p·∇" or "N = 500"."""
    pieces = [""]
    for number, piece in enumerate(_FORMULA.split(words)):
        if number % 2 and re.search(rf"{_LETTER}|^-\d", piece):
            for pattern, spelling in _SPELLINGS:
                piece = re.sub(pattern, spelling, piece)
            pieces += [in_commands(piece), ""]
        else:
            pieces[-1] += piece
    return Phrase(words, pieces)


def command(character: str) -> str:
    """Give TeX's command for a Greek letter or a mathematical sign, or "" for any other character."""
    if character in _SYMBOLS:
        return f"\\{_SYMBOLS[character]}"
    if character in _GREEK_CAPITALS or ("α" <= character <= "ω" and character not in "ος"):
        name = unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
        return f"\\{name.title() if character.isupper() else name}"
    return ""


def in_commands(formula: str) -> str:
    """Spell a formula's Greek letters and signs as TeX does."""
    return " ".join("".join(f"{command(sign)} " if command(sign) else sign for sign in formula).split())


def joined(separator: str, parts: Iterable[str]) -> Phrase:
    """Join the parts that are not empty, and keep their mathematics."""
    present = [part for part in parts if part]
    pieces = [""]
    for number, part in enumerate(present):
        first, *others = pieces_of(part)
        pieces[-1] += separator * bool(number) + first
        pieces += others
    return Phrase(separator.join(present), pieces)


def capitalised(text: str) -> Phrase:
    """Begin a sentence."""
    first, *others = pieces_of(text)
    return _of([first[:1].upper() + first[1:], *others], text[:1].upper() + text[1:] if first else text)


def clipped(text: str, most: int) -> Phrase:
    """Shorten each piece of literal text that has more than so many characters."""
    pieces = pieces_of(text)
    pieces[::2] = [shortened(piece, most) if len(piece) > most else piece for piece in pieces[::2]]
    return _of(pieces)


def lines_of(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Break text into lines that fit, and never inside a formula. What cannot be broken may still be too long."""
    if len(given := _split(text, "\n")) > 1:
        return [line for part in given for line in lines_of(part, fits)]
    parts = [] if fits(text) else next((parts for at in _BREAKS if len(parts := _split(text, at)) > 1), [])
    lines: list[str] = []
    for part in parts:
        if lines and fits(longer := joined(" ", [lines[-1], part])):
            lines[-1] = longer
        else:
            lines += lines_of(part, fits)
    return lines or [text]


def elided(line: str, fits: Callable[[str], bool]) -> str:
    """Make a line fit by leaving out the last terms of its longest formula, or else the middle of its text."""
    pieces = pieces_of(line)
    place = max(range(len(pieces)), key=lambda place: len(pieces[place]))
    longest = pieces[place]
    if place % 2:
        ends = [sign.end() for sign in re.finditer(r" [-+=] |\\propto ", longest)]
        shorter = [rf"{longest[:end]}\cdots" for end in reversed(ends) if _is_balanced(longest[:end])]
    else:
        shorter = [shortened(longest, most) for most in range(len(longest) - 1, 8, -4)]
    lines = [line, *(_of([*pieces[:place], piece, *pieces[place + 1 :]]) for piece in shorter)]
    return line if fits(line) else lines[min(bisect.bisect_left(lines, True, key=fits), len(lines) - 1)]


def _is_balanced(tex: str) -> bool:
    return all(tex.count(left) == tex.count(right) for left, right in ("()", "{}", (r"\left", r"\right")))


def _split(text: str, pattern: str) -> list[Phrase]:
    """Split at a pattern in the literal text."""
    parts: list[list[str]] = [[]]
    for number, piece in enumerate(pieces_of(text)):
        first, *others = [piece] if number % 2 else re.split(pattern, piece)
        parts[-1].append(first)
        parts += [[other] for other in others]
    return [_of(pieces) for pieces in parts]


def _of(pieces: Sequence[str], plain: str | None = None) -> Phrase:
    return Phrase("".join(pieces) if plain is None else plain, pieces)
