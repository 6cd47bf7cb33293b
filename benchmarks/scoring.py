"""How estimates are held against a truth, for the benchmarks and the tests."""

import numpy as np
import soxr
from scipy.signal import butter, find_peaks, sosfiltfilt

import glottalml as gm
from benchmarks.peers import fold_motion
from glottalml.dsp.frames import standardise
from glottalml.physics import lab_session
from glottalml.physics.neck_fit import BAND_HZ, band_spectrum


def egg_closures(egg, rate):
    """Peaks of the EGG's slope, by SciPy alone, so that no code is shared with the estimate."""
    slope = np.gradient(sosfiltfilt(butter(3, (60, 3000), "band", fs=rate, output="sos"), egg))
    slope *= np.sign(np.mean(slope**3))
    peaks, _ = find_peaks(slope, height=0.35 * np.percentile(slope, 99.8), distance=rate / 650)
    return peaks / rate


def identified(found, truth):
    """For each regular true cycle, whether it holds exactly one closure, and their lags."""
    before, after = np.diff(truth)[:-1], np.diff(truth)[1:]
    regular = (np.maximum(before, after) < 0.02) & (np.abs(np.log(before / after)) < 0.3)
    centres = truth[1:-1][regular]
    lag = (
        np.median(found[np.abs(found[:, None] - centres).argmin(axis=0)] - centres)
        if len(found)
        else 0
    )
    first = np.searchsorted(found, centres + lag - before[regular] / 2)
    single = np.searchsorted(found, centres + lag + after[regular] / 2) - first == 1
    return single, found[first[single]] - centres[single]


def harmonic_levels(flow, rate, f0):
    """Levels in dB of the harmonics up to 3 kHz, from the power near each in one long window."""
    power = np.abs(np.fft.rfft((flow - flow.mean()) * np.hanning(len(flow)))) ** 2
    number = np.round(np.fft.rfftfreq(len(flow), 1 / rate) / f0).astype(int)
    return 10 * np.log10(np.bincount(number, power)[1 : int(3000 / f0) + 1])


def true_naq(flow, rate, f0):
    """The median over windows of one period: height over steepest fall, per period."""
    period = round(rate / f0)
    cycles = flow[: len(flow) // period * period].reshape(-1, period)
    falls = -np.diff(flow, append=flow[-1])[: cycles.size].reshape(-1, period).min(axis=1)
    return np.median(np.ptp(cycles, axis=1) / (falls * rate / f0))


def flow_errors(speech, flow, rate, method):
    """NAQ error in percent (within 4 kHz, then the whole band), H1–H2 error and spread in dB."""
    row, inner = gm.analyze(speech, rate, method), slice(rate // 25, -rate // 25)
    if row["status"] != "ok":
        return [np.inf] * 4
    f0 = gm.analyze(np.gradient(flow), rate, "iaif")["glottal_f0_hz"]
    narrow = soxr.resample(soxr.resample(flow - flow.mean(), rate, 8000), 8000, 32000)
    naqs = true_naq(narrow[1280:-1280], 32000, f0), true_naq(flow[inner], rate, f0)
    truth = harmonic_levels(flow[inner], rate, f0)
    found = harmonic_levels(gm.inverse_filter(speech, rate, method)[inner], rate, f0)
    h1h2 = abs(row["h1h2_db"] - (truth[0] - truth[1]))
    return [*(100 * abs(row["naq"] / naq - 1) for naq in naqs), h1h2, (found - truth).std()]


def oscillator_frames(rng, count, settled=True, noise=0.0):
    """Frames of the closure model by SciPy's integrator, and their α, β and Δ."""
    frames, truths = [], []
    for _ in range(count):
        beta = rng.uniform(0.2, 0.5)
        truth = beta * rng.uniform(0.8, 2.0), beta, rng.uniform(0.05, 0.6)
        taus = 2 * np.pi * rng.uniform(100, 260) * np.arange(400) / 8000
        taus += rng.uniform(150, 160) if settled else 0
        motion = fold_motion(*truth, [0, 0.1, 0, 0.1], taus)
        flow = np.maximum(0, rng.uniform(0.1, 0.5) * motion.max() + motion)
        frames.append(flow + noise * flow.std() * rng.standard_normal(400))
        truths.append(truth)
    return np.array(frames), np.array(truths)


def correlations(pair):
    """Between the two flows of each frame. A flat model counts as 0."""
    return (standardise(pair.filtered) * standardise(pair.modelled)).mean(axis=1)


def flow_misfit(flow, truth):
    """The norm of the difference from 60 to 1,100 Hz at the best delay, relative to the truth's."""
    found, true = band_spectrum(flow), band_spectrum(truth)
    shifts = np.exp(2j * np.pi * np.arange(-150, 151)[:, None] * 1e-5 * BAND_HZ)
    return np.linalg.norm(found * shifts - true, axis=1).min() / np.linalg.norm(true)


def neck_vowels(speaker, conditions, rng):
    """Acceleration, oral flow and true flow at 8 kHz, and the steady part of each vowel."""
    for condition in conditions:
        string = lab_session.speak_string(speaker, *condition, rng)
        sensed = soxr.resample(
            string.accelerometer, lab_session.SENSOR_RATE_HZ * lab_session.SENSOR_CLOCK, 8000
        )
        sensed = sensed[round(8000 * lab_session.SENSOR_LEAD_S) :]
        oral, truth = (
            soxr.resample(string.flow, 20000, 8000),
            soxr.resample(string.glottal_flow, 40000, 8000),
        )
        for first in range(1040, 8 * 3600, 3600):
            yield (
                *(signal[first : first + 3040] for signal in (sensed, oral, truth)),
                slice(800, 2240),
            )
