"""Reading and writing sound."""

import io
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import soundfile
import soxr

from glottalml.errors import InputError, blaming
from glottalml.io.atomic import PathLike, replacing, write_bytes
from glottalml.io.decoding import Decoded, decode

SUFFIXES = frozenset(
    {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".webm", ".nsp", ".hea"}
    | {".aif", ".aiff"}
)
_IN_MEMORY_BYTES, _BLOCK = 2**26, 2**22
_WAV_BYTES = 2**32 - 2**16


def load_audio(path: PathLike, rate: int | None = None, channel: int | None = None) -> Decoded:
    """Mono float32 samples and their rate, resampled if `rate` is given.

    Reads WAV, FLAC, OGG, MP3, M4A, WebM and NSP by content, and WFDB by its `.hea` or `.dat` name.
    `channel` picks one channel, counting from 1. Without it, copies of the same sound are averaged
    with their signs matched, and dead or unrelated channels are left out.
    """
    channels, native_rate = load_channels(path)
    with blaming(path):
        channels = _chosen(channels, channel)
    samples = _mix(channels, _mixing_weights(channels))
    if rate is None or rate == native_rate:
        return samples, native_rate
    return soxr.resample(samples, native_rate, rate), rate


def load_channels(path: PathLike) -> Decoded:
    """(samples, channels) as they are in the file, and their rate."""
    blocks, rates = zip(*decode(Path(path)), strict=True)
    return np.concatenate(blocks), rates[0]


@dataclass(frozen=True)
class SpooledSound:
    """What `load_audio` gives, sliced like an array but kept on disk if it is long."""

    file: IO[bytes]
    length: int
    weights: np.ndarray

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice) -> np.ndarray:
        (first, end, _), width = span.indices(self.length), len(self.weights)
        self.file.seek(4 * width * first)
        samples = np.frombuffer(self.file.read(4 * width * max(0, end - first)), np.float32)
        return _mix(samples.reshape(-1, width), self.weights)

    def blocks(self) -> Iterator[np.ndarray]:
        return (self[first : first + _BLOCK] for first in range(0, self.length, _BLOCK))


@contextmanager
def open_sound(path: PathLike, channel: int | None = None) -> Iterator[tuple[SpooledSound, int]]:
    with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        length, rate, some = 0, 0, []
        with blaming(path):
            for block, rate in decode(Path(path)):  # noqa: B007
                chosen = _chosen(block, channel)
                try:
                    file.write(chosen.tobytes())
                except OSError as error:
                    raise InputError(f"cannot use the temporary folder: {error}") from error
                some.append(chosen[:: 1 + length // 100_000].copy())  # enough to mix by
                length += len(block)
        yield SpooledSound(file, length, _mixing_weights(np.concatenate(some))), rate


def save_audio(
    path: PathLike, samples: np.ndarray, rate: int, subtype: str = "FLOAT", kind: str = "WAV"
) -> None:
    """Write a WAV file, or another `kind` that libsndfile knows."""
    file = io.BytesIO()  # libsndfile would hide why a disk refuses
    soundfile.write(file, samples, rate, subtype, format=kind)
    write_bytes(path, file.getvalue())


def save_scaled(
    path: PathLike, blocks: Iterable[np.ndarray], length: int, rate: int, peak: float
) -> None:
    """Write `length` samples of any size, not all zero, as a WAV file with that `peak`."""
    kind, largest = "WAV" if 4 * length < _WAV_BYTES else "RF64", 0.0
    with replacing(path) as scratch:
        scratch.touch()  # libsndfile would not say why it cannot
        try:
            with soundfile.SoundFile(scratch, "w+", rate, 1, "FLOAT", format=kind) as sound:
                for block in blocks:
                    largest = max(largest, np.abs(block).max(initial=0))
                    sound.write(block)
                for first in range(0, length, _BLOCK):
                    sound.seek(first)
                    block = sound.read(_BLOCK, "float32")
                    sound.seek(first)
                    sound.write(block / largest * peak)
        except (soundfile.LibsndfileError, AssertionError) as error:  # it asserts a whole write
            raise OSError("is the disk full?") from error


def wav_excerpt(
    samples: np.ndarray, rate: int, start_s: float = 0.0, seconds: float = 10.0
) -> bytes:
    """A stretch of sound as a 16 kHz WAV file at a comfortable level, for a page to play."""
    first = max(0, round(start_s * rate))
    excerpt = soxr.resample(samples[first : first + round(seconds * rate)], rate, 16000)
    file = io.BytesIO()
    soundfile.write(
        file, 0.8 * excerpt / max(np.abs(excerpt).max(), 1e-20), 16000, "PCM_16", format="WAV"
    )
    return file.getvalue()


def _chosen(channels: np.ndarray, channel: int | None) -> np.ndarray:
    if channel is not None:
        if not 1 <= channel <= channels.shape[1]:
            raise InputError(f"has no channel {channel}, only {channels.shape[1]}")
        channels = channels[:, channel - 1 : channel]
    if not np.isfinite(channels).all():
        raise InputError("holds NaN or infinite samples")
    return channels


def _mix(channels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(channels[:, 0]) if len(weights) == 1 else channels @ weights


def _mixing_weights(channels: np.ndarray) -> np.ndarray:
    if channels.shape[1] == 1:
        return np.ones(1, np.float32)
    products = np.cov(channels[:: max(1, len(channels) // 1_000_000)].T, bias=True)
    power = np.diag(products)
    # The first live channel leads, since labs put the microphone before the EGG.
    lead = int(np.argmax(power >= power.max() / 16))
    alike = products[lead] ** 2 >= 0.8 * power * power[lead]
    weights = np.sign(products[lead]) * (alike & (power >= power[lead] / 16))
    return (weights / max(np.abs(weights).sum(), 1)).astype(np.float32)
