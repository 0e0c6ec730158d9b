"""The estimators beside their peers: python benchmarks/estimators.py"""

import resource

import numpy as np
import peers
from timing import describe_machine, in_new_process, race

import beltrami as bt

F = bt.Sphere().function("x*y + z**3")


def error(estimate, truth):
    return np.linalg.norm(estimate - truth) / np.linalg.norm(truth)


def definition_2(points, values):
    return bt.PointCloudLaplacian(alpha=1, dim=2).fit(points).laplacian(values)


def peak_megabytes():
    sample = F.manifold.sample(1_000_000, rng=0)
    definition_2(sample, F(sample))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def gauss_sums():
    large = F.manifold.sample(1_000_000, rng=0)
    small, values = large.points[:20_000], F(large)
    (ours, _), (theirs, answer) = race(
        lambda: definition_2(large, values),
        lambda: peers.blocked_numpy_laplacian(small, values[:20_000], 20_000**-0.2),
    )
    print(f"Definition 2: {ours:.2f} s at 1,000,000 points; blocked NumPy {theirs:.2f} s at 20,000")
    print(f"  at 20,000 they differ by {error(definition_2(small, values[:20_000]), answer):.1e}")


def local_fits(degree):
    sample = F.manifold.sample(128_000, rng=0)
    values, truth = F(sample), F.laplacian(sample)
    (ours, our_answer), (theirs, their_answer) = race(
        lambda: bt.LocalPolynomial(degree).fit(sample).laplacian(values),
        lambda: peers.compadre_laplacian(sample.points, values, degree),
        rounds=3,
    )
    print(
        f"Degree {degree} at 128,000 points: {ours:.2f} s, error {error(our_answer, truth):.1e}; "
        f"Compadre {theirs:.2f} s, error {error(their_answer, truth):.1e}; ratio {theirs / ours:.1f}"
    )


if __name__ == "__main__":
    describe_machine()
    in_new_process(peak_megabytes)  # may have to compile, which takes memory of its own
    peak = in_new_process(peak_megabytes)
    print(f"Peak memory of a process that applies Definition 2 to 1,000,000 points: {peak:.0f} MB")
    gauss_sums()
    kokkos = peers.start_compadre()
    for degree in (2, 4):
        local_fits(degree)
