"""Kay Elemetrics CSL files (.nsp, and .egg in the Saarbrücken Voice Database)."""

import struct

import numpy as np

from glottalml.errors import InputError

MAGIC = b"FORMDS16"


def parse_nsp(data: bytes) -> tuple[np.ndarray, int]:
    """Samples as (frames, channels), and the rate."""
    rate, channels, at = 0, [], len(MAGIC) + 4
    while at + 8 <= len(data):
        name, size = struct.unpack_from("<4sI", data, at)
        body = memoryview(data)[at + 8 : at + 8 + size]
        at += 8 + size + size % 2
        if name in (b"HEDR", b"HDR8") and len(body) >= 24:
            (rate,) = struct.unpack_from("<I", body, 20)
        elif name in (b"SDA_", b"SD_B", b"SDAB"):
            if len(body) < size:
                raise InputError(f"truncated: {len(body)} of {size} bytes of sound are there")
            width = 2 if name == b"SDAB" else 1
            samples = np.frombuffer(body, "<i2", size // (2 * width) * width)
            channels += list(samples.reshape(-1, width).T)
    if not rate or not channels:
        raise InputError("a damaged NSP file: it lacks its header or its sound")
    length = min(map(len, channels))
    return np.stack([channel[:length] for channel in channels], axis=1) / np.float32(32768), rate
