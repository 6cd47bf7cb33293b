"""The ten features of Lin and others (2020), for windows of a neck accelerometer's signal."""

import numpy as np

from glottalml.dsp.closures import pick_closures
from glottalml.dsp.filters import envelope, highpass, lowpass, resample
from glottalml.dsp.frames import FRAME_RATE_HZ
from glottalml.dsp.pitch import pulse_rate, track_pitch
from glottalml.measures import cepstrum, harmonics
from glottalml.measures.pulses import pulse_measures

SENSOR_FEATURES = ("rms", "f0", "cpp")
FLOW_FEATURES = ("acfl", "mfdr", "oq", "sq", "h1h2", "hrf", "naq")
FEATURES = SENSOR_FEATURES + FLOW_FEATURES
FEATURE_COLUMNS = (
    "rms_cm_s2",
    "f0_hz",
    "cpp_db",
    "acfl_ml_s",
    "mfdr_l_s2",
    "oq",
    "sq",
    "h1h2_db",
    "hrf_db",
    "naq",
)
_PLACES = np.array([0.22, 0.5, 0.78])  # in a window, of the frames that stand for it
_LEAST_VOICED, _STEADY = 0.7, 0.2  # of the frames; of the loudest third's power


class NeckSignal:
    """8 kHz acceleration in cm/s², and (n, 2) starts and ends in seconds of windows to measure.

    Only the steadily voiced windows are kept, and `kept` says which.
    """

    def __init__(self, acceleration: np.ndarray, windows: np.ndarray, floor: float = 0.0) -> None:
        self.signal = highpass(acceleration, FRAME_RATE_HZ)
        # The airways ring more strongly than a rough voice repeats, so pitch is read below them.
        low = lowpass(self.signal, FRAME_RATE_HZ, 300, order=2)
        # The tracker calls what is far below the loudest sound silent, but soft voice counts here.
        level = envelope(low, 400)
        least = np.float32(max(floor / 3, 1e-4 * level.max(), 1e-20))
        self.track = track_pitch(low / (level + least), formants=False)
        energy = np.append(0, np.cumsum(self.signal.astype(float) ** 2))
        edges = np.round(np.linspace(windows[:, 0], windows[:, 1], 4).T * FRAME_RATE_HZ).astype(
            np.int64
        )
        thirds = np.diff(energy[edges.clip(0, len(self.signal))]) / np.diff(edges)
        rms, steady = (
            np.sqrt(thirds.mean(axis=1)),
            thirds.min(axis=1) > _STEADY * thirds.max(axis=1),
        )
        frames = np.searchsorted(self.track.times, windows)
        voiced = np.diff(np.append(0, np.cumsum(self.track.voiced))[frames])[:, 0]
        self.kept = (
            (voiced > _LEAST_VOICED * np.maximum(np.diff(frames)[:, 0], 5)) & (rms > floor) & steady
        )
        self.windows, self._rms = windows[self.kept], rms[self.kept]
        places = self.windows[:, :1] + np.diff(self.windows) * _PLACES
        # Overlapping windows share frames.
        self._times, shared = np.unique(places.round(3), return_inverse=True)
        self._shared = shared.reshape(places.shape)
        sound = resample(acceleration - acceleration.mean(), FRAME_RATE_HZ, cepstrum.RATE_HZ)
        self._cpp = cepstrum.peak_prominences(sound.astype(np.float32), self._times, FRAME_RATE_HZ)[
            0
        ]

    def features(self, flow: np.ndarray) -> np.ndarray:
        """(kept windows, `FEATURES`) with a glottal `flow` in mL/s that is aligned with the signal.

        ACFL is in mL/s and MFDR in L/s². A window without three regular pulses has NaN for them.
        """
        if not len(self.windows):
            return np.empty((0, len(FEATURES)))
        flow = highpass(flow, FRAME_RATE_HZ)
        track = pulse_rate(self.track, flow)
        f0 = track.at(self._times)
        levels = harmonics.harmonic_levels(flow, FRAME_RATE_HZ, self._times, f0)
        framed = {
            "f0": f0,
            "cpp": self._cpp,
            "h1h2": harmonics.drop_to(levels, 2),
            "hrf": harmonics.richness(levels, f0),
        }
        cycles = pulse_measures(flow, FRAME_RATE_HZ, pick_closures(-np.gradient(flow), track))
        cycles["mfdr"] /= 1000
        first, end = np.searchsorted(cycles["time_s"], self.windows).T
        found = {"rms": self._rms} | {
            name: values[self._shared].mean(axis=1) for name, values in framed.items()
        }
        for name in set(FEATURES) - set(found):
            totals = np.append(0, np.cumsum(cycles[name]))
            found[name] = (totals[end] - totals[first]) / np.where(
                end - first >= 3, end - first, np.nan
            )
        return np.column_stack([found[name] for name in FEATURES])
