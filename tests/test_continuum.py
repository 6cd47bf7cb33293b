"""The continuum folds against a closed form and an independent implementation's figures."""

import numpy as np
import pytest

import glottalml as gm
from glottalml.measures.source_features import FEATURES, steady_pitch
from glottalml.physics import fold_modes as elastic
from glottalml.physics.continuum import RATE_HZ, Conditions, oscillate, turbulence
from glottalml.physics.larynges import TO_SI
from glottalml.tasks.inverse.forward import forward_model
from glottalml.tasks.inverse.forward.continuum import bare_features, phonates

A = 800, 1.6, 12, 3, 1.25, 6, 2, 10, 15


def settled(*controls, **changes):
    voice = gm.simulate_voice(*controls, seconds=0.4, vowel=None, **changes)
    return voice.flow_ml_s[None, -4000:]


def features(*controls, **changes):
    flow = settled(*controls, **changes) / 1e6
    return dict(zip(FEATURES, bare_features(flow, flow)[0], strict=True))


def test_each_displacement_alone_has_the_closed_forms_frequency():
    fold = elastic.Fold(0.012, 0.003, 0.00125, 0.006, 2e3, 1e4, 1e4, slope=0)
    even, odd = elastic._assemble(fold, elastic.USUAL_BASIS)[0]
    a, c = (np.pi / 2 / 0.00725) ** 2, (np.pi / 0.012) ** 2
    bulk, along, across = 2e5, 4e4, 1 / (4 / 2e3 - 1 / 4e4)
    expected = [
        (bulk + across + along / 9) * a + 1e4 * c,
        1e4 * a + (bulk + 4 * along / 9) * c,
        across * a + 1e4 * c,
    ]
    blocks = [matrix.reshape(3, 144, 3, 144)[k, :, k] for k, matrix in enumerate((even, odd, even))]
    assert [np.linalg.eigvalsh(block)[0] for block in blocks] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("controls", "lowest_hz", "expected"),
    [
        (A, (121.49, 141.56, 151.43), (183.5, 73.9, 274, 0.575, 67.3)),
        (
            (1000, 4, 16, 3.5, 1.5, 7, 1.5, 5, 10),
            (71.13, 86.65, 93.6),
            (116.7, 347.7, 1083, 0.513, 74.5),
        ),
        (
            (1200, 2, 9, 2, 1, 5, 3, 10, 20),
            (175.17, 213.66, 228.43),
            (276.5, 65.8, 231, 0.555, 69.3),
        ),
    ],
)
def test_check_cases(controls, lowest_hz, expected):
    modes = elastic.fold_modes(elastic.Fold(*(controls * TO_SI)[2:]))
    squares = np.sort(np.concatenate([each.squared_frequencies for each in modes]))
    assert len(squares) == 100 and np.sqrt(squares[:3]) / (2 * np.pi) == pytest.approx(
        lowest_hz, rel=1e-4
    )
    found = features(*controls)
    sizes = [found[name] for name in ("f0_hz", "mean_flow_ml_s", "ac_flow_ml_s")]
    assert sizes == pytest.approx(expected[:3], rel=0.005)
    assert found["cq"] == pytest.approx(expected[3], abs=0.005)
    assert found["spl_db"] == pytest.approx(expected[4], abs=0.1)


def test_too_little_pressure_gives_a_steady_flow():
    flow = settled(100, *A[1:])
    assert flow.mean() == pytest.approx(19.2, rel=0.01) and np.ptp(flow) < 0.1
    assert not phonates(flow)[0]


