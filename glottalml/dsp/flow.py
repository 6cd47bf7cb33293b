"""The glottal flow of a whole recording, however long."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from glottalml.dsp.filters import as_signal, fit_length, resample
from glottalml.dsp.stretches import Sound, is_long, overview, stretches
from glottalml.dsp.voice import WIDE_RATE_HZ, Method, Voice, check_method


def inverse_filter(samples: ArrayLike, rate: float, method: Method = "iaif") -> np.ndarray:
    """The glottal flow of a voice, at the same length and rate, with opening positive.

    The flow has no mean and nothing above 6 kHz. Its unit is the samples' unit times seconds.
    "iaif" needs no pitch and so works on any voice; "qcp" is more accurate where cycles are clear.
    """
    signal, at = as_signal(samples, rate), 0
    flow = np.empty_like(signal)
    for block in flow_blocks(signal, rate, method):
        flow[at : at + len(block)], at = block, at + len(block)
    return flow


def flow_blocks(sound: Sound, rate: float, method: Method) -> Iterator[np.ndarray]:
    """What `inverse_filter` gives, a piece at a time."""
    check_method(method)
    if not is_long(sound, rate):
        yield _flow(Voice(sound[:], rate), method)
        return
    whole, span = overview(sound, rate)
    sign = whole.sign
    del whole
    yield from _silence(span.start)
    for stretch in stretches(sound, rate, span):
        yield _flow(Voice(stretch.samples, rate, sign), method)[stretch.own]
    yield from _silence(len(sound) - span.stop)


def _flow(voice: Voice, method: Method) -> np.ndarray:
    working_rate, flow = min(voice.rate, WIDE_RATE_HZ), np.zeros(voice.length, np.float32)
    sounding = resample(voice.flow(method, working_rate), working_rate, voice.rate)
    flow[voice.span] = fit_length(sounding, len(voice.recorded)) * voice.gain
    return flow


def _silence(length: int, most: int = 2**22) -> Iterator[np.ndarray]:
    return (np.zeros(min(most, length - at), np.float32) for at in range(0, length, most))
