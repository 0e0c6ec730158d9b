"""The phrases in which a figure or a table says what was measured."""

import dataclasses
import numbers
import re
from collections.abc import Mapping
from typing import Any

import sympy

from beltrami._core.errors import InputError
from beltrami._core.formulas.parsing import parse
from beltrami._core.saving.records import Record, optional
from beltrami._core.schedule import Schedule
from beltrami.manifolds.manifold import Manifold
from beltrami.plotting.caption import Caption
from beltrami.plotting.phrase import Phrase, joined, notation, with_dollars
from beltrami.plotting.text import readable

_VECTOR = re.compile(r"\(.*, .*\)")  # components, between brackets
_KINKS = re.compile("(?<=abs)olute|(?<=max)imum|(?<=sign)um")  # how our own names for these functions end


@dataclasses.dataclass(frozen=True)
class Subject(Record):
    """An estimator and a shape, in words that read well in a title."""

    estimator: str = ""
    shape: str = ""
    settings: dict[str, str] = dataclasses.field(default_factory=dict)  # the estimator's
    dim: int = optional(0)  # with the volume that a cloud covers, it gives the spacing
    volume: float = optional(0.0)

    @classmethod
    def of(cls, estimator: Any, name: str, manifold: Manifold, volume: float | None = None) -> "Subject":
        """Describe an estimator that is known by this ``name``, on clouds that cover a manifold or a ``volume``."""
        settings = _settings(estimator)
        name = "an unnamed function" if name == "<lambda>" else name
        name = name.split("(")[0] if settings else name
        return cls(name, _shape(manifold), settings, manifold.dim, float(volume or manifold.volume))

    def caption(self, function: str, density: str, conditions: Mapping[str, str], target: str) -> Caption:
        """Give the phrases of a result about this subject."""
        shape = notation(self.shape) if self.shape.startswith("the ") else self.shape
        facts = {"estimator": self.estimator, "shape": joined(" ", ["on", shape])}
        if function:
            texts = function.split("; ")
            start = "X = " if _VECTOR.fullmatch(texts[0]) else "f = "
            formulas = [_formula(text, "" if place else start) for place, text in enumerate(texts)]
            facts["function"] = joined("; ", formulas)
        if density != "uniform":
            facts["density"] = _formula(density, "p ∝ ")
        given = [name for name, value in conditions.items() if value == "given"]
        facts |= {name: _setting(name, value) for name, value in conditions.items() if name not in given}
        facts["target"] = Phrase(
            f"against {target}", notation(f"against {target.removeprefix('the operator ')}").pieces
        )
        settings = {name: _setting(name, value) for name, value in self.settings.items()}
        privileges = [f"exact {name}" if name.endswith("normals") else name for name in given]
        return Caption(facts, settings, given=" and ".join(privileges).replace("_", " "))


def _formula(text: str, start: str) -> str:
    """Typeset a formula, or a vector of them, after its ``start``. Text that is neither stays text."""
    plain = start + readable(text)
    text = _KINKS.sub("", text)
    names = {name: sympy.Symbol(name, real=True) for name in re.findall(r"\b(?:[xyz]|x\d+)\b", text)}
    parts = re.split(r", (?![^(]*\))", text[1:-1]) if _VECTOR.fullmatch(text) else [text]
    try:
        formulas = [
            sympy.latex(parse(part, names), fold_short_frac=True, inv_trig_style="full") for part in parts
        ]
    except InputError:
        return plain
    tex = formulas[0] if len(formulas) == 1 else "(" + r",\,".join(formulas) + ")"
    tex = _KINKS.sub("", tex)
    # Upright letters need no package, and leave no gap before the bracket, as Matplotlib's own names do.
    tex = re.sub(r"\\((?:arc)?(?:sin|cos|tan)h?|log)", r"\\mathrm{\1}", tex).replace("operatorname", "mathrm")
    tex = re.sub(r"(?<=[\w}]) (?=\\mathrm)", r"\\, ", tex)
    tex = tex if r"\frac" in tex else re.sub(r"\\(?:left|right)(?=[()|])", "", tex)
    typeset = with_dollars(f"${start}{tex}$".replace("∝", r"\propto"))
    return Phrase(plain, typeset.pieces) if len(typeset.pieces) > 1 else plain


def _setting(name: str, value: str) -> str:
    """Write "degree 2", or "t = 0.1" where the name is a symbol."""
    return notation(f"{name} = {value}" if len(name) == 1 else f"{name.replace('_', ' ')} {value}")


def _settings(estimator: Any) -> dict[str, str]:
    """Give an object's plain settings, and those of an estimator that it wraps."""
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        return {}
    settings = {}
    for name, value in getattr(estimator, "__dict__", {}).items():
        if name.startswith("_") or name.endswith("_"):
            continue
        if isinstance(value, Schedule):
            settings[name] = f"{value.coefficient:.3g} N^{value.exponent:.3g}"
        elif isinstance(value, numbers.Real) and not isinstance(value, bool):
            settings[name] = f"{value:g}"
        elif isinstance(value, str | bool | None):
            settings[name] = "default" if value is None else str(value)
        else:
            settings |= _settings(value)
    return settings


def _shape(manifold: Manifold) -> str:
    """Name a shape of the catalogue by its kind, and the numbers in which it differs from the usual one."""
    parts = [part for part in dataclasses.fields(manifold) if part.repr]
    if not all(isinstance(getattr(manifold, part.name), numbers.Real) for part in parts):
        return str(manifold)
    kind = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(manifold).__name__).lower()
    values = {part.name: getattr(manifold, part.name) for part in parts}
    changed = [f"{part.name} = {values[part.name]:g}" for part in parts if values[part.name] != part.default]
    return f"the {kind} ({', '.join(changed)})" if changed else f"the {kind}"
