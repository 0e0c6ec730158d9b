"""From measurements to the likely cause, in words."""

from collections.abc import Iterator
from enum import StrEnum

import numpy as np

from beltrami._core.limit import Limit
from beltrami.convergence.checking import battery, limits
from beltrami.convergence.checking.battery import Case
from beltrami.convergence.checking.evidence import Evidence
from beltrami.convergence.checking.limits import FittedLimit
from beltrami.convergence.checking.senses import Sense
from beltrami.convergence.judge import Verdict


class Cause(StrEnum):
    NO_ANSWER = "no answer"
    SIGN = "opposite sign"
    FACTOR = "a missing factor"
    MASS = "a forgotten mass matrix"
    AREA = "lost area"
    DENSITY = "depends on density"
    BANDWIDTH = "does not shrink its bandwidth"
    VARIANCE = "variance grows"
    CURVATURE = "wrong on curved shapes"
    DIMENSION = "wrong in another dimension"
    OUTLIERS = "wrong at a few points"
    PRECISION = "single precision"
    LAW = "breaks a law"
    UNKNOWN = "none of these"


def causes(
    found: Evidence, pointwise: Sense, limit: FittedLimit, expected: Limit
) -> Iterator[tuple[Cause, str]]:
    def wrong(case: Case, part: str = "") -> bool:
        start = f"{case.name}, {part}"
        return any(f.case.startswith(start) and f.verdict is Verdict.REFUTED for f in pointwise.findings)

    def right(case: Case) -> bool:
        mine = [f.verdict for f in pointwise.findings if f.case.startswith(f"{case.name},")]
        return Verdict.of_all(mine) is Verdict.CONFIRMED

    if found.problems:
        yield (
            Cause.NO_ANSWER,
            "; ".join(f"on the {problem.case}, {problem.measured}" for problem in found.problems),
        )
    sphere, area = battery.SPHERE, found.trend(battery.SPHERE, "area")
    if (scale := found.trend(sphere, "scale")) is None:
        return
    kept = [case for case in found.cells if limits.keeps_its_bandwidth(found, case, 0.8)]
    # A term of lower order looks like smoothing too, but a bandwidth would not spare both of the even shapes.
    surely = any(wrong(case, "smoothing") for case in kept) and not (right(sphere) and right(battery.FLAT))
    keeps = surely or (len(kept) >= min(2, len(found.cells)) and pointwise.verdict is not Verdict.CONFIRMED)
    if scale.last < 0:
        yield (
            Cause.SIGN,
            "it estimates the negative of what is expected. Here Δ = div grad, and a pair means -M⁻¹S",
        )
    if area is not None and abs(area.last - 1) > 0.05 and abs(area.means[0] - 1) < 0.05:
        said = ", ".join(f"{a:.3g} at {n:,.0f} points" for n, a in zip(area.steps, area.means, strict=True))
        yield Cause.AREA, f"its mass matrix sums to this much of the sphere's area: {said}"
    elif limits.runs_away(found, sphere):
        power, share = scale.slope().value, abs(scale.last) * scale.steps[-1] / sphere.manifold.volume
        if abs(power + 1) < 0.1 and 0.7 < share < 1.4:
            yield (
                Cause.MASS,
                "its answer is Δf times each point's area. Return the pair (S, M), or divide by M",
            )
        else:
            yield (
                Cause.FACTOR,
                f"its scale goes as N^{power:.2f}, and is {abs(scale.last):.3g} at the largest size",
            )
    elif right(battery.FLAT) and not surely and (wrong(sphere) or wrong(battery.TORUS)):
        yield (
            Cause.CURVATURE,
            "it converges on the flat torus, but not on the sphere or the torus of revolution",
        )
        return
    elif wrong(sphere, "scale") and abs((ratio := abs(limit.scale / expected.scale)) - 1) > 0.02:
        yield Cause.FACTOR, f"it tends to {ratio:.3g} times what is expected"
    if wrong(battery.UNEVEN, "d") or (wrong(battery.UNEVEN) and right(sphere)):
        operator = Limit(1, round(limit.density_power, 2), round(limit.drift, 2))
        named = f"; it tends to a multiple of {operator}" * wrong(battery.UNEVEN, "d")
        yield Cause.DENSITY, f"where the density p is uneven it is not {expected}{named}"
    if keeps:
        lost = found.trends("smoothing")[kept[0]].last
        yield (
            Cause.BANDWIDTH,
            f"a faster function comes out {lost:.1%} too small beside a slower one, at every size",
        )
    noisy = {c: t for c, t in found.trends("residual").items() if wrong(c, "error") and t.last > 1e-3}
    if growing := [c for c, t in noisy.items() if max(t.slope().interval()[0], t.slope(4).interval()[0]) > 0]:
        trend, case = noisy[growing[0]], growing[0].name
        yield (
            Cause.VARIANCE,
            (
                f"on the {case}, the part of its answer that is noise goes from {trend.means.min():.2g} to "
                f"{trend.last:.2g}. "
                "The neighbourhood shrinks too fast, or the weights suit energies and not single points"
            ),
        )
    elif any(wrong(case, "largest") and not wrong(case, "error") for case in found.cells):
        yield Cause.OUTLIERS, "the mean error falls, but the largest does not"
    surfaces = [case for case in found.cells if case.manifold.dim == 2]
    if wrong(battery.CIRCLE) and all(map(right, surfaces)) and not surely:
        yield (
            Cause.DIMENSION,
            "it converges on surfaces, but not on the circle. surfaces_only leaves that out",
        )


def within(limit: FittedLimit, expected: Limit) -> str:
    """How closely a pass has pinned the limit."""
    reach = {
        n: np.abs(np.subtract(pair, getattr(expected, n))).max()
        for n, pair in (limit.intervals or {}).items()
    }
    parts = [f"{100 * reach.pop('scale') / abs(expected.scale):.2g}% in scale"] if "scale" in reach else []
    return ", ".join(parts + [f"{size:.2g} in {name.replace('_', ' ')}" for name, size in reach.items()])
