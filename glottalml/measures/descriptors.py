"""Families of evidence about a whole recording, for the detector. What is unmeasurable is NaN."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import fft

from glottalml.dsp.frames import loud_at
from glottalml.dsp.pitch import STEP_S
from glottalml.dsp.voice import Voice
from glottalml.measures import bands
from glottalml.measures.analysis import Analysis, measure_voicing


class Descriptor(NamedTuple):
    family: str
    name: str
    wide: bool = False  # needs the band above 4 kHz


_SLOW_EDGES_HZ = (0.5, 1.5, 3, 5, 7, 10, 14, 20, 30, 50)
_FAST_EDGES_HZ = (1, 3, 6, 10, 15, 25, 40, 60, 80, 100)
_CYCLE_RATE_HZ = 200
_MEL_HZ, _MEL_IS_WIDE = bands.MEL_EDGES_HZ[1:-1], bands.MEL_EDGES_HZ[2:] > bands.NARROW_TOP_HZ
_VOICING = (
    *("CPP", "CPPS", "HNR", "jitter", "shimmer", "subharmonic ratio", "pitch spread", "pitch"),
    *("period doubling", "voiced share"),
    *(
        f"{part} of {name}"
        for name in ("CPPS", "HNR")
        for part in ("low end", "high end", "spread")
    ),
)
DESCRIPTORS = (
    *(
        Descriptor("spectrum", f"{statistic} at {hz:.0f} Hz", bool(wide))
        for statistic in ("level", "spread of level", "flutter of level")
        for hz, wide in zip(_MEL_HZ, _MEL_IS_WIDE, strict=True)
    ),
    *(Descriptor("periodicity", name) for name in _VOICING),
    *(
        Descriptor(
            "periodicity", f"{statistic}, {low} to {high} Hz", bool(high > bands.NARROW_TOP_HZ)
        )
        for statistic in ("likeness of cycles", "spread of likeness")
        for low, high in pairwise(bands.COHERENCE_EDGES_HZ)
    ),
    *(
        Descriptor("modulation", f"modulation of {name}, {low} to {high} Hz")
        for name in ("pitch", "level", "upper level", "period")
        for low, high in pairwise(_FAST_EDGES_HZ if name == "period" else _SLOW_EDGES_HZ)
    ),
)


def describe_voice(voice: Voice) -> np.ndarray:
    """A value for each of `DESCRIPTORS`. The voice needs phonation, but no pitch."""
    loud = loud_at(voice.loud, voice.track.times, 0.02)
    power = bands.band_powers(voice, voice.track.times[loud])
    parts = [
        *_spectrum(power),
        _voicing(measure_voicing(voice), voice.track.voiced[loud].mean()),
        *_likeness(voice, loud),
        *_modulation(voice, loud, power),
    ]
    return np.concatenate(parts).astype(np.float32)


def _spectrum(power: np.ndarray) -> list[np.ndarray]:
    total = np.nansum(power[:, ~_MEL_IS_WIDE], axis=1, keepdims=True)
    level = 10 * np.log10(power / total)
    spreads = level.std(axis=0), np.diff(level, axis=0).std(axis=0)
    return [level.mean(axis=0), *(np.log(spread + 0.01) for spread in spreads)]


def _voicing(analysis: Analysis, voiced_share: float) -> np.ndarray:
    row = analysis.row
    ratios = (
        *(row["jitter_percent"] + 0.02, row["shimmer_percent"] + 0.1, row["shr"] + 1e-3),
        *(row["f0_sd_hz"] / row["f0_hz"] + 1e-3, row["glottal_f0_hz"]),
        row["glottal_f0_hz"] / row["f0_hz"],
    )
    values = [row["cpp_db"], row["cpps_db"], row["hnr_db"], *np.log(ratios), voiced_share]
    for name in ("cpps_db", "hnr_db"):
        track = analysis.frames.get(name, np.empty(0))
        track = track[np.isfinite(track)]
        values += (
            [*np.percentile(track, [10, 90]), np.log(track.std() + 0.01)]
            if len(track)
            else [np.nan] * 3
        )
    return np.array(values)


def _likeness(voice: Voice, loud: np.ndarray) -> list[np.ndarray]:
    track, times = voice.track, voice.track.times[loud]
    # Without a pitch no lag matches, so any lag measures that.
    f0 = track.at(times) if track.voiced.any() else np.full(len(times), 150.0)
    likeness = np.arctanh(np.minimum(bands.cycle_coherence(voice, times, f0), 0.9999))
    return [likeness.mean(axis=0), likeness.std(axis=0)]


def _modulation(voice: Voice, loud: np.ndarray, power: np.ndarray) -> list[np.ndarray]:
    times = voice.track.times[loud]
    pitch = periods = np.empty(0)
    if voice.track.voiced[loud].sum() >= 10:
        octaves = np.log2(voice.glottal_track.at(times))
        pitch = octaves - np.round(octaves - np.median(octaves))  # an octave jump is no tremor
        ends = np.concatenate([stretch[1:] for stretch in voice.closures])
        lengths = np.concatenate([np.diff(stretch) for stretch in voice.closures])
        if len(ends) >= 10:
            fine = (times[:, None] + np.arange(0, STEP_S, 1 / _CYCLE_RATE_HZ)).ravel()
            periods = np.interp(fine, ends, np.log2(lengths))
    narrow = power[:, ~_MEL_IS_WIDE]
    upper = narrow[:, _MEL_HZ[~_MEL_IS_WIDE] > 1200]
    levels = [np.log(np.nansum(part, axis=1)) for part in (narrow, upper)]
    slow = [_modulation_spectrum(series, 1 / STEP_S, _SLOW_EDGES_HZ) for series in (pitch, *levels)]
    return [*slow, _modulation_spectrum(periods, _CYCLE_RATE_HZ, _FAST_EDGES_HZ)]


def _modulation_spectrum(series: np.ndarray, rate: float, edges: tuple[float, ...]) -> np.ndarray:
    """Log power of a series without its trend, in the bands between `edges`."""
    if len(series) < 10:
        return np.full(len(edges) - 1, np.nan)
    place = np.linspace(-1, 1, len(series))
    taper = np.sin(np.pi / 2 * np.minimum((1 - np.abs(place)) / 0.3, 1)) ** 2
    varying = series - np.polyval(np.polyfit(place, series, 1), place)
    size = fft.next_fast_len(max(len(series), round(8 * rate)), real=True)
    density = np.abs(fft.rfft(varying * taper, size)) ** 2 / (size * (taper**2).sum())
    bins = np.round(np.array(edges) * size / rate).astype(np.int64)
    return np.log(np.add.reduceat(density[: bins[-1]], bins[:-1]) + 1e-10)
