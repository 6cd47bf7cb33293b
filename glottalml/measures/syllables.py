"""The vowels of /pV/ strings, and the subglottal pressure that the /p/ on either side reveals."""

from dataclasses import dataclass

import numpy as np

from glottalml.dsp.filters import envelope, highpass, lowpass
from glottalml.dsp.frames import FRAME_RATE_HZ, runs
from glottalml.errors import InputError
from glottalml.units import PA_PER_CM_H2O

_STEP = 8  # samples between the values of the level: 1 ms
_SHORTEST_PAUSE_MS, _SHORTEST_SOUND_MS, _SHORTEST_VOWEL_MS = 25, 50, 130
_LONGEST_CLOSURE_MS, _STRING_GAP_MS = 350, 600


@dataclass(frozen=True)
class Syllable:
    """Positions are samples at 8 kHz."""

    start: int
    end: int
    string: int
    peaks_pa: tuple[float, ...]  # of the /p/ before and after; they mean nothing with a `reason`
    reason: str = ""

    @property
    def pressure_pa(self) -> float:
        return np.nan if self.reason else float(np.mean(self.peaks_pa))


def find_vowels(microphone: np.ndarray, range_db: float) -> np.ndarray:
    """Starts and ends in ms of the sounds within `range_db` of the loudest for 4 s around."""
    level = envelope(highpass(microphone, FRAME_RATE_HZ, 80), 256)[::_STEP]
    seconds = np.pad(np.maximum.reduceat(level, np.arange(0, len(level), 1000)), 4)
    loudest = np.lib.stride_tricks.sliding_window_view(seconds, 9).max(axis=1)
    floor = 2 * np.percentile(level, 3)  # the room's noise
    sounding = level > np.maximum(
        loudest[np.arange(len(level)) // 1000] * 10 ** (-range_db / 20), floor
    )
    for first, end in runs(~sounding):
        sounding[first:end] = end - first < _SHORTEST_PAUSE_MS
    edges = runs(sounding)
    return edges[np.diff(edges)[:, 0] >= _SHORTEST_SOUND_MS]


def find_syllables(
    microphone: np.ndarray, oral_pressure_pa: np.ndarray, range_db: float = 35.0
) -> list[Syllable]:
    """Each vowel of two signals at 8 kHz, with its pressure or the reason that it has none."""
    vowels = find_vowels(microphone, range_db)
    pressure = lowpass(oral_pressure_pa, FRAME_RATE_HZ, 80, order=5)[::_STEP]
    bounds = np.concatenate([[0], vowels.ravel(), [len(pressure)]])
    syllables, string = [], 0
    for k, (start, end) in enumerate(vowels):
        before, after = start - bounds[2 * k], bounds[2 * k + 3] - end
        string += bool(k and before > _STRING_GAP_MS)
        before, after = min(before, _LONGEST_CLOSURE_MS), min(after, _LONGEST_CLOSURE_MS)
        # The pressure starts to rise before the vowel has ended.
        pulses = {
            "before": pressure[max(0, start - before - before // 4) : start + before // 4 + 1],
            "after": pressure[max(0, end - after // 4 - 1) : end + after + after // 4],
        }
        reason = _fault(pulses, float(np.median(pressure[start:end])))
        if end - start < _SHORTEST_VOWEL_MS:
            reason = f"the vowel lasts only {end - start} ms"
        peaks = tuple(float(pulse.max()) for pulse in pulses.values())
        syllables.append(Syllable(int(start) * _STEP, int(end) * _STEP, string, peaks, reason))
    return syllables


def _fault(pulses: dict[str, np.ndarray], in_vowel: float) -> str:
    for side, pulse in pulses.items():
        rise = pulse - in_vowel
        if (
            rise.max() <= 0
            or rise.max() < 0.4 * abs(pulse.max())
            or rise.max() < 0.1 * max(np.ptp(each) for each in pulses.values())
        ):
            return f"no /p/ pulse {side} the vowel"
        if (rise > 0.8 * rise.max()).sum() < 25:
            return f"the /p/ pulse {side} the vowel has no plateau"
    low, high = sorted(pulse.max() for pulse in pulses.values())
    return "its two /p/ pulses differ more than twofold" if high > 2 * low else ""


def check_pulses(syllables: list[Syllable]) -> None:
    pressures = [each.pressure_pa / PA_PER_CM_H2O for each in syllables if not each.reason]
    if pressures and not 1.8 <= (usual := np.median(pressures)) <= 45:
        raise InputError(
            f"the /p/ pulses would be {usual:.3g} cmH2O, where speech has 3 to 30; check the "
            "pressure's unit and scale"
        )


def reference_at(syllables: list[Syllable], times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pressure on the line between the two peaks around each time, and that vowel's number."""
    pressure, vowel = np.full(len(times), np.nan), np.full(len(times), -1)
    for number, each in enumerate(syllables):
        edges = np.array([each.start, each.end]) / FRAME_RATE_HZ
        inside = slice(*np.searchsorted(times, edges))
        if not each.reason:
            pressure[inside], vowel[inside] = np.interp(times[inside], edges, each.peaks_pa), number
    return pressure, vowel
