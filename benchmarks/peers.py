"""Independent ways to do the package's jobs, for the benchmarks and the tests."""

import ctypes
import os
import sys
from contextlib import contextmanager
from functools import cache

import numpy as np


def praat_measures(samples, rate):
    """F0, CPPS, HNR, jitter and shimmer at Praat's usual settings."""
    import parselmouth
    from parselmouth.praat import call

    sound = parselmouth.Sound(np.asarray(samples, float), rate)
    pitch = sound.to_pitch()
    pulses = call([sound, pitch], "To PointProcess (cc)")
    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    smoothing = "no", 0.01, 0.001, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust"
    periods = 0, 0, 0.0001, 0.02, 1.3
    return {
        "f0_hz": call(pitch, "Get quantile", 0, 0, 0.5, "Hertz"),
        "cpps_db": call(cepstrogram, "Get CPPS", *smoothing),
        "hnr_db": call(sound.to_harmonicity_cc(), "Get mean", 0, 0),
        "jitter_percent": 100 * call(pulses, "Get jitter (local)", *periods),
        "shimmer_percent": 100 * call([sound, pulses], "Get shimmer (local)", *periods, 1.6),
    }


@cache
def _smile():
    import opensmile

    return opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)


def egemaps(samples, rate):
    return _smile().process_signal(samples, rate).to_numpy()[0]


@contextmanager
def _quietly():
    """pyreaper prints from C."""
    sys.stdout.flush()
    kept = os.dup(1)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)


def reaper_closures(samples, rate):
    import pyreaper

    whole = (samples / np.abs(samples).max() * 30000).astype(np.int16)
    with _quietly():
        times, voiced, *_ = pyreaper.reaper(whole, rate, maxf0=600.0)
    return times[voiced == 1]


def fold_motion(alpha, beta, delta, start, taus, tolerance=1e-8):
    """x_r + x_l of the published equations, by SciPy's integrator."""
    from scipy.integrate import solve_ivp

    def slopes(_, state):
        right, right_speed, left, left_speed = state
        push = alpha * (right_speed + left_speed)
        return (
            right_speed,
            push - beta * (1 + right**2) * right_speed - (1 - delta / 2) * right,
            left_speed,
            push - beta * (1 + left**2) * left_speed - (1 + delta / 2) * left,
        )

    path = solve_ivp(
        slopes, (0, taus[-1]), start, t_eval=taus, rtol=tolerance, atol=tolerance / 100
    )
    return path.y[0] + path.y[2]


def scipy_fit(frame, rate):
    """The residual of the closure model, fitted by `solve_ivp` and `least_squares`."""
    from scipy.optimize import least_squares

    from glottalml.dsp.pitch import fundamental

    (f0,), (phasor,) = fundamental(frame[None], rate)
    steps, angle, size = np.arange(len(frame)), np.angle(phasor), 1.9

    def misfit(p):
        flow = np.maximum(0, p[4] + fold_motion(*p[:3], p[5:], p[3] * steps, 1e-4))
        basis = np.column_stack([flow, np.ones(len(frame))])
        return frame - basis @ np.linalg.lstsq(basis, frame)[0]

    clock = 2 * np.pi * f0 / rate
    start = [
        0.31,
        0.32,
        0.16,
        clock,
        0.8 * size,
        *[size * np.cos(angle), -size * np.sin(angle)] * 2,
    ]
    low, high = [0.01, 0.04, -1.95, clock / 2, *[-50] * 5], [2, 2, 1.95, 2 * clock, *[50] * 5]
    fit = least_squares(
        misfit, start, bounds=(low, high), x_scale="jac", ftol=4e-3, diff_step=1e-4, max_nfev=80
    )
    return fit.fun.std() / frame.std()


def plain_cnn(cnn, frames):
    """What a `StreamCNN` computes, with its own `Conv2d` layers called the ordinary way."""
    from torch.nn import functional

    from glottalml.models.convolution import extend

    first, *deeper = cnn.layers
    half = cnn.kernel // 2
    weight = first.weight @ cnn.whitening.T
    out = functional.conv2d(
        extend(frames, half)[:, None], weight, first.bias, padding=(half, 0)
    ).relu()
    for layer in deeper:
        out = layer(out).relu()
    return cnn.reduce(out)[:, 0]
