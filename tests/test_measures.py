import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.stats import spearmanr

import glottalml as gm
from benchmarks.peers import praat_measures
from benchmarks.truth import SOURCE_RATE, pulse_flow, speak
from glottalml.measures import harmonics
from glottalml.measures.analysis import COLUMNS
from glottalml.measures.pulses import pulse_measures
from glottalml.physics.tract import VOWELS, Tract, radiate, resonate
from tests.voices import RATE, vowel

SOUND = vowel(rate=48000, wander=0.02, snr_db=30)
# What docs/measures.md promises.
TOLERANCES = {
    "f0_hz": 0.5,
    "cpps_db": 0.3,
    "hnr_db": 0.5,
    "jitter_percent": 0.03,
    "shimmer_percent": 0.2,
    "naq": 0.005,
    "qoq": 0.01,
    "h1h2_db": 0.3,
}
T = np.arange(RATE) / RATE


def assert_unchanged(row):
    expected = gm.analyze(SOUND, 48000)
    assert {key: row[key] for key in TOLERANCES} == {
        key: pytest.approx(expected[key], abs=most) for key, most in TOLERANCES.items()
    }


@given(st.floats(-60, 20), st.sampled_from([-1, 1]), st.integers(0, 30000), st.integers(0, 30000))
def test_gain_polarity_and_padding_change_nothing(gain_db, sign, before, after):
    assert_unchanged(
        gm.analyze(np.pad(SOUND * sign * 10 ** (gain_db / 20), (before, after)), 48000)
    )


@pytest.mark.parametrize("rate", [16000, 22050, 44100, 96000])
def test_the_rate_changes_little(rate):
    assert_unchanged(gm.analyze(soxr.resample(SOUND, 48000, rate), rate))


def test_quiet_pauses_and_an_offset_change_little():
    padded = np.pad(SOUND, 20000)
    assert_unchanged(
        gm.analyze(
            padded + 0.1 + 3e-5 * np.random.default_rng(0).standard_normal(len(padded)), 48000
        )
    )


def test_a_clean_vowel_has_every_measure():
    row = gm.analyze(vowel(), RATE)
    assert row["status"] == "ok" and np.isfinite([row[name] for name in COLUMNS]).all()
    assert row["speech_h1h2_db"] == pytest.approx(
        row["h1h2_db"] - 6.02, abs=0.5
    )  # radiation differentiates
    assert [row["f1_hz"], row["f2_hz"]] == pytest.approx([730, 1090], rel=0.08)


def test_a_narrow_band_leaves_only_h1h5k_empty():
    row = gm.analyze(vowel(rate=8000), 8000)
    assert [name for name in COLUMNS if np.isnan(row[name])] == ["h1h5k_db", "speech_h1h5k_db"]
    assert row["status"] == "ok" and "H1–H5k" in row["notes"]


def whisper(seconds):
    noise = np.random.default_rng(0).standard_normal(round(seconds * RATE))
    return np.diff(resonate(noise, RATE, Tract((730.0, 1090.0, 2440.0), 0, (150.0, 150.0, 200.0))))


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (np.zeros(RATE), "silent"),
        (np.zeros(0), "silent"),
        (vowel()[:80], "too short"),
        (whisper(1.5), "voicing"),
        (np.pad(whisper(0.4) * np.exp(-12 * T[:6399]), 4000), "voicing"),
    ],
    ids=["silence", "nothing", "5 ms", "whisper", "cough"],
)
def test_what_cannot_be_measured_is_missing_with_a_reason(samples, reason):
    row = gm.analyze(samples, RATE)
    assert reason in row["status"]
    assert np.isnan(
        [row[name] for name in ("f0_hz", "jitter_percent", "naq", "h1h2_db", "alpha")]
    ).all()


@pytest.mark.parametrize("snr_db", [10, 20, 30])
def test_hnr_and_noise_are_the_noise_that_was_added(snr_db):
    clean = vowel(f0=125, wander=0, snr_db=120)
    row = gm.analyze(
        clean
        + clean.std() * 10 ** (-snr_db / 20) * np.random.default_rng(0).standard_normal(len(clean)),
        RATE,
    )
    assert row["hnr_db"] == pytest.approx(snr_db, abs=1.2)
    assert row["noise_db"] == pytest.approx(-snr_db - 3, abs=2)  # half of the noise is below 4 kHz


def test_jitter_and_shimmer_are_those_of_the_pulses():
    rng = np.random.default_rng(0)
    periods, sizes = (
        np.round(400 + 3 * rng.standard_normal(150)).astype(int),
        1 + 0.03 * rng.standard_normal(150),
    )
    train = np.zeros(periods.sum() + 400)
    train[periods.cumsum()] = sizes
    ringing = lfilter([1], [1, -2 * 0.975 * np.cos(0.1), 0.975**2], train)
    row = gm.analyze(ringing, 48000)
    assert row["jitter_percent"] == pytest.approx(
        100 * np.abs(np.diff(periods)).mean() / periods.mean(), rel=0.1
    )
    assert row["shimmer_percent"] == pytest.approx(100 * np.abs(np.diff(sizes)).mean(), rel=0.15)


