"""What normals and tangent spaces share: their error is an angle."""

import math

from beltrami.convergence.measure.quantity import rounded
from beltrami.convergence.quantities.auditable import Auditable


class Direction(Auditable):
    """Errors are held in radians, and written in degrees."""

    tolerance = math.radians(0.3)
    reads_functions = False

    def in_words(self, error: float) -> str:
        return f"{rounded(math.degrees(error))}°"
