"""Whether a larger cloud is within an estimator's reach.

A call that is stuck in compiled code cannot be stopped, and one that fills the memory loses everything, so both are
foretold from smaller clouds.
"""

import math
import tracemalloc
from contextlib import suppress
from dataclasses import replace

import numpy as np

from beltrami._core.machine import memory
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.failures import Failure, Trouble
from beltrami.convergence.measure.loop import Cell
from beltrami.convergence.measure.quantity import Metric

_MEMORY_PROBES = (700, 1400)  # points, at which an N × N array stands out and is still harmless
_QUADRATIC = 3.7  # times the memory for twice the points
_USABLE_MEMORY = 0.8  # of what is available


def out_of_reach(cells: list[Cell], size: int, most_points: float, time_limit: float) -> Failure | None:
    """Say why a size should not be tried after these cells, if it should not."""
    if size > most_points:
        words = f"would fill the memory at about {most_points:,.0f} points, so this size was not tried"
        return Failure(Trouble.OUT_OF_REACH, words)
    times = {cell.size: cell.metrics[Metric.CPU_SECONDS] for cell in cells if cell.metrics}
    if len(times) < 2 or not min(times.values()) > 0:
        return None
    (small, before), (large, last) = list(times.items())[-2:]
    growth = np.clip(math.log(last / before, large / small), 1, 3)  # from linear to cubic
    ahead = last * (size / large) ** growth
    if ahead > 2 * time_limit:
        return Failure(Trouble.OUT_OF_REACH, f"is too slow: this size would take about {ahead:,.0f} s")
    return None


def points_that_fit(adapter: Adapter, case: Case) -> float:
    """Foretell the limit of an estimator that holds N × N arrays, from what NumPy allocates on two small clouds."""
    if tracemalloc.is_tracing():
        return math.inf
    case = replace(case, functions=case.functions[:1])
    with suppress(Failure):  # a first call may import or compile, which tracing would slow several times over
        adapter.answer(adapter.inputs(case.draw(_MEMORY_PROBES[0], 0), case), case.manifold.dim)
    peaks = []
    for size in _MEMORY_PROBES:
        inputs = adapter.inputs(case.draw(size, 0), case)
        tracemalloc.start()
        try:
            adapter.answer(inputs, case.manifold.dim)
            peaks.append(tracemalloc.get_traced_memory()[1])
        except Failure:
            return math.inf
        finally:
            tracemalloc.stop()
    one_array = np.dtype(float).itemsize * size**2
    if peaks[1] < max(_QUADRATIC * peaks[0], one_array):
        return math.inf
    return size * math.sqrt(_USABLE_MEMORY * memory.available() / peaks[1])
