"""The exact optimum of the other formulations of Remark 1, and its proof."""

import itertools
from dataclasses import replace

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami._core.machine.threads import serial_blas
from beltrami.lipschitz.exact import interior_point
from beltrami.lipschitz.exact.alternative_program import AlternativeProgram
from beltrami.lipschitz.exact.certificate import Certificate, Forest, NormCertificate
from beltrami.lipschitz.exact.stopping import Goal, Progress, ending
from beltrami.lipschitz.formulation import POINTWISE, Formulation, power_of
from beltrami.lipschitz.problem import Problem
from beltrami.lipschitz.solution import History, Snapshot, Solution, flat_solution


def solve(
    problem: Problem,
    kind: Formulation,
    epsilon: float | None,
    lipschitz: float | None,
    tolerance: float,
    max_steps: int,
) -> Solution:
    """One of ``epsilon`` and ``lipschitz`` is None."""
    kind.check(problem)
    flat = kind.flattest(problem)
    most = kind.loss(problem, flat)
    least = kind.loss(problem, kind.closest(problem))
    if epsilon is not None and epsilon < least * (1 - 1e-11):
        raise InputError(
            f"epsilon = {epsilon:g} cannot be reached: the least loss that can be had is {least:.12g}, "
            "because duplicate points have different labels"
        )
    if most <= max(epsilon or 0, least * (1 + 1e-14)):
        return replace(flat_solution(problem), values=flat.reshape(problem.shape), loss=most)
    if epsilon is not None and least > 0:
        # Labels that are not the worst at their site still have room.
        epsilon = max(epsilon, least * (1 + 1e-9))
    goal = Goal(epsilon, lipschitz, most)

    def gap_of(values: Array, proof: Certificate) -> float:
        return goal.gap(proof, kind.loss(problem, values), kind.steepness(problem, values))

    program = AlternativeProgram(problem, kind, epsilon, lipschitz)
    forest = Forest.spanning(problem.graph, problem.roots)
    values = program.values(program.start)
    proof = Certificate.of(problem, None)
    history = [
        Snapshot(0, kind.loss(problem, values), 0.0, kind.steepness(problem, values), 0.0, np.ones(len(flat)))
    ]
    gap = np.inf
    progress = Progress(tolerance)
    with serial_blas():
        for step, state in enumerate(itertools.islice(interior_point.iterates(program), max_steps), start=1):
            offer = _certificate(program, kind, forest, state.z)
            pairs = itertools.product((program.values(state.x), values), (offer, proof))
            gap, values, proof = min(((gap_of(*pair), *pair) for pair in pairs), key=lambda found: found[0])
            history.append(_snapshot(step, problem, kind, values, proof, epsilon))
            if progress.ends_at(gap):
                break
    last = history[-1]
    status, message = ending(gap, tolerance, last.step, max_steps)
    return Solution(
        values=values.reshape(problem.shape),
        loss=last.loss,
        lipschitz=last.lipschitz,
        lower_bound=last.lower_bound,
        mu=last.mu,
        lam=np.asarray(last.lam),
        status=status,
        message=message,
        history=History.of(history),
        certificate=proof,
    )


def _certificate(program: AlternativeProgram, kind: Formulation, forest: Forest, z: Array) -> NormCertificate:
    """Make a flow of the multipliers, mend what it misses by along the forest, and take its two norms."""
    problem = program.problem
    graph = problem.graph
    pulls = program.pulls(z)
    parts = -pulls[0] / graph.lengths[program.edges, None]
    flow = np.zeros((len(graph.edges), program.outputs))
    np.add.at(flow, program.edges, parts)
    unmended = flow.copy()
    wanted = np.zeros_like(problem.y) if program.pinned else pulls[1]
    forest.carry(problem.on_labelled(wanted) - graph.outflow(flow), flow)
    edges, first = np.unique(program.edges, return_index=True)
    parts[first] += (flow - unmended)[edges]
    slopes = program.slopes
    costs = np.bincount(slopes.groups, graph.lengths[program.edges] * np.linalg.norm(parts, axis=1))
    sources = graph.outflow(flow)[problem.labelled]
    sizes = np.linalg.norm(sources, axis=1)
    power = power_of(problem)
    if kind.loss_bound == POINTWISE:
        price = sizes.sum()
    else:
        price = np.sqrt(len(sizes) * sizes @ sizes) if power == 2 else len(sizes) * sizes.max()
    # The sources sum to zero on each component, so a constant may be taken from its labels.
    value = np.sum(sources * (problem.y - problem.flattest[problem.labelled]))
    cost = np.sqrt(np.sum(costs**2 / slopes.weights))
    return NormCertificate(graph.edges, graph.lengths, flow, float(cost), float(value), float(price), power)


def _snapshot(
    step: int, problem: Problem, kind: Formulation, values: Array, proof: Certificate, epsilon: float | None
) -> Snapshot:
    loss = kind.loss(problem, values)
    steepness = kind.steepness(problem, values)
    bound = loss if epsilon is None else epsilon
    mu = 0.0
    if isinstance(proof, NormCertificate) and proof.cost > 0:  # the rate at which ρ = L² falls as ε grows
        mu = 2 * steepness * proof.price / proof.cost
        if proof.power == 2:  # the certificate is linear in √ε
            mu *= 1 / (2 * np.sqrt(bound)) if bound else np.inf
    lam = np.ones(problem.graph.size)
    if kind.gradient_bound == POINTWISE:
        lam = problem.graph.at_points(problem.graph.lengths * np.linalg.norm(proof.flow, axis=1))
    return Snapshot(step, loss, proof.least_lipschitz(bound), steepness, mu, lam)
