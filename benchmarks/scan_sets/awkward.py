"""Thirty awkward but honest clouds of surfaces in R³, with exact normals and mean curvature.

The set is model-written, and blind: its author read two of the library's guides, but neither saw its code nor ran it.

The mean curvature is half the divergence of the normal, so it is 1/r on a sphere. The normals of an open part all point
to one side. The truth at a noisy point is that at the point before the noise was added. A vertex on a crease has the
truth of one of its faces. Where a fillet meets a face tangentially there is no crease, so the vertex is smooth, but the
curvature jumps: `mean` is there the average over the faces that meet. An open boundary is not a crease either.
"""

from dataclasses import dataclass, replace
from itertools import pairwise, permutations

import numpy as np
from numpy import cos, exp, pi, sin
from numpy.linalg import norm
from numpy.random import default_rng
from scipy.ndimage import maximum_filter
from scipy.spatial import ConvexHull, Delaunay
from scipy.spatial.transform import Rotation


@dataclass(frozen=True)
class Cloud:
    """Points on a surface, and the truth at each."""

    points: np.ndarray  # (N, 3)
    normals: np.ndarray  # (N, 3), of unit length, and outward on closed parts
    mean: np.ndarray  # (N,), the average of the principal curvatures
    part: np.ndarray  # (N,), the labels of the separate parts
    smooth: np.ndarray  # (N,), False within two spacings of a crease, corner or apex
    faces: np.ndarray | None = None  # (F, 3), anticlockwise about the normals


def unit(vectors):
    return vectors / norm(vectors, axis=-1, keepdims=True)


def dot(a, b):
    return np.sum(a * b, axis=-1)


def turn(count):
    return np.arange(count) * 2 * pi / count


def grid(*axes):
    return [values.ravel() for values in np.meshgrid(*axes, indexing="ij")]


def piece(points, normals, mean):
    return Cloud(points, normals, mean, np.zeros(len(mean), int), np.ones(len(mean), bool))


def take(cloud, rows):
    return Cloud(*(a[rows] for a in (cloud.points, cloud.normals, cloud.mean, cloud.part, cloud.smooth)))


def join(clouds, separate=True):
    """Concatenate clouds, as separate parts or as samples of the same part."""
    fields = [(c.points, c.normals, c.mean, c.part + i * separate, c.smooth) for i, c in enumerate(clouds)]
    return Cloud(*map(np.concatenate, zip(*fields, strict=True)))


def place(cloud, degrees=(0, 0, 0), shift=(0, 0, 0), scale=1.0, single=False):
    """Rotate, scale and shift a cloud, and round it to single precision if its file would."""
    rotation = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    points = scale * cloud.points @ rotation.T + shift
    points = points.astype(np.float32).astype(float) if single else points
    return replace(cloud, points=points, normals=cloud.normals @ rotation.T, mean=cloud.mean / scale)


def noisy(cloud, sigma, rng, eye=None):
    """Add Gaussian noise, which is along the rays from `eye` if that is given."""
    noise = default_rng(rng).normal(0, sigma, cloud.points.shape)
    noise = noise if eye is None else noise[:, :1] * unit(cloud.points - eye)
    return replace(cloud, points=cloud.points + noise)


class Jet:
    """A value with its first two derivatives along one direction, which makes the truth exact to rounding."""

    def __init__(self, value, first=0.0, second=0.0):
        self.terms = value, first, second

    def __array_ufunc__(self, ufunc, method, *inputs):
        (a, a1, a2), (b, b1, b2) = (terms(x) for x in (inputs[0], inputs[-1]))
        value = ufunc(*(terms(x)[0] for x in inputs))
        if ufunc in (np.add, np.subtract):
            return Jet(value, ufunc(a1, b1), ufunc(a2, b2))
        if ufunc is np.multiply:
            return Jet(value, a1 * b + a * b1, a2 * b + 2 * a1 * b1 + a * b2)
        first, second = {
            sin: lambda: (cos(a), -value),
            cos: lambda: (-sin(a), -value),
            exp: lambda: (value, value),
            np.power: lambda: (b * a ** (b - 1), b * (b - 1) * a ** (b - 2)),
        }[ufunc]()
        return Jet(value, first * a1, first * a2 + second * a1**2)

    __add__ = __radd__ = lambda self, other: np.add(self, other)
    __mul__ = __rmul__ = lambda self, other: np.multiply(self, other)
    __sub__, __rsub__ = lambda self, other: np.subtract(self, other), lambda self, other: other + -1 * self
    __pow__, __truediv__ = lambda self, power: np.power(self, power), lambda self, other: self * other**-1.0


def terms(x):
    return x.terms if isinstance(x, Jet) else (x, 0.0, 0.0)


