"""The name of a cause."""

from enum import StrEnum


class Cause(StrEnum):
    """The name of a fault, which is a string. Any that is not listed here is ``Cause(its_name)``."""

    NO_ANSWER = "no answer"
    SIGN = "opposite sign"
    FACTOR = "a missing factor"
    AREA = "lost area"
    DENSITY = "depends on density"
    BANDWIDTH = "does not shrink its bandwidth"
    VARIANCE = "variance grows"
    CURVATURE = "wrong on curved shapes"
    DIMENSION = "wrong in another dimension"
    OUTLIERS = "wrong at a few points"
    PRECISION = "single precision"
    LAW = "breaks a law"
    UNSTABLE = "an unstable matrix"
    UNKNOWN = "none of these"
    STATE = "keeps state between calls"
    BREAK = "breaks suddenly"
    LAST_ROWS = "wrong in the last rows"
    EPSILON = "an absolute epsilon"
    FAR = "wrong far from the origin"
    FLAT = "wrong on flat faces or grids"
    OFFSET = "a constant offset"
    POWER = "a wrong power"

    @classmethod
    def _missing_(cls, value: object) -> "Cause | None":
        if not isinstance(value, str):
            return None
        own = str.__new__(cls, value)
        own._name_ = own._value_ = value
        return own
