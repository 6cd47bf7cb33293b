"""One calibrated channel of a lab recording: from a sound file, an Axon ABF or a MATLAB file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from glottalml.errors import InputError, blaming
from glottalml.io import audio
from glottalml.units import PA_PER_CM_H2O

_PRESSURES = {
    "Pa": 1.0,
    "kPa": 1000.0,
    "hPa": 100.0,
    "mbar": 100.0,
    "cmH2O": PA_PER_CM_H2O,
    "mmH2O": PA_PER_CM_H2O / 10,
    "mmHg": 133.322,
}
# In the units of the models: Pa, mL/s and cm/s².
UNITS = {
    "microphone": {"Pa": 1.0},
    "flow": {"mL/s": 1.0, "cm3/s": 1.0, "L/s": 1000.0, "L/min": 1000 / 60, "m3/s": 1e6},
    "pressure": _PRESSURES,
    "accelerometer": {"cm/s2": 1.0, "m/s2": 100.0, "g": 980.665},
}
SUFFIXES = audio.SUFFIXES | {".abf", ".mat"}
_PLAIN = str.maketrans("²³₂", "232", " ^_")


@dataclass(frozen=True)
class Signal:
    samples: np.ndarray
    rate: float
    unit: str = ""  # if the file names one


def known_factor(kind: str, unit: str) -> float | None:
    """What one `unit` of a kind of channel is in the models' unit, if it is known."""
    known = {name.casefold(): factor for name, factor in UNITS[kind].items()}
    return known.get(unit.translate(_PLAIN).casefold())


def unit_factor(kind: str, unit: str) -> float:
    if (factor := known_factor(kind, unit)) is None:
        cause = f"has the unknown unit {unit!r}" if unit else "has no unit"
        raise InputError(
            f"the {kind} channel {cause}; give {kind}_unit or lab.{kind}.unit as one of "
            f"{', '.join(UNITS[kind])}"
        )
    return factor


def split_source(source: str) -> tuple[str, str]:
    """The file, if any, and the channel of "channel", "file" or "file#channel"."""
    file, _, selector = source.rpartition("#")
    return (source, "") if Path(source).suffix.lower() in SUFFIXES else (file, selector)


def read_channel(path: Path, selector: str = "", rate: float = 0.0) -> Signal:
    """The channel that `selector` numbers from 1 or names. It may be empty if there is only one.

    In a MATLAB file it names a variable, with ":2" for a matrix's second channel. The rate is
    `rate`, or else the variable NAME_rate, fs or rate.
    """
    with blaming(path):
        if not path.is_file():
            raise InputError("no such file")
        if path.suffix.lower() == ".abf":
            signal = _read_abf(path, selector)
        elif path.suffix.lower() == ".mat":
            signal = _read_matlab(path, selector, rate)
        else:
            channels, native_rate = audio.load_channels(path)
            signal = Signal(
                channels[:, choose_channel(selector, [""] * channels.shape[1])], native_rate
            )
        if not signal.samples.size or not np.isfinite(signal.samples).all():
            raise InputError(
                "holds NaN or infinite samples" if signal.samples.size else "holds no samples"
            )
    return signal


def read_usual_channel(path: Path, usual: str, rate: float = 0.0) -> Signal:
    """The only channel, or else the `usual` one."""
    try:
        return read_channel(path, "", rate)
    except InputError:
        if not usual:
            raise
        return read_channel(path, usual, rate)


def choose_channel(selector: str, names: list[str]) -> int:
    folded = [name.strip().casefold() for name in names]
    if selector and selector.casefold() in folded:
        return folded.index(selector.casefold())
    if selector.isdecimal() and 1 <= int(selector) <= len(names):
        return int(selector) - 1
    if not selector and len(names) == 1:
        return 0
    listed = ", ".join(f"{number} {name}".strip() for number, name in enumerate(names, 1))
    raise InputError(
        f"{f'has no channel {selector!r}' if selector else 'needs a channel named'}; it has "
        f"{listed}"
    )


def _read_abf(path: Path, selector: str) -> Signal:
    import pyabf

    try:
        file = pyabf.ABF(path)
    except Exception as error:  # pyabf has no error type of its own
        raise InputError(f"not a readable ABF file: {error}") from error
    number = choose_channel(selector, file.adcNames)
    return Signal(file.data[number], file.dataRate, file.adcUnits[number])


def _read_matlab(path: Path, selector: str, rate: float) -> Signal:
    from pymatreader import read_mat

    try:
        variables = _flat(read_mat(path))
    except Exception as error:  # whatever SciPy or h5py raise
        raise InputError(f"not a readable MATLAB file: {error}") from error
    arrays = [name for name, value in variables.items() if value.size > 100]
    name, _, column = selector.casefold().partition(":")
    if len(arrays) == 1 and (not name or name.isdecimal()):
        name, column = arrays[0], name
    if name not in arrays:
        raise InputError(f"has no signal named {selector!r}; it has {', '.join(arrays) or 'none'}")
    matrix = np.atleast_2d(variables[name])
    matrix = matrix.T if len(matrix) > matrix.shape[1] else matrix
    beside = name[: name.rfind(".") + 1]
    stated = [
        variables[key]
        for key in (f"{name}_rate", f"{beside}fs", f"{beside}rate", "fs", "rate")
        if key in variables
    ]
    if not (rate := rate or (stated[0].item() if stated and stated[0].size == 1 else 0)) > 0:
        raise InputError(
            f"gives no rate for {name!r}; add a variable fs, or name the rate in the recipe"
        )
    return Signal(matrix[choose_channel(column, [""] * len(matrix))], rate)


def _flat(variables: dict[str, Any], prefix: str = "") -> dict[str, np.ndarray]:
    """The numeric variables, with a struct's fields as "struct.field"."""
    found: dict[str, np.ndarray] = {}
    for name, value in variables.items():
        if isinstance(value, dict):
            found |= _flat(value, f"{prefix}{name}.")
        elif (
            isinstance(value, int | float | np.ndarray)
            and np.asarray(value).dtype.kind in "iuf"
            and np.ndim(value) <= 2
        ):
            found[f"{prefix}{name}".casefold()] = np.asarray(value)
    return found