def along(chart, at, direction):
    """Give a map into R³ and its first two derivatives along a direction, as a (3, N, 3) array."""
    jets = chart(*map(Jet, at, direction))
    return np.stack([[np.broadcast_to(t, at[0].shape) for t in terms(x)] for x in jets], axis=-1)


def parametric(chart, u, v):
    """Sample the surface (x, y, z) = chart(u, v), whose normal is along ∂u × ∂v."""
    (x, xu, xuu), (_, xv, xvv), (_, _, both) = (along(chart, (u, v), d) for d in [(1, 0), (0, 1), (1, 1)])
    normals, e, f, g = unit(np.cross(xu, xv)), dot(xu, xu), dot(xu, xv), dot(xv, xv)
    bend = dot(normals, g[:, None] * xuu - f[:, None] * (both - xuu - xvv) + e[:, None] * xvv)
    return piece(x, normals, -bend / (2 * (e * g - f**2)))


def implicit(field, points):
    """Give the truth at points where field(x, y, z) is zero; the field is negative inside."""
    axes = [field(*map(Jet, points.T, axis)).terms for axis in np.eye(3)]
    gradient = np.stack([np.broadcast_to(a[1], len(points)) for a in axes], axis=-1)
    across = field(*map(Jet, points.T, unit(gradient).T)).terms[2]
    return piece(points, unit(gradient), (sum(a[2] for a in axes) - across) / (2 * norm(gradient, axis=1)))


def bisect(field, a, b):
    """Find the zero of a field on each of the segments from a to b."""
    inside = field(*a.T) < 0
    for _ in range(48):
        middle = (a + b) / 2
        same = ((field(*middle.T) < 0) == inside)[:, None]
        a, b = np.where(same, middle, a), np.where(same, b, middle)
    return a


def slices(field, x, y, levels):
    """Trace contours as marching squares does, with a point wherever one crosses a line of the grid."""
    nodes = np.stack(np.meshgrid(x, y, levels, indexing="ij"), axis=-1)
    inside = field(x[:, None, None], y[:, None], levels) < 0
    down, across = inside[1:] != inside[:-1], inside[:, 1:] != inside[:, :-1]
    a, b = np.r_[nodes[1:][down], nodes[:, 1:][across]], np.r_[nodes[:-1][down], nodes[:, :-1][across]]
    points = bisect(field, a, b)
    return implicit(field, points[np.argsort(points[:, 2], kind="stable")])


def scan(field, eye, rays, near, far):
    """Keep each ray's first hit, unless it is more than 70° from head-on."""
    depths, rays = np.linspace(near, far, 40), unit(rays)
    inside = field(*(eye + depths[:, None, None] * rays).T) < 0
    first, rays = inside.argmax(axis=1)[inside.any(axis=1)], rays[inside.any(axis=1)]
    cloud = implicit(field, bisect(field, *(eye + depths[i, None] * rays for i in (first - 1, first))))
    return take(cloud, dot(cloud.normals, rays) < -cos(np.radians(70)))


def bearing(azimuth, elevation):
    return np.c_[cos(elevation) * cos(azimuth), cos(elevation) * sin(azimuth), sin(elevation)]


def squared(point, centre, radii):
    return sum(((x - c) / r) ** 2 for x, c, r in zip(point, centre, radii, strict=True))


def blobs(*balls):
    """Give the field of a smooth union of balls, each (x, y, z, radius) or with a radius for each axis."""
    shapes = [(ball[:3], np.broadcast_to(np.array(ball[3:], float), 3)) for ball in balls]
    return lambda *p: 1 - sum(exp(1.5 - 1.5 * squared(p, *shape)) for shape in shapes)


def waves(rng, wavelength, height):
    """Give a smooth random function of x, y and z, whose RMS value is `height`."""
    rng = default_rng(rng)
    vectors = unit(rng.normal(size=(8, 3))) * rng.uniform(0.5, 1.3, (8, 1)) * 2 * pi / wavelength
    modes = np.c_[vectors, rng.uniform(0, 2 * pi, 8)]
    return lambda x, y, z=0: height / 2 * sum(sin(a * x + b * y + c * z + d) for a, b, c, d in modes)


def pebble(directions, axes, lumps=0.0, rng=0):
    """Sample an ellipsoid, with smooth lumps of a relative height, at given directions from its centre."""
    relief, (a, b, c) = waves(rng, 1.8, lumps), np.broadcast_to(np.array(axes, float), 3)

    def field(x, y, z):
        x, y, z = x / a, y / b, z / c
        radius = (x * x + y * y + z * z) ** 0.5
        return radius - 1 - relief(x / radius, y / radius, z / radius)

    return implicit(field, directions * (1 + relief(*directions.T))[:, None] * (a, b, c))


def spiral(count):
    return bearing(np.arange(count) * pi * (3 - 5**0.5), np.arcsin((2 * np.arange(count) + 1) / count - 1))


