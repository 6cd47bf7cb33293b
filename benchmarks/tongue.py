"""The tongue's solve beside FElupe's, and the paper's whole lattice. All of it is synthetic."""

import time

import numpy as np
from threadpoolctl import threadpool_limits

import glottalml as gm
from benchmarks.common import cpu_seconds
from glottalml.tasks.inverse import simulation
from glottalml.tasks.inverse.forward import forward_model

C1, C2, BULK, ACTIVE = 1.037, 0.486, 100.0, 15.0


def felupe_solver(mesh):
    """A function from the fibres' activations to the nodes' places, with the same load steps and
    tolerance as ours. The material is written out, since FElupe's automatic one is slower."""
    import felupe as fem

    region = fem.RegionHexahedron(fem.Mesh(mesh.nodes, mesh.cells, "hexahedron"))
    pulling = np.zeros((3, 3, 1, len(mesh.cells)))
    isochoric = fem.NeoHooke(mu=2)  # its energy is Ī − 3

    def slope(f):
        return C1 + 2 * C2 * (fem.math.det(f) ** (-2 / 3) * (f * f).sum(axis=(0, 1)) - 3)

    def stress(x):
        return [slope(x[0]) * isochoric.gradient(x)[0] + fem.math.dot(x[0], pulling), x[-1]]

    def elasticity(x):
        first = isochoric.gradient(x)[0]
        passive = slope(x[0]) * isochoric.hessian(x)[0] + 2 * C2 * fem.math.dya(first, first)
        return [passive + np.einsum("ik,jlpc->ijklpc", np.eye(3), pulling)]

    def solve(activation):
        field = fem.FieldContainer([fem.Field(region, dim=3)])
        body = fem.SolidBodyNearlyIncompressible(fem.Material(stress, elasticity), field, BULK)
        held, free = fem.dof.partition(field, {"base": fem.Boundary(field[0], mask=mesh.fixed)})
        fibres, steps = mesh.fibres[mesh.contractile], int(np.ceil(activation.max() / 0.2))
        tensors = np.einsum("cf,cfi,cfj->ijc", ACTIVE * activation.reshape(-1, 2), fibres, fibres)
        for step in range(1, steps + 1):
            pulling[:, :, 0, mesh.contractile] = tensors * step / steps
            fem.newtonraphson(
                items=[body],
                dof1=free,
                dof0=held,
                ext0=np.zeros(len(held)),
                check=lambda dx, *_, **__: (0.0, 0.0, np.abs(dx).max() < 1e-4),
                maxiter=25,
                verbose=False,
            )
        return mesh.nodes + field[0].values

    return solve


def speed():
    tongue = gm.Tongue()
    patterns = np.random.default_rng(1).uniform(0, 0.36, (4, 6)) @ tongue.mesh.membership.T
    felupe = felupe_solver(tongue.mesh)
    jobs = {
        "ours": lambda: [tongue.solve(each).nodes for each in patterns],
        "FElupe": lambda: [felupe(each) for each in patterns],
    }
    with threadpool_limits(1):
        ours, theirs = (seconds / len(patterns) for seconds in cpu_seconds(jobs, 2).values())
        apart = np.abs(np.subtract(*(job() for job in jobs.values()))).max()
    print(
        f"tongue: {1000 * ours:.0f} ms a solve, {theirs / ours:.0f}× FElupe, {apart:.0e} mm apart"
    )


if __name__ == "__main__":
    speed()
    start = time.perf_counter()
    solved = simulation.recorded_cases(
        forward_model("tongue", {}), 0, simulation.TRAINING, 4096, None
    )
    print(f"the lattice: {len(solved[0])} of 4096 converge, in {time.perf_counter() - start:.0f} s")
