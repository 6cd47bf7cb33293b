import numpy as np
import pytest
from scipy import stats

import glottalml as gm
from benchmarks.six_mass import draws, scalar_folds, slopes
from glottalml.physics.rest_positions import RestPositions
from glottalml.physics.six_mass import oscillates

UNEVEN = (
    np.array([1.2, 1, 0.9, 0.8, 1.1, 1.3, 1.1, 0.9, 1.3, 1.4, 1.2, 0.8, 1.5, 2]),
    np.array([0.7, 0.4, 0.2, 0.5, 0.55, 0.3]),
)


def crossing_frequency(edge):
    centred = edge - edge.mean()
    at = np.flatnonzero((centred[:-1] < 0) & (centred[1:] >= 0))
    crossings = at + centred[at] / (centred[at] - centred[at + 1])
    return 4000 * (len(at) - 1) / np.ptp(crossings)


@pytest.mark.parametrize(
    ("pressure", "hz", "maxima", "minima"),
    [
        (800, 136.19, [0.9947, 0.9160, 0.7066], [0.2991, 0.2049, 0.0072]),
        (1600, 152.40, [1.4408, 1.3453, 0.8909], [-0.0616, -0.1319, -0.1614]),
        (3200, 170.21, [1.8614, 1.7056, 1.1512], [-0.5063, -0.5258, -0.4237]),
        (160, None, [0.5881, 0.4987, 0.2981], [0.5873, 0.4977, 0.2971]),
    ],
)
def test_even_folds_match_an_independent_implementation(pressure, hz, maxima, minima):
    edges = gm.simulate_folds([1] * 12 + [pressure / 800, 1])
    np.testing.assert_allclose(
        [edges.max(axis=1), edges.min(axis=1)], [maxima * 2, minima * 2], atol=1e-3
    )
    assert (crossing_frequency(edges[1]) if oscillates(edges) else None) == pytest.approx(
        hz, abs=0.05
    )


def test_uneven_folds_match_an_independent_implementation():
    edges = gm.simulate_folds(*UNEVEN, settled=False)
    np.testing.assert_allclose(
        edges[:, 19], [0.542543, 0.027911, -0.007714, 0.144887, 0.309380, 0.072601], atol=1e-4
    )
    np.testing.assert_allclose(
        edges[:, 99], [0.548174, -0.001140, 0.016156, 0.072668, 0.354520, 0.077679], atol=1e-4
    )
    np.testing.assert_allclose(
        edges[:, 300:].max(axis=1), [1.2204, 0.9763, 0.7495, 1.0281, 1.1036, 0.9475], atol=1e-3
    )
    assert crossing_frequency(edges[1, 300:]) == pytest.approx(154.12, abs=0.05)
    np.testing.assert_allclose(edges, scalar_folds(*UNEVEN), atol=1e-3)


def test_the_scalar_loop_starts_with_the_known_accelerations():
    q, rest = UNEVEN
    state, out = np.concatenate([np.full(6, 0.1), rest / 10, np.zeros(12)]), np.empty((2, 2, 2, 3))
    slopes(state.reshape(out.shape), q, rest / 10, out)
    lower = [-0.002319, -0.039159, -0.108407, -0.036001, -0.027039, -0.071504]
    upper = [0.031371, 0.105732, 0.166382, 0.058804, 0.065907, 0.185565]
    np.testing.assert_allclose(out[1].ravel(), lower + upper, atol=2e-6)


def test_the_oscillating_share_and_independent_lanes():
    q, rest = draws(2003, 0)
    edges = gm.simulate_folds(q, rest)
    assert 0.68 < oscillates(edges).mean() < 0.74 and np.isfinite(edges).all()
    np.testing.assert_array_equal(gm.simulate_folds(q[13], rest[13]), edges[13])


def test_rest_positions_have_their_moments_and_can_be_fitted():
    drawn = RestPositions().draw(np.random.default_rng(0), 20000)
    np.testing.assert_allclose(
        [drawn.mean(axis=0), drawn.std(axis=0)],
        [[0.6, 0.5, 0.3] * 2, [0.25, 0.17, 0.1] * 2],
        atol=0.006,
    )
    assert stats.skew(drawn[:, 0]) == pytest.approx(0.71, abs=0.08)
    assert np.corrcoef(drawn.T)[0, 3] == pytest.approx(0.4, abs=0.03)
    again = RestPositions.fit(2 * drawn).draw(np.random.default_rng(1), 20000)
    np.testing.assert_allclose(
        np.percentile(again, [5, 50, 95], axis=0),
        2 * np.percentile(drawn, [5, 50, 95], axis=0),
        atol=0.05,
    )