def torus(big, small):
    return lambda u, v: ((big + small * cos(v)) * cos(u), (big + small * cos(v)) * sin(u), small * sin(v))


def sheet(height, x, y):
    return parametric(lambda x, y: (x, y, height(x, y)), x, y)


def mesh(cloud, faces, sharp=None):
    """Attach faces, wound to suit the normals, and mark whatever is within two edges of a sharp vertex."""
    a, b, c = cloud.points[faces.T]
    agreement = dot(unit(np.cross(b - a, c - a)), cloud.normals[faces].sum(axis=1))
    near = np.zeros(len(cloud.points), bool) if sharp is None else sharp.copy()
    for _ in range(2):
        near[faces[near[faces].any(axis=1)]] = True
    return replace(cloud, faces=faces if agreement.sum() > 0 else faces[:, ::-1], smooth=~near)


def stitch(counts, loop=False):
    """Triangulate between consecutive rings of vertices, whose counts may differ."""
    rings, faces = np.split(np.arange(sum(counts)), np.cumsum(counts)[:-1]), []
    for a, b in pairwise(rings + rings[:1] * loop):
        middles = np.concatenate([turn(len(ring)) + pi / len(ring) for ring in (a, b)])
        on_a = np.argsort(middles, kind="stable") < len(a)
        i, j = np.cumsum(on_a) - on_a, np.cumsum(~on_a) - ~on_a
        third = np.where(on_a, a[(i + 1) % len(a)], b[(j + 1) % len(b)])
        faces.append(np.c_[a[i % len(a)], third, b[j % len(b)]][np.where(on_a, len(a), len(b)) > 1])
    return np.concatenate(faces)


def path(corners, degrees, longest=np.inf, loop=False):
    """Tessellate a polyline whose corners, each (*position, radius), are filleted or, at radius 0, sharp.

    Gives the positions, tangents and curvature vectors; the share of that curvature which counts, a half at the ends
    of a fillet; and whether each vertex is sharp. Arcs get a vertex every `degrees`, and lines every `longest`.
    """
    corners, rows = np.array(corners, float), []
    for i, (here, radius) in enumerate(zip(corners[:, :-1], corners[:, -1], strict=True)):
        before, after = unit(here - corners[i - 1, :-1]), unit(corners[(i + 1) % len(corners), :-1] - here)
        new = [(here, before if i or loop else after, 0 * here, 1.0, loop or 0 < i < len(corners) - 1)]
        if radius:
            angle, inward = np.arccos(before @ after), unit(after - (before @ after) * before)
            centre, new = here - radius * np.tan(angle / 2) * before + radius * inward, []
            for t in np.linspace(0, angle, int(np.ceil(np.degrees(angle) / degrees - 1e-9)) + 1):
                bend, tangent = cos(t) * inward - sin(t) * before, cos(t) * before + sin(t) * inward
                new.append((centre - radius * bend, tangent, bend / radius, 1 - (t in (0, angle)) / 2, False))
        if rows:
            a, b = rows[-1][0], new[0][0]
            line = np.linspace(a, b, int(np.ceil(norm(b - a) / longest)) + 1)
            rows += [(p, before, 0 * p, 1, False) for p in line[1:-1]]
        rows += new
    return tuple(map(np.array, zip(*rows, strict=True)))


def outline(*args, **options):
    """Give a plane `path` with normals, to its right, for the tangents, and with signed curvatures."""
    points, tangents, bends, share, sharp = path(*args, **options)
    normals = tangents[:, ::-1] * (1, -1)
    return points, normals, -dot(bends, normals), share, sharp


def lathe(corners, degrees, sag, longest=np.inf, loop=False):
    """Revolve a profile of (r, z, fillet), with as many vertices on each ring as keep its chords within `sag`."""
    profile, normals, bend, share, sharp = outline(corners, degrees, longest, loop)
    r = profile[:, 0]
    counts = np.where(r > 0, np.maximum(np.ceil(pi * np.sqrt(r / (2 * sag))), 12), 1).astype(int)
    mean = (bend * share + normals[:, 0] / np.where(r > 0, r, np.inf)) / 2
    sharp = sharp | (r == 0) & (abs(normals[:, 0]) > 1e-9)
    ring, angle = np.repeat(np.arange(len(counts)), counts), np.concatenate([turn(n) for n in counts])
    spin = np.c_[cos(angle), sin(angle), np.ones(len(angle))]
    cloud = piece(profile[ring][:, [0, 0, 1]] * spin, normals[ring][:, [0, 0, 1]] * spin, mean[ring])
    return mesh(cloud, stitch(counts, loop), sharp[ring])