@pytest.mark.parametrize(
    ("control", "values", "feature", "expected"),
    [
        ("cover_shear_kpa", (1, 10, 40), "f0_hz", (169, 202, 221)),
        ("body_shear_kpa", (1, 40), "f0_hz", (166, 208)),
        ("transverse_modulus_kpa", (1, 4), "f0_hz", (211, 217)),
        ("length_mm", (6, 9, 17), "f0_hz", (303, 232, 163)),
        ("thickness_mm", (1, 2, 3, 4.5), "cq", (0.17, 0.47, 0.57, 0.70)),
        ("angle_deg", (0, 1.6, 4, 8), "mean_flow_ml_s", (81, 124, 176, 306)),
        ("pressure_pa", (200, 400, 1600, 2400), "spl_db", (50.1, 58.4, 75.9, 81.0)),
    ],
)
def test_trends(control, values, feature, expected):
    found = [features(**{"pressure_pa": 1200, control: value})[feature] for value in values]
    assert found == pytest.approx(expected, rel=0.01, abs=0.01)


@pytest.mark.parametrize("inertance", [0, 800])
def test_the_time_step_has_converged(inertance):
    fold, found = elastic.Fold(*(A * TO_SI)[2:]), []
    conditions = Conditions(800, np.radians(1.6), inertance=inertance)
    for rate in (RATE_HZ, 2 * RATE_HZ, 4 * RATE_HZ):
        flow = 1e6 * oscillate(fold, elastic.fold_modes(fold), conditions, rate=rate)[0]
        flow = flow[:, -rate // 5 :]
        found.append([steady_pitch(flow, rate)[0], flow.mean(), np.ptp(flow)])
    coarse, fine = np.abs(np.array(found[:2]) / found[2] - 1).max(axis=1)
    assert fine < coarse < 0.02


def test_inertia_skews_the_pulse_as_in_people_and_a_leak_follows_bernoulli():
    plain, heavy = features(*A), features(*A, inertance=1200)
    assert heavy["mfdr_l_s2"] / heavy["mfar_l_s2"] > max(
        1, 1.3 * plain["mfdr_l_s2"] / plain["mfar_l_s2"]
    )
    voice = gm.simulate_voice(*A, seconds=0.4, leak=5e-6)
    assert (voice.flow_ml_s[-4000:] - settled(*A)[0]) == pytest.approx(
        5 * np.sqrt(1600 / 1.2), abs=1
    )
    jet = voice.flow_ml_s[-4000:] / np.sqrt(1600 / 1.2) / voice.area_mm2[-4000:]
    assert voice.area_mm2.min() >= 5 and 0.999 < jet.min() < jet.max() < 1.2


def test_turbulence_follows_the_reynolds_number_in_its_band():
    flows = np.repeat([[1e-4], [5e-4]], 40_000, axis=1)
    quiet, noise = turbulence(flows, 0.012, np.random.default_rng(0))
    assert not quiet.any()
    assert noise.std() == pytest.approx(1e-12 * ((1.2 * 5e-4 / 1.8e-5 / 0.012) ** 2 - 1200**2))
    power = np.abs(np.fft.rfft(noise)) ** 2
    assert 0.7 < power[600:6000].sum() / power.sum() < 0.85


def test_the_features_of_known_harmonics():
    phase, sizes = 2 * np.pi * 125 * np.arange(4000) / RATE_HZ, 1 / np.arange(1, 50) ** 2
    flow = 2e-4 + 1e-4 * sum(size * np.cos(k * phase) for k, size in enumerate(sizes, 1))
    found = dict(zip(FEATURES, bare_features(flow[None], flow[None])[0], strict=True))
    drops = [found[f"h1h{name}_db"] for name in ("2", "4", "2k", "5k")]
    assert drops == pytest.approx(20 * np.log10([2, 4, 16, 40]), abs=1)
    assert (found["f0_hz"], found["mean_flow_ml_s"]) == pytest.approx((125, 200), rel=1e-3)
    assert found["hnr_db"] > 35 and found["shr_db"] < -50


def test_the_share_that_phonates():
    assert (
        0.62
        < len(forward_model("continuum", {}).simulate(np.random.default_rng(0), 800)[0]) / 800
        < 0.84
    )
