"""A matrix in the Matrix Market format, as programs really print it.

SciPy's reader takes 1.5D+03 for 1.5 and can crash on a flawed file, so it is given checked numbers, written afresh.
"""

import io
import math
import re

import numpy as np
from scipy import sparse
from scipy.io import mmread

from beltrami._core.errors import InputError
from beltrami.io.numbers import is_number
from beltrami.io.text import lines_of, named_columns

_BANNER = re.compile(
    r"%+MatrixMarket\s+matrix\s+(coordinate|array)\s+(real|double|integer|pattern)\s+"
    r"(general|symmetric|skew-symmetric)",
    re.IGNORECASE,
)


def read_matrix(content: bytes, size: int) -> sparse.coo_array:
    """Read a matrix that should have ``size`` rows. Lines of words before and after it are skipped."""
    lines = lines_of(content)
    start = next((place for place, line in enumerate(lines) if _BANNER.search(line.text)), None)
    if start is None or not (banner := _BANNER.search(lines[start].text)):
        raise InputError(
            "no line begins a real matrix, as '%%MatrixMarket matrix coordinate real general' does"
        )
    layout, kind, symmetry = (word.lower() for word in banner.groups())
    rows = [line for line in lines[start + 1 :] if not line.text.lstrip().startswith("%")]
    head = rows.pop(0).text.split() if rows else []
    if len(head) != 2 + (layout == "coordinate") or not all(word.isdecimal() for word in head):
        raise InputError("the matrix has no line of sizes")
    if (int(head[0]), int(head[1])) != (size, size):
        raise InputError(f"the matrix has shape ({head[0]}, {head[1]}), and there are {size} points")
    dense = {"general": size**2, "symmetric": math.comb(size + 1, 2)}.get(symmetry, math.comb(size, 2))
    promised = int(head[2]) if layout == "coordinate" else dense
    rows = rows[:promised] + [line for line in rows[promised:] if is_number(line.text.split()[0])]
    if len(rows) != promised:
        raise InputError(f"the matrix promises {promised:,} entries and holds {len(rows):,}")
    if not rows:
        return sparse.coo_array((size, size))
    names = ["row", "column"] * (layout == "coordinate") + ["entry"] * (kind != "pattern")
    entries = np.column_stack([*named_columns(rows, names).values()])
    if layout == "coordinate" and not (fits := np.isin(entries[:, :2], range(1, size + 1)).all(axis=1)).all():
        raise InputError(f"line {rows[fits.argmin()].number} is outside the matrix, whose rows count from 1")
    header = f"%%MatrixMarket matrix {layout} {kind if kind == 'pattern' else 'real'} {symmetry}\n"
    clean = io.BytesIO()
    np.savetxt(clean, entries, "%.17g", header=header + " ".join(head), comments="")
    return sparse.coo_array(mmread(io.BytesIO(clean.getvalue())))