def wall(plan, profile):
    """Sweep an `outline` in (offset, z) round a closed one in (x, y); give the cloud, faces and sharp vertices."""
    j, i = grid(np.arange(len(profile[0])), np.arange(len(plan[0])))
    xy, out, bend, share, _ = (a[i] for a in plan)
    rz, tilt, fillet, weight, sharp = (a[j] for a in profile)
    mean = (fillet * weight + share * tilt[:, 0] * bend / (1 + bend * rz[:, 0])) / 2
    cloud = piece(np.c_[xy + rz[:, :1] * out, rz[:, 1]], np.c_[tilt[:, :1] * out, tilt[:, 1]], mean)
    return cloud, stitch([len(plan[0])] * len(profile[0])), sharp


def prism(plans, corners, degrees):
    """Extrude an outline and its holes, with edges shaped by a profile that starts and ends on the flat faces."""
    profile = [a[1:-1] for a in outline(corners, degrees)]
    clouds, sides, sharp = zip(*(wall(plan, profile) for plan in plans), strict=True)
    cloud, starts = join(clouds, separate=False), np.cumsum([0, *(len(c.points) for c in clouds)])
    faces = [side + start for side, start in zip(sides, starts, strict=False)]
    for row, order in [(0, -1), (len(profile[0]) - 1, 1)]:
        rims = [s + len(p[0]) * row + np.arange(len(p[0])) for p, s in zip(plans, starts, strict=False)]
        rim, label = np.concatenate(rims), np.repeat(np.arange(len(rims)), [len(r) for r in rims])
        cap = Delaunay(cloud.points[rim, :2]).simplices
        faces.append(rim[cap[(np.ptp(label[cap], axis=1) > 0) | (label[cap[:, 0]] == 0)]][:, ::order])
    return mesh(cloud, np.concatenate(faces), np.concatenate(sharp))


def tube(centres, tangents, bends, share, side, radius, count, loop=False):
    """Put a ring of vertices, which starts at `side`, round each point of a space curve."""
    i, angle = grid(np.arange(len(centres)), turn(count))
    normals = cos(angle)[:, None] * side[i] + sin(angle)[:, None] * np.cross(tangents, side)[i]
    bend = -dot(bends[i], normals)
    mean = (1 / radius + share[i] * bend / (1 + radius * bend)) / 2
    return mesh(piece(centres[i] + radius * normals, normals, mean), stitch([count] * len(centres), loop))


def cad_shaft():
    """A stepped shaft in millimetres, with chamfered ends, filleted shoulders and no vertices along its lands."""
    profile = [(0, 0, 0), (9, 0, 0), (10, 1, 0), (10, 42, 2), (16, 42, 1.5), (16, 105, 3), (26, 105, 2)]
    profile += [(26, 119, 2), (14, 119, 4), (14, 170, 20), (9, 200, 20), (9, 239, 0), (8, 240, 0)]
    return place(lathe([*profile, (0, 240, 0)], 12, 0.02), (0, 90, 0), (-120, 35, 60), single=True)


def cad_block():
    """A block in inches with drafted sides and every edge filleted, whose flat faces have no inner vertices."""
    plan = outline([(0, 0, 0.5), (6, 0, 0.5), (6, 3.5, 0.5), (0, 3.5, 0.5)], 10, loop=True)
    profile = [(-1, 0, 0), (0, 0, 0.08), (-0.07, 1.4, 0.25), (-1, 1.4, 0)]
    return place(prism([plan], profile, 15), shift=(2, -1.25, 0), single=True)


def cad_plate():
    """A plate in metres with a bore and four bolt holes, whose top edges are rounded and bottom edges sharp."""
    plans = [outline([(-60, -40, 14), (60, -40, 14), (60, 40, 14), (-60, 40, 14)], 9, loop=True)]
    for x, y, radius, n in [(8, 0, 19, 56), *((x, y, 4.5, 24) for x in (-45, 45) for y in (-25, 25))]:
        out = np.c_[-cos(turn(n)), sin(turn(n))]
        plans.append(((x, y) - radius * out, out, np.full(n, -1 / radius), np.ones(n), np.zeros(n, bool)))
    plate = prism(plans, [(-5, 0, 0), (0, 0, 0), (0, 12, 2.5), (-5, 12, 0)], 13)
    return place(plate, (90, 0, 32), (1.84, -0.42, 0.77), 0.001, single=True)


def cad_pipe():
    """A bent pipe in millimetres, with close rings of vertices on its bends and none along its straights."""
    route = [(0, 0, 0, 0), (420, 0, 0, 60), (420, 310, 0, 60), (420, 310, 650, 110), (760, 420, 990, 45)]
    centres, tangents, bends, share, _ = path([*route, (760, 800, 990, 0)], 7.5)
    side = [np.array([0, 0, 1.0])]
    for a, b in pairwise(tangents):
        side.append(side[-1] - (side[-1] @ b) / (1 + a @ b) * (a + b))
    pipe = tube(centres, tangents, bends, share, np.array(side), 21.2, 28)
    return place(pipe, (0, 0, 15), (5200, 1800, 300))


