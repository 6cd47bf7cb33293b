import numpy as np
import pytest

import glottalml as gm
from benchmarks import peers, scoring
from glottalml.physics import oscillator_kernel as ok
from glottalml.physics import two_mass
from glottalml.physics.lanes import LANES
from tests.voices import RATE, vowel

STEPS, STEP = 200, 0.1


def kernel_pass(mu, beta, kappa, delta):
    """z_r + z_l and its Jacobian, from rest with a push."""
    parameters = np.zeros((ok.PARAMETERS, LANES), np.float32)
    for row, value in {
        ok.MU: mu,
        ok.BETA: beta,
        ok.KAPPA: kappa,
        ok.DELTA: delta,
        ok.STEP: STEP,
        ok.Y_R: 0.1,
        ok.Y_L: 0.1,
    }.items():
        parameters[row] = value
    targets, path, jacobian = (
        np.zeros((rows * STEPS, LANES), np.float32) for rows in (1, 2, ok.COLUMNS)
    )
    ok.run_pass(
        parameters, targets, np.full((1, LANES), STEPS, np.float32), -np.inf, jacobian, path
    )
    return path[::2, 0], jacobian[:, 0].reshape(STEPS, -1)


def published(mu, beta, kappa, delta):
    scale = np.sqrt(kappa / beta)
    return (
        peers.fold_motion(
            (mu + beta) / 2, beta, delta, [0, 0.1 * scale] * 2, STEP * np.arange(STEPS), 1e-10
        )
        / scale
    )


def test_the_kernel_integrates_the_published_equations_and_their_derivatives():
    point = np.array([0.96, 0.32, 0.32, 0.16])  # α = 0.64
    motion, jacobian = kernel_pass(*point)
    np.testing.assert_allclose(motion, published(*point), atol=5e-3)
    for k, nudge in enumerate(1e-5 * np.eye(4)):
        slope = (published(*point + nudge) - published(*point - nudge)) / 2e-5
        np.testing.assert_allclose(jacobian[:, k], slope, atol=0.01 * np.abs(slope).max())


@pytest.mark.parametrize(("settled", "most"), [(False, 0.02), (True, 0.08)])
def test_known_parameters_are_recovered(settled, most):
    frames, truth = scoring.oscillator_frames(np.random.default_rng(5), 24, settled)
    fit = gm.fit_oscillator(frames, 8000)
    assert (
        np.median(np.abs(np.column_stack([fit.alpha, fit.beta, fit.delta]) - truth), axis=0).max()
        < most
    )


def test_the_fit_is_no_worse_than_scipys():
    frames = np.array([gm.dual_flow(vowel(f0=f0), RATE).filtered[9] for f0 in (100, 130)], float)
    assert (
        gm.fit_oscillator(frames, 8000).residual.mean()
        <= np.mean([peers.scipy_fit(x, 8000) for x in frames]) + 0.005
    )


def test_a_frames_fit_ignores_its_neighbours_and_its_units():
    frames = gm.dual_flow(vowel(wander=0.05), RATE).filtered
    together = gm.fit_oscillator(frames, 8000)
    np.testing.assert_array_equal(gm.fit_oscillator(frames[5], 8000).flow[0], together.flow[5])
    np.testing.assert_allclose(
        gm.fit_oscillator(3 * frames.astype(float) + 1, 8000).flow, 3 * together.flow + 1, atol=0.05
    )


def test_a_flat_frame_has_no_fit():
    assert np.isnan(gm.fit_oscillator(np.ones(400), 8000).alpha).all()


def test_dual_flow_keeps_to_the_phonation():
    sound = np.pad(vowel(f0=150), RATE) + 1e-4 * np.random.default_rng(0).standard_normal(
        round(2.8 * RATE)
    )
    pair, linear = gm.dual_flow(sound, RATE), gm.dual_flow(sound, RATE, model="linear")
    assert pair.filtered.shape == pair.modelled.shape == (len(pair.times), 400)
    assert 1.0 < pair.times[0] < 1.06 and 1.74 < pair.times[-1] < 1.8
    np.testing.assert_allclose(np.diff(pair.times), 0.025)
    assert np.median(pair.f0) == pytest.approx(150, rel=0.01)
    assert np.median(pair.residual) < 0.8 * np.median(linear.residual)
    assert gm.dual_flow(np.zeros(RATE), RATE).filtered.shape == (0, 400)


def test_the_model_follows_real_flows(data):
    pairs = [gm.dual_flow(*gm.load_audio(file)) for file in sorted(data.glob("svd/*.wav"))[::10]]
    assert np.median(np.concatenate([scoring.correlations(pair) for pair in pairs])) > 0.95


def test_the_two_mass_model_needs_pressure_and_follows_tension():
    def flow(pressure, tension):
        larynx = two_mass.Larynx(tension=tension, flow_noise=0, tension_noise=0)
        return two_mass.phonate(
            larynx, np.full(40000, pressure), 0.012, np.random.default_rng(0)
        ).glottal[20000:]

    still = flow(20.0, 1.0)
    assert np.ptp(still) < 0.01 * still.mean()
    low, high = (
        gm.analyze(np.diff(flow(900.0, tension)), 40000)["f0_hz"] for tension in (1.0, 1.3)
    )
    assert 150 < low < 175 and high / low == pytest.approx(1.3, rel=0.07)
