"""The warning that a job will take long, from its caller's estimate of the time."""

from beltrami._core.errors import CostWarning, warn

MULTIPLICATIONS_A_SECOND = 1e10  # of a sparse factorisation, on two cores
_LONG = 60  # seconds


def foretell(task: str, seconds: float, remedy: str = "Fewer points are quicker") -> None:
    """Warn of a job that would take a minute or more on two cores. The estimate is good to a factor of about 3."""
    if seconds >= _LONG:
        warn(f"{task} will take about {_in_words(round(seconds / 60))}. {remedy}", CostWarning)


def _in_words(minutes: int) -> str:
    if minutes >= 120:
        return f"{minutes // 60:,} hours"
    return "a minute" if minutes == 1 else f"{minutes} minutes"