def cad_plumb_bob():
    """A plumb bob in centimetres, with a pointed cone, a barrel and a knob, exported with a longest edge."""
    profile = [(0, 0, 0), (1.9, 5.5, 0), (1.9, 9.5, 0.6), (0.5, 10.1, 0.25), (0.5, 11, 0.15), (0.95, 11, 0.2)]
    bob = lathe([*profile, (0.95, 11.8, 0.4), (0, 11.8, 0)], 18, 0.0015, longest=0.55)
    return place(bob, (24, -57, 110), (3, 8, -2), single=True)


def contours_femur():
    """The top of a femur in millimetres, outlined on CT slices 3 mm apart with 0.6 mm pixels."""
    shaft = [(0.0006 * (z - 110) ** 2, 0, z, 13, 12, 24) for z in range(-10, 120, 24)]
    bone = blobs(*shaft, (-10, 2, 130, 18, 17, 22), (17, 0, 133, 14), (42, 4, 152, 22), (10, -10, 95, 9))
    cloud = slices(bone, np.arange(-40, 75, 0.6), np.arange(-35, 35, 0.6), np.arange(10.0, 180, 3))
    return place(noisy(cloud, (0.04, 0.04, 0), 6), (0, 0, 20), (-88, 142, -1015))


def contours_artery():
    """A forking artery in metres, outlined on oblique MR slices 1.2 mm apart with 0.2 mm pixels."""
    trunk = [(0.4 * sin(z / 6), 0, z, 3, 2.8, 4) for z in range(-28, 1, 4)]
    left = [(-1.5 - 0.36 * z, sin(z / 9), z, 2.2, 2.2, 3) for z in range(3, 34, 3)]
    right = [(1.2 + 0.5 * z, -0.1 * z, z, 1.8, 1.8, 2.4) for z in range(3, 32, 2)]
    axes = np.arange(-17, 20, 0.2), np.arange(-8, 7, 0.2), np.arange(-20, 25, 1.2)
    return place(slices(blobs(*trunk, *left, *right), *axes), (17, -11, 40), (0.031, -0.012, 0.094), 0.001)


def contours_hill():
    """A hill in UTM metres, digitised along contours 10 m apart in height, which spread where the ground is gentle."""
    spurs = waves(8, 520, 0.085)

    def field(x, y, z):
        return z - 215 * exp(-1 * ((x / 520) ** 2 + (y / 370) ** 2)) * (1 + spurs(x, y))

    cloud = slices(field, np.arange(-900, 900, 6.0), np.arange(-700, 700, 6.0), np.arange(40.0, 260, 10))
    return place(noisy(cloud, (0.15, 0.15, 0), 8), (0, 0, 35), (463_250, 5_127_800, 640))


def contours_wing():
    """A swept, twisted wing in feet, as 25 aerofoil sections whose points crowd at the nose and the sharp tail."""

    def chart(span, s):
        x, chord, twist = s * s, 5.5 - 0.2 * span, 0.05 - 0.006 * span
        thick = 0.2969 * s + s * x * (-0.2 + x * (-0.19 + 0.0931 * x))
        x, z = chord * (x - 0.25), chord * (0.75 * thick + 0.1 * x * (1 - x))
        return 0.3 * span + x * cos(twist) + z * sin(twist), -1 * span, z * cos(twist) - x * sin(twist)

    span, i = grid(12 * sin(np.linspace(0, 1.2, 25)) / sin(1.2), np.arange(-79, 81))
    cloud = parametric(chart, span, sin(pi * i / 160))
    return place(replace(cloud, smooth=abs(i) < 76), (-4, 0, 0), (21, -2.5, 3))


def contours_tunnel():
    """A curving, oval tunnel in survey metres, as noisy profiles taken from a trolley of uneven speed."""
    squeeze = waves(10, 14, 0.03)

    def chart(t, s):
        x, z = 3.1 * cos(t), 2.7 * sin(t) + 0.2 * cos(2 * t)
        swell = 1 + squeeze(x, s, z)
        return (60 + swell * x) * cos(s / 60), (60 + swell * x) * sin(s / -60), swell * z + 0.01 * s

    stations, t = grid(np.cumsum(default_rng(10).uniform(0.25, 0.8, 45)), np.linspace(-0.6, pi + 0.6, 400))
    return place(noisy(parametric(chart, t, stations), 0.002, 10), (0, 0, 71), (2_683_400, 1_247_900, 412))


def polar_globe():
    """The Earth's ellipsoid in kilometres on a 3° grid, with each pole repeated and the date line listed twice."""
    latitude, longitude = np.radians(grid(np.linspace(-90, 90, 61), np.linspace(-180, 180, 121)))
    return pebble(bearing(longitude, latitude), (6378.137, 6378.137, 6356.752))


