from dataclasses import replace

import numpy as np
import pytest
import soxr
from scipy.signal import find_peaks
from scipy.stats import pearsonr
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct
from sklearn.linear_model import LinearRegression

import glottalml as gm
from benchmarks import scoring
from glottalml.dsp.notches import cancel_formants
from glottalml.models.gaussian_process import GaussianProcess
from glottalml.models.stepwise import Stepwise
from glottalml.physics import lab_session, two_mass
from glottalml.physics.neck import neck_acceleration
from glottalml.physics.neck_fit import speaker_filter

CHECKS = {
    (1, 1, 1, 1, 1): (
        [622, 1379, 2019],
        [1.015, 1.598, 8.541, 3.730],
        [-80.6, -91.2, -115.0, 117.2],
    ),
    (1.7, 0.8, 1.4, 1.07, 0.93): (
        [612, 1327, 1989],
        [0.668, 1.431, 10.05, 3.553],
        [-63.2, -69.0, -103.5, 132.1],
    ),
}
STRONGEST_HZ_AND_ACFL = {
    "modal": [(145.5, 226), (169.5, 694), (210.0, 1574)],
    "breathy": [(131.5, 250), (159.5, 690), (198.5, 1545)],
    "strained": [(150.0, 98), (160.5, 403), (187.0, 1120)],
    "rough": [(93.0, 189), (106.5, 471), (135.0, 1169)],
}


@pytest.mark.parametrize("q", CHECKS)
def test_the_transfer_function_matches_an_independent_implementation(q):
    peaks, sizes, degrees = CHECKS[q]
    hz = np.arange(300.0, 2300)
    assert hz[find_peaks(np.abs(gm.neck_transfer(hz, q)))[0][:3]] == pytest.approx(peaks, abs=2)
    values = gm.neck_transfer(np.array([100.0, 200, 500, 1000]), q)
    assert np.abs(values) == pytest.approx(sizes, rel=0.005)
    assert np.angle(values, deg=True) == pytest.approx(degrees, abs=0.5)


@pytest.mark.parametrize("quality", STRONGEST_HZ_AND_ACFL)
def test_syllables_match_an_independent_implementation(quality):
    larynx = replace(two_mass.QUALITIES[quality], flow_noise=0, tension_noise=0)
    for cm_h2o, (hz, acfl) in zip((3, 8, 20), STRONGEST_HZ_AND_ACFL[quality], strict=True):
        air = lab_session.blow_string(
            larynx, np.full(3, 98.0665 * cm_h2o), 0.012, np.random.default_rng(0)
        )
        flow = 1e6 * air.glottal[27200:34400]
        spectrum = np.abs(np.fft.rfft((flow - flow.mean()) * np.hanning(len(flow)), 80000))
        assert 60 + spectrum[120:].argmax() / 2 == pytest.approx(hz, rel=0.02)
        assert np.ptp(flow) == pytest.approx(acfl, rel=0.05)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_fit_finds_a_known_neck_through_delay_and_polarity(sign):
    *_, truth, part = next(
        scoring.neck_vowels(
            lab_session.Speaker(), [("modal", "a", "low")], np.random.default_rng(0)
        )
    )
    sensed = sign * np.roll(neck_acceleration(truth, 8000, (2.0, 0.7, 1.3, 1.1, 0.9)), 21)
    fit = gm.fit_neck(sensed[part], truth[part])
    assert fit.sign == sign and fit.error < 0.03
    assert fit.q == pytest.approx((2.0, 0.7, 1.3, 1.1, 0.9), rel=0.15)


@pytest.mark.parametrize(("wall", "most"), [(0.4, 0.04), (0.55, 0.055)])
def test_one_filter_gives_the_true_flow(wall, most):
    vowels = list(
        scoring.neck_vowels(
            lab_session.Speaker(wall=wall), lab_session.CONDITIONS[::2], np.random.default_rng(0)
        )
    )

    def error(notches):
        neck = speaker_filter(
            [
                gm.fit_neck(x[part], cancel_formants(oral, part, notches)[0][part])
                for x, oral, _, part in vowels
            ]
        )
        return np.median(
            [
                scoring.flow_misfit(gm.neck_flow(x, 8000, neck.q)[part], truth[part])
                for x, _, truth, part in vowels
            ]
        )

    assert error(2) < most < error(1)


def test_two_notches_find_the_formants():
    string = lab_session.speak_string(
        lab_session.Speaker(0.8), "modal", "a", "low", np.random.default_rng(0)
    )
    _, centres = cancel_formants(
        soxr.resample(string.flow, 20000, 8000)[8000:11000], slice(1040, 2480)
    )
    assert centres == pytest.approx((730, 1090), rel=0.05)


def test_stepwise_regression_against_scipy_and_scikit_learn():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((80, 5))
    x[:, 4] = x[:, 1] + x[:, 2] + 0.7 * rng.standard_normal(80)  # enters first, and then leaves
    y = x[:, 0] + 2 * x[:, 1] + 2 * x[:, 2] + 0.5 * rng.standard_normal(80)
    stepwise = Stepwise(x, y)
    assert stepwise.p_value([], 3) == pytest.approx(pearsonr(x[:, 3], y).pvalue)
    assert stepwise.screen([0], [1, 2, 3, 4]) == [1, 2, 4] and sorted(
        stepwise.select([0], [1, 2, 3, 4])
    ) == [0, 1, 2]
    np.testing.assert_allclose(
        stepwise.predict([0, 2], x),
        LinearRegression().fit(x[:, [0, 2]], y).predict(x[:, [0, 2]]),
        atol=1e-6,
    )


def test_the_gaussian_process_against_scikit_learn():
    rng = np.random.default_rng(0)
    x, groups = rng.standard_normal((40, 2)), np.arange(40) // 8
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    y = np.sin(x[:, 0]) + x[:, 1]
    y -= y.mean()
    process = GaussianProcess(x, y, np.array([1.5, 0.5, 0.01]), np.ones(2))
    peer = GaussianProcessRegressor(DotProduct(1) + 0.5 * RBF(1.5), alpha=0.01, optimizer=None)
    np.testing.assert_allclose(
        process.predict(x + 0.3)[0], peer.fit(x / 2**0.5, y).predict((x + 0.3) / 2**0.5), atol=1e-8
    )
    estimate, spread = peer.fit(x[8:] / 2**0.5, y[8:]).predict(x[:8] / 2**0.5, return_std=True)
    np.testing.assert_allclose(
        np.array(process.held_out(groups))[:, :8],
        [y[:8] - estimate, np.hypot(spread, 0.1)],
        atol=1e-8,
    )
