"""Claims about the point-cloud Laplacian of Cerviño et al., Definition 2."""

from beltrami._core.schedule import Schedule
from beltrami.estimators.point_cloud_laplacian import PointCloudLaplacian


def definition_2(t: float | Schedule) -> PointCloudLaplacian:
    """The tolerance is a worst case, and the sums come out some thousand times closer than that."""
    return PointCloudLaplacian(t, tolerance=1e-3)