def polar_asteroid():
    """A long, lumpy asteroid in metres, tabulated every 5° of latitude and 2° of longitude."""
    latitude, longitude = np.radians(grid(np.arange(-87.5, 90, 5), np.arange(0, 360, 2)))
    return place(pebble(bearing(longitude, latitude), (540, 290, 240), 0.08, 12), (63, 12, -140), single=True)


def polar_cornea():
    """An astigmatic cornea in millimetres, from a topographer with 24 rings of 256 points."""

    def height(x, y):
        bulge = 0.02 * exp(-0.5 * ((x - 0.4) ** 2 + (y + 1) ** 2))
        return 9.6 * (1 - x * x / 76.8 - y * y / 70.1) ** 0.5 - 9.6 + bulge

    r, angle = grid(np.linspace(0.22, 4.6, 24), turn(256))
    return noisy(sheet(height, r * cos(angle), r * sin(angle)), (0, 0, 0.0004), 13)


def polar_dish():
    """A slightly warped, tilted antenna dish in inches, probed densely along 40 spokes."""
    angle, r = grid(turn(40), np.arange(1.5, 48, 0.3))
    warp = waves(14, 70, 0.08)
    dish = sheet(lambda x, y: (x * x + y * y) / 144 + warp(x, y), r * cos(angle), r * sin(angle))
    return place(noisy(dish, 0.003, 14), (48, 0, 200), (130, -45, 96))


def polar_cellar():
    """A barrel-vaulted cellar in metres, scanned from one tripod in equal steps of azimuth and elevation."""
    walls = [lambda x, y, z: -1.4 - z, lambda x, y, z: x - 3.4, lambda x, y, z: -2.3 - x]
    walls += [lambda x, y, z: ((y - 0.5) ** 2 + (z + 0.6) ** 2) - 2.4**2]
    elevation, azimuth = np.radians(grid(np.linspace(-60, 89, 100), np.arange(0, 360, 1.5)))
    rays = bearing(azimuth, elevation)
    points = bisect(lambda *p: np.max([w(*p) for w in walls], axis=0), 0 * rays, 8 * rays)
    label = np.argmax([w(*points.T) for w in walls], axis=0)
    low, high = (s * maximum_filter(s * label.reshape(100, -1), 5, mode=("nearest", "wrap")) for s in (-1, 1))
    cloud = join([implicit(w, points[label == i]) for i, w in enumerate(walls)], separate=False)
    cloud = replace(take(cloud, np.argsort(np.argsort(label, kind="stable"))), smooth=(low == high).ravel())
    return place(noisy(cloud, 0.001, 15, eye=np.zeros(3)), (0.3, -0.2, 118), (104.2, 57.9, -2.1))


def frames_depth_camera():
    """Eight frames of a mannequin in metres from a fixed depth camera, with noise along the rays and dropouts."""
    rng, eye = default_rng(16), np.zeros(3)
    body = [(0, 0.13, 1.05, 0.17, 0.2, 0.11), (0, -0.21, 1.02, 0.075, 0.1, 0.09)]
    body += [(side * 0.16, 0, 1.05, 0.07) for side in (-1, 1)]
    u, v = grid(np.arange(-0.3, 0.3, 0.007), np.arange(-0.35, 0.35, 0.007))
    view = scan(blobs(*body), eye, np.c_[u, v, np.ones(len(u))], 0.8, 1.2)
    frames = [noisy(take(view, rng.random(len(view.points)) < 0.94), 0.0008, rng, eye) for _ in range(8)]
    return place(join(frames, separate=False), single=True)


def frames_lidar():
    """Ten turns of a parked 32-beam lidar on a spherical tank in metres, each starting at its own azimuth."""
    rng, eye, frames = default_rng(17), np.zeros(3), []
    for phase in rng.uniform(0, 0.4, 10):
        rays = bearing(*np.radians(grid(np.arange(-30, 50, 0.4) + phase, np.linspace(-16, 25, 32))))
        view = scan(lambda *p: squared(p, (11, 2, 1.5), [3.6] * 3) - 1, eye, rays, 7, 12)
        frames.append(noisy(view, 0.008, rng, eye))
    return place(join(frames, separate=False), (1, -2, 130), (312.5, -87.1, 1.9), single=True)


def frames_registered():
    """Five structured-light frames of a cobble in millimetres, merged with small errors of registration."""
    rng, eye, relief = default_rng(18), np.array([0, 0, 400.0]), waves(18, 45, 0.13)
    u, v = grid(np.arange(-60, 60, 1.1), np.arange(-45, 45, 1.1))
    rays = np.c_[u, v, 0 * u] - eye
    view = scan(lambda *p: squared(p, (0, 0, 0), (46, 33, 27)) - 1 + relief(*p), eye, rays, 360, 415)
    frames = [place(noisy(view, 0.015, rng, eye), *rng.normal(0, 0.045, (2, 3))) for _ in range(5)]
    truth = join([view] * 5, separate=False)
    return place(replace(truth, points=join(frames).points), (152, 20, -35), (14, -22, 385))


