"""The finite-element tongue against a closed form, FElupe, and an independent implementation."""

import numpy as np
import pytest
from scipy.optimize import fsolve

import glottalml as gm
from benchmarks.tongue import felupe_solver
from glottalml.evaluation.errors import relative_error
from glottalml.physics import flaps
from glottalml.physics import tongue as solver
from glottalml.physics.tongue_fit import calibration_scale, find_flap, fit_muscles
from glottalml.physics.tongue_mesh import CORNERS, TongueMesh, grid_cells, labelled_mesh
from glottalml.tasks.inverse.forward import forward_model

TONGUE = gm.Tongue()
MESH = TONGUE.mesh
SEED = MESH.membership @ flaps.SEED
FLAPPED = SEED * flaps.check_flap(MESH).repeat(2)


def test_the_mesh():
    assert (len(MESH.nodes), MESH.fixed.sum(), TONGUE.band_shape) == (478, 56, (1266, 150))
    assert TONGUE.volumes.sum() == pytest.approx(61410.52, abs=0.01)
    assert MESH.membership.sum(axis=0).tolist() == [62, 40, 200, 128, 70, 24]
    cell = {tuple(place): number for number, place in enumerate(grid_cells())}
    expected = [[0.9795, 0.0986, -0.1756], [-0.0494, 0.9630, 0.2650]]
    expected += [[-0.6560, 0, 0.7547], [0.0334, 0.9990, 0.0290]]
    found = MESH.fibres[[cell[0, 0, 3], cell[3, 2, 4]]].reshape(4, 3)
    assert found == pytest.approx(np.array(expected), abs=5e-4)


@pytest.mark.parametrize(("level", "along"), [(0.12, 0.822904), (0.36, 0.695649), (1, 0.576845)])
def test_a_free_cube_takes_the_closed_forms_stretches(level, along):
    def balance(stretches):
        long, wide = stretches
        volume, squares = long * wide**2, long**2 + 2 * wide**2
        slope = 1.037 + 2 * 0.486 * (volume ** (-2 / 3) * squares - 3)
        passive = 2 * slope * volume ** (-2 / 3) * (wide**2 - long**2), 300 * volume * (1 - volume)
        return np.array(passive) - 15 * level * long**2

    long, wide = fsolve(balance, [0.7, 1.2])
    cube = TongueMesh(
        5.0 * CORNERS,
        np.arange(8)[None],
        np.eye(3)[None, :2],
        np.array([[0, -1]]),
        CORNERS == 0,
        (1,),
    )
    state = gm.Tongue(cube).solve([level])
    assert long == pytest.approx(along, abs=1e-6)
    assert state.nodes[6] / 5 == pytest.approx([long, wide, wide], abs=1e-5)
    assert state.strains == pytest.approx((np.array([long, wide]) ** 2 - 1) / 2, abs=1e-5)


@pytest.mark.parametrize(
    ("activation", "tip", "strains"),
    [
        ([0.36, 0, 0, 0, 0, 0], (-10.024, 0, 17.947), (2.5571, -0.2476, 0.2515)),
        ([0, 0.36, 0, 0, 0, 0], (-5.454, 0, -6.050), (1.6150, -0.2468, 0.1902)),
        ([0, 0, 0.36, 0, 0, 0], (7.020, 0, 9.217), (4.4957, -0.2715, 0.3100)),
        ([0, 0, 0, 0.36, 0, 0], (2.219, 0, -15.591), (3.5729, -0.2643, 0.2637)),
        ([0, 0, 0, 0, 0.36, 0], (2.054, 0, -12.071), (2.3358, -0.2279, 0.2570)),
        ([0, 0, 0, 0, 0, 0.36], (-0.724, 0, -3.793), (1.3857, -0.2328, 0.1972)),
        ([0.36] * 6, (6.989, 0, -0.344), (2.1845, -0.2079, 0.1818)),
        (SEED, (10.953, 0, -6.163), (4.4206, -0.2425, 0.3416)),
        (FLAPPED, (9.765, 2.859, -6.279), (4.2748, -0.2426, 0.3490)),
    ],
)
def test_check_cases(activation, tip, strains):
    state, node = TONGUE.solve(activation), np.abs(MESH.nodes - [66, 0, 23.17]).sum(1).argmin()
    assert (state.nodes - MESH.nodes)[node] == pytest.approx(tip, abs=0.005)
    found = np.linalg.norm(state.strains), state.strains.min(), state.strains.max()
    assert found == pytest.approx(strains, abs=5e-4)
    assert MESH.along_fibres(TONGUE.tensors(state)) == pytest.approx(state.strains)


