import numpy as np
import pytest
import soundfile
from scipy.linalg import solve_toeplitz
from scipy.signal import butter, sosfiltfilt

import glottalml as gm
from benchmarks import scoring
from benchmarks.truth import pulse_flow, speak, vowel_grid
from glottalml.dsp.filters import highpass
from glottalml.dsp.frames import hann
from glottalml.dsp.poles import find_poles, from_poles
from glottalml.dsp.prediction import fit_polynomials
from glottalml.dsp.voice import Voice
from tests.voices import RATE, command, vowel


@pytest.fixture(scope="module")
def grid():
    return list(vowel_grid(7))


def test_linear_prediction_solves_the_normal_equations():
    frame = vowel()[:400]
    windowed = frame.astype(float) * hann(400)
    lags = np.correlate(windowed, windowed, "full")[399:410]
    found = fit_polynomials(frame[None], hann(400), 10, 0.0)
    np.testing.assert_allclose(found[0, 1:], -solve_toeplitz(lags[:-1], lags[1:]), atol=1e-3)
    np.testing.assert_allclose(from_poles(find_poles(found)), found / found.sum(), atol=1e-6)


def test_highpass_matches_scipy():
    noise = np.random.default_rng(0).standard_normal(8000)
    expected = sosfiltfilt(butter(4, 45, "high", fs=8000, output="sos"), noise)
    np.testing.assert_allclose(highpass(noise, 8000)[1500:-1500], expected[1500:-1500], atol=1e-4)


@pytest.mark.parametrize("method", ["iaif", "qcp"])
@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_the_flow_is_upright_and_on_time(method, rate):
    rng = np.random.default_rng(0)
    speech, truth = speak(pulse_flow(120, 1.1, rng)[0], "a", rng, rate)
    for sign in (1, -1):
        flow = gm.inverse_filter(sign * speech, rate, method)
        assert flow.shape == speech.shape
        assert np.corrcoef(flow, truth)[0, 1] > 0.95


def test_flow_measures_against_a_known_truth(grid):
    qcp, iaif = (
        np.median(
            [scoring.flow_errors(each.speech, each.flow, each.rate, method) for each in grid],
            axis=0,
        )
        for method in ("qcp", "iaif")
    )
    assert qcp[0] < 7 and qcp[2] < 0.5 and qcp[3] < iaif[3]


def test_a_breathy_voice_keeps_its_first_harmonic(grid):
    breathy = [
        each
        for each in grid
        if (each.source, each.quality, each.vowel) == ("pulses", "breathy", "a")
    ]
    assert (
        np.median(
            [scoring.flow_errors(each.speech, each.flow, each.rate, "qcp")[2] for each in breathy]
        )
        < 1
    )


def test_polarity_of_synthetic_voices(grid):
    assert np.mean([Voice(-each.speech, each.rate).sign == -1 for each in grid]) > 0.97


@pytest.mark.parametrize("f0", [85, 200, 380])
def test_closures_fall_on_the_true_instants(f0):
    rng = np.random.default_rng(1)
    flow, truth = pulse_flow(f0, 1.0, rng)
    found = gm.find_closures(np.pad(speak(flow, "a", rng)[0], RATE), RATE)
    single, lags = scoring.identified(found, truth + 1)
    # The lag includes the synthetic tract's own delay.
    assert single.mean() > 0.97 and 0 < np.median(lags) < 5e-4 and lags.std() < 1e-4


@pytest.mark.parametrize(
    "samples",
    [np.zeros(0), np.zeros(8000), np.ones(40), np.random.default_rng(0).standard_normal(16000)],
)
def test_no_voice_has_no_closures(samples):
    assert len(gm.find_closures(samples, RATE)) == 0
    assert gm.inverse_filter(samples, RATE, "qcp").shape == samples.shape


def test_closures_against_the_egg(data):
    hits = {"speech": [], "egg": []}
    for file in data.glob("svd_egg/*_n-egg.wav"):
        egg, rate = gm.load_audio(file, RATE)
        sounds = {"egg": egg, "speech": gm.load_audio(str(file).replace("-egg.", "."), RATE)[0]}
        for source, sound in sounds.items():
            found = gm.find_closures(sound, rate, source)
            hits[source].extend(scoring.identified(found, scoring.egg_closures(egg, rate))[0])
    assert min(np.mean(single) for single in hits.values()) > 0.98


def test_the_flow_command(tmp_path):
    soundfile.write(tmp_path / "a.wav", vowel(), RATE, "FLOAT")
    soundfile.write(tmp_path / "silent.wav", np.zeros(RATE), RATE)
    assert (
        command(
            "flow", tmp_path / "a.wav", "--out", tmp_path / "flow.wav", "--method", "qcp"
        ).exit_code
        == 0
    )
    flow, rate = soundfile.read(tmp_path / "flow.wav")
    assert (
        rate == RATE and np.corrcoef(flow, gm.inverse_filter(vowel(), RATE, "qcp"))[0, 1] > 0.9999
    )
    assert (
        "is also an input"
        in command("flow", tmp_path / "a.wav", "--out", tmp_path / "a.wav").stderr
    )
    assert (
        "silent.wav: silent"
        in command("flow", tmp_path / "silent.wav", "--out", tmp_path / "b.wav").stderr
    )