def frames_probe():
    """A die in inches, probed twelve times over at the same grid of points by a coordinate-measuring machine."""
    x, y = grid(np.linspace(-3, 3, 31), np.linspace(-2, 2, 17))
    die = sheet(lambda x, y: 0.05 * x * x - 0.08 * y * y + 0.45 * exp(-0.7 * ((x - 0.6) ** 2 + y * y)), x, y)
    return place(noisy(join([die] * 12, separate=False), 0.0001, 19), (0, 0, 3), (14.2, 9.6, -11.3))


def frames_overlapping():
    """A vase in centimetres, from seven overlapping passes that repeat each raster point up to four times."""

    def chart(angle, z):
        r = 6 + 2.4 * sin(z / 4.2 + 0.1) + 0.12 * cos(6 * angle + z / 5)
        return r * cos(angle), r * sin(angle), z

    rng, (angle, z) = default_rng(20), grid(turn(110), np.arange(0, 26, 0.4))
    vase = parametric(chart, angle, z)
    passes = [take(vase, cos(angle - middle) > 0.2) for middle in turn(7) + rng.normal(0, 0.15, 7)]
    cloud = place(noisy(join(passes, separate=False), 0.004, rng), (-90, 0, 0), (0, -13, 62))
    return replace(cloud, points=cloud.points.round(2))


def parts_stones():
    """Seven stones in millimetres, from a grain to a boulder, each scanned to a similar number of points."""
    rng, stones = default_rng(21), []
    for i, (size, n) in enumerate(zip([2, 5, 14, 30, 75, 190, 450], rng.integers(900, 2600, 7), strict=True)):
        stone = pebble(unit(rng.normal(size=(n, 3))), size * np.array([1, 0.8, 0.6]), 0.05, rng)
        spot = (3.4 * size * cos(0.9 * i), 3.4 * size * sin(0.9 * i), 0.6 * size)
        stones.append(place(noisy(stone, size / 1500, rng), (0, 0, 50 * i), spot))
    return place(join(stones), shift=(800, 1200, 0))


def parts_targets():
    """Rolling ground in survey metres, sampled sparsely, with four finely scanned target spheres on tripods."""
    rng, height = default_rng(22), waves(22, 22, 0.5)
    parts = [noisy(sheet(height, *rng.uniform(-20, 20, (2, 5000))), 0.008, rng)]
    for (x, y), n in zip(rng.uniform(-15, 15, (4, 2)), [6000, 2500, 900, 300], strict=True):
        parts.append(place(noisy(pebble(spiral(n), 0.0725), 0.0002, rng), shift=(x, y, height(x, y) + 1.5)))
    return place(join(parts), shift=(531_420, 181_730, 27))


def parts_plant():
    """A storage tank in feet, scanned coarsely, beside a finer pipe and the very finely scanned rim of a handwheel."""
    rng = default_rng(23)

    def cylinder(radius, length, count):
        u, v = rng.uniform(0, 2 * pi, count), rng.uniform(0, length, count)
        return parametric(lambda u, v: (radius * cos(u), radius * sin(u), v), u, v)

    tank = noisy(cylinder(15, 28, 3000), 0.01, rng)
    pipe = place(noisy(cylinder(0.35, 14, 4000), 0.002, rng), (90, 0, 0), (16.8, 7, 3))
    wheel = noisy(parametric(torus(0.5, 0.05), *rng.uniform(0, 2 * pi, (2, 12000))), 0.0003, rng)
    return place(join([tank, pipe, place(wheel, shift=(16.8, 0, 4.1))]), (0, 0, 27), (1450, 2210, 96))


def parts_kit():
    """A kit in metres of a large ball, two O-rings and nine small balls, with grids that ignore the parts' sizes."""
    parts = [place(pebble(spiral(700), 60), shift=(0, 0, 60))]
    parts.append(place(parametric(torus(42, 3.5), *grid(turn(96), turn(24))), shift=(105, 0, 3.5)))
    parts.append(place(parametric(torus(4, 0.9), *grid(turn(96), turn(24))), shift=(95, 12, 0.9)))
    for i, (x, y) in enumerate(zip(*grid([108, 112, 116], [-14, -10, -6]), strict=True)):
        parts.append(place(pebble(spiral(700), 1.5), (40 * i, 25 * i, 0), (x, y, 1.5)))
    return place(join(parts), (0, 0, -52), (0.4, 0.15, 0.9), 0.001, single=True)