def test_felupe_agrees():
    assert np.abs(felupe_solver(MESH)(FLAPPED) - TONGUE.solve(FLAPPED).nodes).max() < 1e-4


def test_sensitivities_match_differences():
    state = TONGUE.solve(SEED)
    each = TONGUE.sensitivity(state, np.eye(524))
    norms = np.linalg.norm(each @ MESH.membership, axis=0)
    assert norms == pytest.approx([13.483, 6.997, 7.404, 7.064, 9.431, 5.793], rel=1e-3)
    turns = 1e-4 * np.random.default_rng(0).standard_normal((304, 1, 3))
    fibres = MESH.fibres + np.cross(turns, MESH.fibres)
    turned = gm.Tongue(TongueMesh(MESH.nodes, MESH.cells, fibres, MESH.muscles, MESH.fixed))
    expected = sum(TONGUE.turning_sensitivity(state)) @ turns[:262].ravel()
    assert relative_error(turned.solve(SEED).strains - state.strains, expected) < 1


def test_shuffled_nodes_change_nothing():
    order = np.random.default_rng(0).permutation(478)
    cells = order.argsort()[MESH.cells]
    shuffled = gm.Tongue(
        labelled_mesh(MESH.nodes[order], cells, MESH.fibres, MESH.labels, MESH.fixed[order])
    )
    assert shuffled.solve(SEED).strains == pytest.approx(TONGUE.solve(SEED).strains, abs=1e-8)
    assert shuffled.band_shape[1] < 300


def test_a_solve_that_does_not_converge_is_never_data(monkeypatch):
    monkeypatch.setattr(solver, "_MOST_ITERATIONS", 1)
    with pytest.raises(gm.NotConverged):
        TONGUE.solve(SEED)
    patterns = np.array([flaps.SEED, np.zeros(6)])
    kept, strains = forward_model("tongue", {}).deform(patterns, np.random.default_rng(0))
    assert kept.tolist() == [[0] * 6] and np.abs(strains).max() < 1e-9


@pytest.mark.parametrize(
    ("options", "most"),
    [
        ({"noise": 0}, 0.01),
        ({}, 5),
        ({"smooth_noise": True}, 6),
        ({"turn_deg": 15}, 10),
        ({"turn_deg": 15, "measured_along": "mesh"}, 10),
    ],
)
def test_the_fit_allows_for_what_the_model_gets_wrong(options, most):
    model, rng = forward_model("tongue", options), np.random.default_rng(7)
    truth, strains = model.simulate(rng, 4)
    start = np.full(6, 0.18)
    fits = [
        fit_muscles(TONGUE, each, MESH.membership, start)
        for each in model.record(strains, rng, False)
    ]
    assert relative_error(truth, np.array([fit.levels for fit in fits])).mean() < most
    assert np.mean([fit.scatter_deg for fit in fits]) == pytest.approx(model.turn_deg, abs=4)


def test_the_calibration_scale_undoes_an_overestimate():
    fit = fit_muscles(TONGUE, TONGUE.solve(1.3 * SEED).strains, MESH.membership, flaps.SEED)
    assert calibration_scale(fit, TONGUE.solve(SEED).strains) == pytest.approx(1 / 1.3, abs=0.002)


def test_the_check_flap_is_found():
    strains, off = TONGUE.solve(FLAPPED).strains, flaps.check_flap(MESH) == 0
    losses = find_flap(TONGUE, strains, MESH.membership, flaps.SEED, 0.0)
    assert off.sum() == 14 and losses[off].min() > 0.99 and losses[~off].max() < 0.01
    noisy = strains + 0.01 * np.random.default_rng(0).standard_normal(524)
    assert ((find_flap(TONGUE, noisy, MESH.membership, 0.8 * flaps.SEED, None) > 0.5) == off).all()


def test_the_wavelet_schedule_perturbs_only_the_middle_level():
    """Noise on seven orthonormal details of a 4 × 4 × 4 block has a variance of 7/64."""
    gains = np.array(
        [flaps.wavelet_gains(MESH, False, np.random.default_rng(k)) for k in range(400)]
    )
    assert 2 * ((1 - gains) ** 2).mean() == pytest.approx(7 / 64, rel=0.04)
    pairs = (grid_cells()[:262] + np.array([0, 1, 0])) // 2
    same = (pairs == pairs[100]).all(axis=1)
    assert same.sum() > 1 and not np.ptp(gains[:, same], axis=1).any()
