"""Any sound file as blocks of samples. Whichever decoder fails, the cause is an `InputError`."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import soundfile

from glottalml.errors import InputError, blaming
from glottalml.io import nsp

MOST_SECONDS, MOST_CHANNELS, HIGHEST_RATE_HZ = 4 * 3600, 64, 768_000
# Playlists and the like name other files or hosts, so FFmpeg gets only containers of sound.
_CONTAINERS = "mov,mp4,m4a,3gp,matroska,webm,ogg,aac,mp3,amr,wav,flac,asf"
_UNKNOWN_LENGTH = 0x7FFF0000  # recorders that stream put a size like this in the header
_BLOCK = 2**22  # samples

Decoded = tuple[np.ndarray, int]


def decode(path: Path) -> Iterator[Decoded]:
    """Blocks of float32 (samples, channels), each with the rate. There is at least one."""
    with blaming(path):
        frames, form = 0, None
        for block, rate in _decode(path):
            frames, form = frames + len(block), form or (block.shape[1], rate)
            _check_size(frames, block.shape[1], rate)
            if form != (block.shape[1], rate):
                raise InputError("its rate or its channels change partway")
            if block.size:
                yield block.astype(np.float32, copy=False), rate
        if not frames or not form or not form[0]:
            raise InputError("holds no samples")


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


def _decode(path: Path) -> Iterable[Decoded]:
    if "\0" in str(path) or not path.is_file():
        raise InputError("is a folder" if path.is_dir() else "no such file")
    if path.suffix.lower() in (".hea", ".dat") and path.with_suffix(".hea").is_file():
        return [_decode_wfdb(path)]
    with path.open("rb") as file:
        start = file.read(len(nsp.MAGIC))
        if not start:
            raise InputError("the file is empty")
        if start == nsp.MAGIC:
            return [nsp.parse_nsp(start + file.read())]
    try:
        sound = soundfile.SoundFile(path)
    except (soundfile.LibsndfileError, TypeError):  # TypeError: a name that ends in .raw
        return _decode_ffmpeg(path)
    if 0 < sound.frames < 2**62:
        return _decode_sndfile(sound)
    with sound:  # written as a stream, with no length in the header
        check_whole(sound)
    return _decode_ffmpeg(path)


def _decode_sndfile(sound: soundfile.SoundFile) -> Iterator[Decoded]:
    with sound:
        check_whole(sound)
        _check_size(sound.frames, sound.channels, sound.samplerate)
        try:
            while len(block := sound.read(_BLOCK // sound.channels, "float32", always_2d=True)):
                yield block, sound.samplerate
        except soundfile.LibsndfileError as error:
            raise InputError(f"damaged or truncated: {error.error_string}") from error


def _decode_ffmpeg(path: Path) -> Iterator[Decoded]:
    import av

    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", options={"format_whitelist": _CONTAINERS}) as container,
        ):
            if not container.streams.audio:
                raise InputError("holds no sound track")
            _check_size((container.duration or 0) // av.time_base, 1, 1)
            to_float = av.AudioResampler(format="fltp", frame_size=2**16)
            for packed in chain(container.decode(audio=0), [None]):
                for frame in to_float.resample(packed):
                    yield frame.to_ndarray().T, frame.sample_rate
    except InputError:
        raise
    except (av.FFmpegError, ValueError, OSError) as error:
        raise InputError("not a sound file in a known format, or damaged") from error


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