def parts_fruit():
    """Three fruits of one size in centimetres, from scanners whose densities differ a hundredfold, shuffled."""
    rng, fruits = default_rng(25), []
    for count, sigma, spot in [(24000, 0.006, (0, 0, 0)), (2200, 0.01, (9.6, 1, 0)), (240, 0, (4, 9.4, 0))]:
        directions = unit(rng.normal(size=(count, 3))) if sigma else spiral(count)
        fruits.append(place(noisy(pebble(directions, (4, 3.8, 3.5), 0.035, rng), sigma, rng), shift=spot))
    cloud = join(fruits)
    return place(take(cloud, rng.permutation(len(cloud.points))), (-115, 8, 30), (-6, 11, 74))


def coarse_ring():
    """A low-polygon life ring in metres from a game, with 18 segments of 8 sides."""
    ring = mesh(parametric(torus(0.3, 0.075), *grid(turn(18), turn(8))), stitch([8] * 18, loop=True))
    return place(ring, (78, 0, 41), (12.5, 1.4, -33), single=True)


def coarse_rock():
    """A scanned rock in centimetres, decimated to 190 irregular vertices."""
    directions = unit(spiral(190) + default_rng(27).normal(0, 0.045, (190, 3)))
    faces = ConvexHull(directions).simplices
    faces = np.where(np.linalg.det(directions[faces])[:, None] > 0, faces, faces[:, ::-1])
    rock = mesh(pebble(directions, (34, 24, 18), 0.07, 27), faces)
    return place(noisy(rock, 0.04, 27), (15, 130, -70), (210, -35, 18))


def coarse_knot():
    """A knotted rope in millimetres, meshed as a tube of 7 sides and 72 segments."""

    def curve(t):
        return 20 * sin(t) + 40 * sin(2 * t), 20 * cos(t) - 40 * cos(2 * t), -22 * sin(3 * t)

    centres, velocity, acceleration = along(curve, (turn(72),), (1,))
    tangents = unit(velocity)
    bends = np.cross(np.cross(tangents, acceleration), tangents) / dot(velocity, velocity)[:, None]
    rope = tube(centres, tangents, bends, np.ones(72), unit(np.cross(tangents, (0, 0, 1))), 9, 7, loop=True)
    return place(rope, (-30, 18, 0), (110, 110, 52), single=True)


def coarse_isosurface():
    """A molecule's surface in ångströms, from marching tetrahedra on a coarse grid, with the slivers that leaves."""
    field = blobs((0, 0, 0, 2.9), (3.2, 0.8, 0.3, 2.3), (-1.7, 2.4, -0.6, 2.3), (-1.2, -2.1, 1.5, 2.2))
    nodes = np.stack(grid(*[np.arange(16) * 0.9 - 6.1] * 3), axis=-1)
    cells = np.ravel_multi_index(grid(*[np.arange(15)] * 3), (16, 16, 16))
    tetrahedra = np.concatenate([cells[:, None] + np.cumsum([0, *p]) for p in permutations([1, 16, 256])])
    outside = field(*nodes.T) >= 0
    tetrahedra = np.take_along_axis(tetrahedra, np.argsort(outside[tetrahedra], axis=1), axis=1)
    # For each count of inside corners, which now come first, the edges that a triangle cuts.
    cuts = [(1, [0, 0, 0], [1, 2, 3]), (3, [0, 1, 2], [3, 3, 3])]
    cuts += [(2, [0, 0, 1], [2, 3, 3]), (2, [0, 1, 1], [2, 3, 2])]
    inside = 4 - outside[tetrahedra].sum(axis=1)
    edges = np.concatenate([tetrahedra[inside == n][:, np.c_[a, b]] for n, a, b in cuts])
    a, b, c = nodes[edges].mean(axis=2).transpose(1, 0, 2)
    outward = dot(np.cross(b - a, c - a), nodes[edges[:, 0, 1]] - nodes[edges[:, 0, 0]]) > 0
    edges, faces = np.unique(edges.reshape(-1, 2), axis=0, return_inverse=True)
    faces = np.where(outward[:, None], faces.reshape(-1, 3), faces.reshape(-1, 3)[:, ::-1])
    return place(mesh(implicit(field, bisect(field, *nodes[edges.T])), faces), shift=(23.4, -8.1, 41.7))


def coarse_boiler():
    """A boiler in metres as a coarse finite-element mesh, with a flat base, a conical shoulder and a rounded head."""
    profile = [(0, 0, 0), (0.9, 0, 0), (0.9, 2.6, 0), (0.55, 3.1, 0.5), (0.55, 4.7, 0.42), (0, 4.7, 0)]
    return place(lathe(profile, 23, 0.014, longest=0.24), (90, 0, -20), (6, 2.5, 1.2))


FAMILIES = ("cad_", "contours_", "polar_", "frames_", "parts_", "coarse_")
CLOUDS = {name: function for name, function in globals().items() if name.startswith(FAMILIES)}
