"""Turns normals to agree with each other, across sharp edges and thin walls too.

Near an acute edge a fit takes in both faces, and its normals lead smoothly from the outside of one face to the
inside of the other. So signs spread only within *faces*: patches on which the normals fit the points. Each
point of the rough band between them has an *anchor*, the point of a face whose plane it lies nearest to, and
takes its side from that. Where the bands of two faces meet, their anchors vote on how the faces join.
"""

from dataclasses import replace

import numpy as np

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.machine.compiled import compiled
from beltrami.estimators.orientation.links import Links, mirrored
from beltrami.estimators.orientation.signs import Groups

_SMOOTH = 0.015  # a roughness that is always accepted; at the tip of a 20° wedge it is about 0.05
_NOISE = 1.7  # noise alone seldom makes a point rougher than this many times the lower quartile
_LEAST_FACE = 8  # points; fewer can look smooth by chance
_BAND = 5  # links from a face, beyond which its plane says little and a rougher face is sought
_OFF_PLANE = 20.0  # a distance from an anchor's plane counts this many times one along it
_ASIDE = 0.25  # the sine of 15°: a point that lies further off a face's plane does not belong to it
_CLEAR = 0.3  # a smaller verdict means that anchors disagree, or that the normal is nearly edgewise to theirs
_DISSENT = 0.25  # the share of a point's links that may contradict it


def consistent(points: Array, normals: Array, links: Links) -> Groups:
    """Give the signs that make the normals agree within each connected piece of the cloud."""
    groups, anchors = _faces(points, normals, links)
    in_face = anchors == np.arange(len(points))
    if not in_face.all() or groups.labels.any():
        tails = anchors[links.tails]
        heads = anchors[links.heads]
        meeting = np.flatnonzero(groups.labels[tails] != groups.labels[heads])
        meeting = meeting[links.are_fair(meeting)]
        votes = _votes(points, normals, anchors, links, meeting)
        groups = groups.merged(tails[meeting], heads[meeting], votes)
    verdicts = _verdicts(points, normals, links, anchors, groups.signs)
    signs = np.where(verdicts < 0, -1.0, 1.0)
    on_seam = _contradicted(links.agreement, links.near.starts, links.heads, signs * in_face)
    unsure = groups.unsure[anchors] | (np.abs(verdicts) < _CLEAR) | on_seam
    return replace(groups, labels=groups.labels[anchors], signs=signs, unsure=unsure)


def _faces(points: Array, normals: Array, links: Links) -> tuple[Groups, Indices]:
    """Find the faces and each point's anchor. Parts with no face in reach are allowed to be ever rougher."""
    size = len(points)
    limit = max(_SMOOTH, _NOISE * float(np.quantile(links.roughness, 0.25)))
    in_face = np.zeros(size, bool)
    remote = np.ones(size, bool)
    while True:
        smooth = in_face | (remote & (links.roughness <= limit))
        votes = links.agreement
        if not smooth.all():
            votes = votes * (smooth[links.tails] & smooth[links.heads])
        groups = Groups.linked(size, links.tails, links.heads, votes)
        # No roughness exceeds 1, so then all that is left becomes a face, however small.
        in_face = smooth & ((groups.sizes >= _LEAST_FACE) | (limit > 1))
        anchors = _anchors(points, normals, in_face, links.near.starts, links.heads, links.slack)
        remote = anchors < 0
        if not remote.any():
            return groups, anchors
        limit *= 2


def _votes(points: Array, normals: Array, anchors: Indices, links: Links, meeting: Indices) -> Array:
    """Give each ``meeting`` link a vote, which is positive if the normals at the anchors of its ends agree.

    Faces that share an edge agree if they run round it in opposite senses, at whatever angle they meet. The
    sense is that of the normal n and the direction c in which the face leads to the edge, so the vote is minus
    the product of the two n ∧ c. Faces that lie back to back have no such edge, and the mirror decides.
    """

    def normal_and_lead(ends: Indices) -> tuple[Array, Array]:
        normal = normals[anchors[ends]]
        lead = points[ends] - points[anchors[ends]]
        lead -= np.vecdot(lead, normal)[:, None] * normal
        # A lead much shorter than the neighbourhood's radius has a chance direction, and counts for little.
        return normal, lead / np.sqrt(np.vecdot(lead, lead) + (links.radii[ends] / 2) ** 2)[:, None]

    tails = links.tails[meeting]
    heads = links.heads[meeting]
    n, c = normal_and_lead(tails)
    m, e = normal_and_lead(heads)
    around = np.vecdot(n, e) * np.vecdot(c, m) - np.vecdot(n, m) * np.vecdot(c, e)
    return np.asarray(
        2 * around + mirrored(n, m, points[anchors[heads]] - points[anchors[tails]], links.slack)
    )


def _verdicts(points: Array, normals: Array, links: Links, anchors: Indices, signs: Array) -> Array:
    """Give each point's sign. In a band it is a mean over the neighbours' anchors, which the nearest planes sway."""
    in_face = anchors == np.arange(len(points))
    if in_face.all():
        return signs
    in_band = np.repeat(~in_face, links.near.sizes)
    rows = links.tails[in_band]
    judges = anchors[links.heads[in_band]]
    steps = points[rows] - points[judges]
    costs = np.vecdot(steps, steps) + (_OFF_PLANE * np.vecdot(steps, normals[judges])) ** 2
    weights = (links.radii[rows] ** 2 / costs) ** 2
    opinions = signs[judges] * mirrored(normals[rows], normals[judges], steps, links.slack)
    totals = np.bincount(rows, weights, len(points))
    return np.where(
        in_face, signs, np.bincount(rows, weights * opinions, len(points)) / np.maximum(totals, 1e-300)
    )


@compiled
def _contradicted(agreement: Array, starts: Indices, members: Indices, trusted: Array) -> Mask:
    """Mark the seams within faces, such as the one that a Möbius strip must have. ``trusted`` signs are not 0."""
    marked = np.zeros(len(trusted), np.bool_)
    for i in range(len(trusted)):
        against = cast = 0
        for link in range(starts[i], starts[i + 1]):
            support = agreement[link] * trusted[i] * trusted[members[link]]
            against += support < 0
            cast += support != 0
        marked[i] = against > _DISSENT * cast
    return marked


@compiled
def _anchors(
    points: Array, normals: Array, in_face: Mask, starts: Indices, members: Indices, slack: float
) -> Indices:
    """Let each point outside the faces take the best of its neighbours' anchors, round by round. -1 is none."""
    anchors = np.arange(len(points))
    costs = np.empty(len(points))
    for i in range(len(points)):
        costs[i] = np.inf
        anchors[i] = i if in_face[i] else -1
    for _ in range(_BAND):
        before = anchors.copy()
        for i in range(len(points)):
            if in_face[i]:
                continue
            for link in range(starts[i], starts[i + 1]):
                anchor = before[members[link]]
                if anchor < 0 or anchor == anchors[i]:
                    continue
                square = rise = 0.0
                for axis in range(points.shape[1]):
                    step = points[i, axis] - points[anchor, axis]
                    square += step * step
                    rise += step * normals[anchor, axis]
                cost = square + (_OFF_PLANE * rise) ** 2
                if cost < costs[i] and rise**2 <= _ASIDE**2 * square + slack**2:
                    costs[i] = cost
                    anchors[i] = anchor
    return anchors
