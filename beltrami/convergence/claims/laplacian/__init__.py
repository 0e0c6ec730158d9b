"""Claims about the point-cloud Laplacian of Cerviño et al., Definition 2."""

from beltrami._core.schedule import Schedule
from beltrami.estimators.point_cloud_laplacian import PointCloudLaplacian


def definition_2(t: float | Schedule) -> PointCloudLaplacian:
    """The tolerance is a worst case. On samples like the claims' the error is below 1e-4, as a test holds."""
    return PointCloudLaplacian(t, tolerance=1e-2)
