"""Saved models: one safetensors file of arrays with a JSON description. Opening runs no code."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from glottalml.errors import InputError
from glottalml.io.atomic import PathLike, write_bytes

FORMAT_VERSION = 1


def write_model(path: PathLike, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    arrays = {name: np.array(array, order="C") for name, array in arrays.items()}
    text = json.dumps(description, default=float)
    metadata = {
        "format": "glottalml",
        "format_version": str(FORMAT_VERSION),
        "description": text,
        "sha256": _digest(text, arrays),
    }
    write_bytes(path, save(arrays, metadata))


def read_model(path: PathLike) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    if not Path(path).is_file():
        raise InputError("no such model file; `glottalml train` makes one", path)
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            _check_format(metadata, path)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError, TypeError) as error:
        raise InputError("is damaged, or is not a glottalml model", path) from error
    if metadata.get("sha256") != _digest(metadata.get("description", ""), arrays):
        raise InputError("is damaged: its contents do not match its checksum", path)
    return json.loads(metadata["description"]), arrays


def _check_format(metadata: dict[str, str], path: PathLike) -> None:
    version = metadata.get("format_version", "")
    if metadata.get("format") != "glottalml" or not version.isdecimal():
        raise InputError("is not a glottalml model", path)
    if int(version) > FORMAT_VERSION:
        raise InputError(
            f"has format version {version}, newer than this release's {FORMAT_VERSION}; "
            "upgrade glottalml",
            path,
        )


def _digest(text: str, arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
