"""Reading and writing sound. Whichever decoder fails, the caller gets an `InputError`."""

import io
import re
from pathlib import Path

import numpy as np
import soundfile
import soxr

from glottalml.errors import InputError
from glottalml.io import nsp
from glottalml.io.atomic import PathLike, replacing

SUFFIXES = frozenset(
    {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".webm", ".nsp", ".hea"}
    | {".aif", ".aiff"}
)
MOST_SECONDS, MOST_CHANNELS, HIGHEST_RATE_HZ = 4 * 3600, 64, 768_000
# Playlists and the like name other files or hosts, so FFmpeg gets only containers of sound.
_CONTAINERS = "mov,mp4,m4a,3gp,matroska,webm,ogg,aac,mp3,amr,wav,flac,asf"
_UNKNOWN_LENGTH = 0x7FFF0000  # recorders that stream put a size like this in the header

Decoded = tuple[np.ndarray, int]


def load_audio(path: PathLike, rate: int | None = None, channel: int | None = None) -> Decoded:
    """Mono float32 samples and their rate, resampled if `rate` is given.

    Reads WAV, FLAC, OGG, MP3, M4A, WebM and NSP by content, and WFDB by its `.hea` or `.dat` name.
    `channel` picks one channel, counting from 1. Without it, copies of the same sound are averaged
    with their signs matched, and dead or unrelated channels are left out.
    """
    channels, native_rate = load_channels(path)
    if channel is not None:
        if not 1 <= channel <= channels.shape[1]:
            raise InputError(f"has no channel {channel}, only {channels.shape[1]}", path)
        channels = channels[:, channel - 1 : channel]
    if not np.isfinite(channels).all():
        raise InputError("holds NaN or infinite samples", path)
    samples = _mix(channels)
    if rate is None or rate == native_rate:
        return samples, native_rate
    return soxr.resample(samples, native_rate, rate), rate


def load_channels(path: PathLike) -> Decoded:
    """(samples, channels) as they are in the file, and their rate."""
    try:
        channels, rate = _decode(Path(path))
        if not channels.size:
            raise InputError("holds no samples")
        _check_size(len(channels), channels.shape[1], rate)
    except InputError as error:
        raise InputError(error.reason, path) from error
    except OSError as error:
        raise InputError(f"cannot read: {error.strerror or error}", path) from error
    return channels, rate


def save_audio(
    path: PathLike, samples: np.ndarray, rate: int, subtype: str = "FLOAT", kind: str = "WAV"
) -> None:
    """Write a WAV file, or another `kind` that libsndfile knows."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        soundfile.write(file, samples, rate, subtype, format=kind)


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


def check_whole(sound: soundfile.SoundFile) -> None:
    """Refuse a file that is shorter than its header says."""
    short = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", sound.extra_info)
    if short and int(short[2]) * 1.01 < int(short[1]) < _UNKNOWN_LENGTH:
        raise InputError(f"truncated: {short[2]} of {short[1]} bytes of sound are there")


def _check_size(frames: int, channels: int, rate: float) -> None:
    if not 0 < rate <= HIGHEST_RATE_HZ:
        raise InputError(f"a rate of {rate} Hz is outside the limit of {HIGHEST_RATE_HZ} Hz")
    if channels > MOST_CHANNELS:
        raise InputError(f"{channels} channels are more than the limit of {MOST_CHANNELS}")
    if frames > MOST_SECONDS * rate:
        raise InputError(f"longer than the limit of {MOST_SECONDS // 3600} hours")


def _decode(path: Path) -> Decoded:
    if "\0" in str(path) or not path.is_file():
        raise InputError("is a folder" if path.is_dir() else "no such file")
    if path.suffix.lower() in (".hea", ".dat") and path.with_suffix(".hea").is_file():
        return _decode_wfdb(path)
    with path.open("rb") as file:
        start = file.read(len(nsp.MAGIC))
        if not start:
            raise InputError("the file is empty")
        if start == nsp.MAGIC:
            return nsp.parse_nsp(start + file.read())
    try:
        sound = soundfile.SoundFile(path)
    except (soundfile.LibsndfileError, TypeError):  # TypeError: a name that ends in .raw
        return _decode_ffmpeg(path)
    with sound:
        check_whole(sound)
        if not 0 < sound.frames < 2**62:  # written as a stream, with no length in the header
            return _decode_ffmpeg(path)
        _check_size(sound.frames, sound.channels, sound.samplerate)
        try:
            return sound.read(dtype="float32", always_2d=True), sound.samplerate
        except soundfile.LibsndfileError as error:
            raise InputError(f"damaged or truncated: {error.error_string}") from error


def _decode_ffmpeg(path: Path) -> Decoded:
    import av

    pieces, rate, frames = [], 0, 0
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", options={"format_whitelist": _CONTAINERS}) as container,
        ):
            if not container.streams.audio:
                raise InputError("holds no sound track")
            to_float = av.AudioResampler(format="fltp")
            for packed in container.decode(audio=0):
                for frame in to_float.resample(packed):
                    rate, frames = frame.sample_rate, frames + frame.samples
                    _check_size(frames, frame.layout.nb_channels, rate)
                    pieces.append(frame.to_ndarray().T)
    except InputError:
        raise
    except (av.FFmpegError, ValueError, OSError) as error:
        raise InputError("not a sound file in a known format, or damaged") from error
    return (np.concatenate(pieces) if pieces else np.empty((0, 1), np.float32)), rate


def _decode_wfdb(path: Path) -> Decoded:
    import wfdb

    stem = path.resolve().with_suffix(".hea")
    try:
        header = wfdb.read_header(stem)
        _check_size(header.n_frames or 0, header.n_signals, header.fs)
        record = wfdb.read_record(stem, layout="uniform", resolution=32)
    except Exception as error:  # wfdb has no error type of its own for a bad record
        raise InputError(f"not a readable WFDB record: {error}") from error
    return record.signals.values, round(record.metadata.fs)


def _mix(channels: np.ndarray) -> np.ndarray:
    if channels.shape[1] == 1:
        return np.ascontiguousarray(channels[:, 0], np.float32)
    products = np.cov(channels[:: max(1, len(channels) // 1_000_000)].T, bias=True)
    power = np.diag(products)
    # The first live channel leads, since labs put the microphone before the EGG.
    lead = int(np.argmax(power >= power.max() / 16))
    alike = products[lead] ** 2 >= 0.8 * power * power[lead]
    weights = np.sign(products[lead]) * (alike & (power >= power[lead] / 16))
    return channels @ (weights / max(np.abs(weights).sum(), 1)).astype(np.float32)