def test_pulse_shapes_in_closed_form():
    phase = T * 100 % 1
    triangle = np.interp(phase, [0, 0.3, 0.75, 0.9, 1], [0, 0, 1, 0, 0])
    found = {
        name: np.median(values)
        for name, values in pulse_measures(triangle, RATE, [np.arange(0.009, 1, 0.01)]).items()
    }
    expected = {
        "naq": 0.15,
        "qoq": 0.3,
        "oq": 0.54,
        "cq": 0.46,
        "sq": 3.0,
        "acfl": 1,
        "mfdr": 100 / 0.15,
        "mfar": 100 / 0.45,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.05)


def test_harmonic_levels_in_closed_form():
    tone = sum(
        size * np.cos(2 * np.pi * k * 137 * T + k) for k, size in {1: 1, 2: 0.5, 4: 0.1}.items()
    )
    at, f0 = np.array([0.5]), np.array([137.0])
    levels = harmonics.harmonic_levels(tone, RATE, at, f0)
    assert [harmonics.drop_to(levels, 2)[0], harmonics.drop_to(levels, 4)[0]] == pytest.approx(
        [6.02, 20], abs=0.01
    )
    assert harmonics.richness(levels, f0)[0] == pytest.approx(20 * np.log10(0.6), abs=0.05)
    halved = tone + 0.16 * np.cos(2 * np.pi * 1.5 * 137 * T)
    assert harmonics.subharmonic_ratio(halved, RATE, at, f0)[0] == pytest.approx(0.1, abs=0.002)


def test_clipping_is_counted():
    sound = vowel()
    assert gm.analyze(sound, RATE)["clipped_percent"] == 0
    assert gm.analyze(sound.clip(-0.3, 0.3), RATE)["clipped_percent"] == pytest.approx(
        100 * (np.abs(sound) >= 0.3).mean()
    )


def test_calibrated_measures_are_those_of_the_true_flow():
    flow = pulse_flow(120, 1.1, np.random.default_rng(0))[0] + 5e-5
    oral = resonate(
        flow, SOURCE_RATE, Tract((*VOWELS["a"].formants_hz, 3500.0), 0, (70.0, 90.0, 130.0, 200.0))
    )
    sound = radiate(oral, SOURCE_RATE, 0.3)
    microphone = gm.analyze(sound / 20, SOURCE_RATE, calibration=gm.Calibration(20, 0.3))
    mask = gm.analyze(
        oral * 1e6 / 2000, SOURCE_RATE, calibration=gm.Calibration(ml_per_s_per_unit=2000)
    )
    slope = np.diff(flow) * SOURCE_RATE * 1000
    for row in (microphone, mask):
        assert [row["acfl_ml_s"], row["mfdr_l_s2"], row["mfar_l_s2"]] == pytest.approx(
            [400, -slope.min(), slope.max()], rel=0.12
        )
    assert microphone["spl_db"] == pytest.approx(20 * np.log10(sound.std() / 20e-6), abs=0.2)
    assert mask["mean_flow_ml_s"] == pytest.approx(flow.mean() * 1e6, rel=0.02)
    with pytest.raises(gm.InputError, match="distance"):
        gm.Calibration(pascal_per_unit=20)


def test_running_speech_is_measured_in_its_voiced_stretches():
    rng = np.random.default_rng(0)
    first, second = (
        speak(pulse_flow(f0, 1.1, rng, 0.3)[0], name, rng)[0]
        for f0, name in ((110, "a"), (170, "i"))
    )
    result = gm.analyze_in_detail(
        np.concatenate([first, 0.02 * rng.standard_normal(3200), second]), RATE
    )
    np.testing.assert_allclose(result.voiced, [[0, 0.3], [0.5, 0.8]], atol=0.03)
    assert not ((result.closures > 0.33) & (result.closures < 0.47)).any()
    assert result.row["jitter_percent"] < 0.5


def test_agreement_with_praat(data):
    sounds = [gm.load_audio(file) for file in sorted(data.glob("svd/*.wav"))[::12]]
    ours, theirs = (
        [measure(*sound) for sound in sounds] for measure in (gm.analyze, praat_measures)
    )
    for name, least in {
        "f0_hz": 0.9,
        "cpps_db": 0.95,
        "hnr_db": 0.95,
        "jitter_percent": 0.9,
        "shimmer_percent": 0.9,
    }.items():
        assert (
            spearmanr(
                [row[name] for row in ours], [row[name] for row in theirs], nan_policy="omit"
            )[0]
            > least
        )
