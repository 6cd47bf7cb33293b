"""Synthetic voices and corpora for the tests."""

import csv

import numpy as np
import soundfile
from click.testing import CliRunner
from scipy.signal import butter, lfilter

from benchmarks.truth import SOURCE_RATE, pulse_flow, speak
from glottalml.cli.main import main

RATE = 16000
SMALL = {"network.filters": 8, "training.epochs": 25, "frames.most": 8}


def vowel(
    seed=0, f0=140, name="a", rd=1.1, seconds=0.8, rate=RATE, wander=0.004, snr_db=45, plant=None
):
    """`plant` maps the phase from closure to closure to something added to the flow."""
    rng = np.random.default_rng(seed)
    flow, closures = pulse_flow(f0, rd, rng, seconds, wander)
    if plant:
        phase = (
            np.interp(np.arange(len(flow)) / SOURCE_RATE, closures, np.arange(len(closures))) % 1
        )
        flow = flow + flow.max() * plant(phase)
    return speak(flow, name, rng, rate, snr_db)[0].astype(np.float32)


def speaker_voice(number, rough=False, name="a", **changes):
    """Pitch and pulse shape vary with `number`. A rough voice wanders in pitch and is noisy."""
    rng = np.random.default_rng(number)
    traits = {
        "f0": rng.uniform(100, 190),
        "rd": rng.uniform(0.9, 1.4),
        "snr_db": rng.uniform(38, 48),
    }
    if rough:
        traits |= {"wander": 0.03, "snr_db": rng.uniform(16, 22)}
    return vowel([number, ord(name)], name=name, **traits | changes)


def in_a_room(samples, seed, dull=False):
    """With pauses and room noise, through a plain or a dull microphone."""
    rng = np.random.default_rng(seed)
    sound = np.pad(samples, RATE // 3)
    sound = sound + 10 ** rng.uniform(-3.2, -2.8) * rng.standard_normal(len(sound))
    return lfilter(*butter(1, 1200, fs=RATE), sound) if dull else sound


def write_rows(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_corpus(folder, recordings):
    """From (samples, cells) pairs to WAV files and their manifest."""
    folder.mkdir(exist_ok=True)
    rows = []
    for number, (samples, cells) in enumerate(recordings):
        soundfile.write(folder / f"{number}.wav", samples, RATE, "FLOAT")
        rows.append({"path": f"{number}.wav", **cells})
    return write_rows(folder / "manifest.csv", rows)


def person(number, positive, **cells):
    return {"speaker": f"s{number}", "label": "positive" if positive else "healthy", **cells}


def command(*arguments, settings=None):
    pairs = [
        part for key, value in (settings or {}).items() for part in ("--set", f"{key}={value}")
    ]
    return CliRunner().invoke(main, [*map(str, arguments), *pairs], catch_exceptions=False)
