"""One channel of a recording that may last a day, read a stretch at a time."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from glottalml.errors import InputError, blaming
from glottalml.io.channels import choose_channel, read_channel, read_usual_channel
from glottalml.io.decoding import check_whole

MOST_HOURS = 72


@dataclass(frozen=True)
class LongRecording:
    """What libsndfile can seek in stays on disk. Anything else is held in `samples`."""

    path: Path
    channel: int
    rate: float
    length: int
    unit: str = ""
    samples: np.ndarray | None = None

    @classmethod
    def open(cls, path: Path, selector: str, usual: str = "", rate: float = 0.0) -> "LongRecording":
        """The channel `selector`; without one, the only channel or else the `usual` one."""
        try:
            sound = soundfile.SoundFile(path) if path.suffix.lower() != ".mat" else None
        except (soundfile.LibsndfileError, TypeError):
            sound = None
        if sound is None or not 0 < sound.frames < 2**62:
            read = read_channel if selector else read_usual_channel
            signal = read(path, selector or usual, rate)
            return cls(path, 0, signal.rate, len(signal.samples), signal.unit, signal.samples)
        with blaming(path), sound:
            check_whole(sound)
            if sound.frames > MOST_HOURS * 3600 * sound.samplerate:
                raise InputError(f"longer than the limit of {MOST_HOURS} hours")
            wanted = selector or (usual if sound.channels > 1 else "")
            return cls(
                path, choose_channel(wanted, [""] * sound.channels), sound.samplerate, sound.frames
            )

    def read(self, start_s: float, end_s: float) -> np.ndarray:
        first, end = round(start_s * self.rate), min(round(end_s * self.rate), self.length)
        if self.samples is not None:
            return self.samples[first:end]
        try:
            stretch = soundfile.read(
                self.path, end - first, first, dtype="float32", always_2d=True
            )[0]
        except soundfile.LibsndfileError as error:
            raise InputError(
                f"damaged after {start_s:.0f} s: {error.error_string}", self.path
            ) from error
        return stretch[:, self.channel]
