"""`flow`: from a sound file to a file of its glottal flow."""

from collections.abc import Iterator

import numpy as np

from glottalml.dsp.flow import flow_blocks
from glottalml.dsp.voice import Method
from glottalml.errors import InputError, blaming
from glottalml.io.atomic import PathLike
from glottalml.io.audio import open_sound, save_scaled


def write_flow(path: PathLike, out: PathLike, method: Method, channel: int | None) -> None:
    with open_sound(path, channel) as (sound, rate):

        def blocks() -> Iterator[np.ndarray]:
            with blaming(path):
                if len(sound) < 0.025 * rate:
                    raise InputError(f"too short: {1000 * len(sound) / rate:.0f} ms")
                silent = True
                for block in flow_blocks(sound, rate, method):
                    silent = silent and not block.any()
                    yield block
                if silent:
                    raise InputError("silent")

        save_scaled(out, blocks(), len(sound), rate, 0.9)
