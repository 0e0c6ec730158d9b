"""Says beforehand that a job will be long."""

from beltrami._core.errors import CostWarning, warn

MULTIPLICATIONS_A_SECOND = 1e10  # of a sparse factorisation, on two cores
_LONG = 60  # seconds


def foretell(task: str, seconds: float, remedy: str = "Fewer points are quicker") -> None:
    """Warn of a job that would take a minute or more on two cores. The estimate is good to a factor of about 3."""
    if seconds >= _LONG:
        minutes = round(seconds / 60)
        span = (
            "a minute"
            if minutes == 1
            else f"{minutes} minutes"
            if minutes < 120
            else f"{minutes // 60:,} hours"
        )
        warn(f"{task} will take about {span}. {remedy}", CostWarning)
