"""Wall time and peak memory of all a command's processes, at a usual size and at ten times it.

The corpora are SVD's vowels at random speeds with noise, so their scores mean nothing.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile
import soxr

import glottalml as gm
from benchmarks.common import data_folder
from glottalml.io.corpora import read_recordings
from glottalml.io.tables import write_table


def measure(name, *arguments):
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "glottalml", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.05)
    assert process.returncode == 0, name
    print(f"{name:48}{time.perf_counter() - start:6.0f} s{peak / 1e6:7.0f} MB", flush=True)


def vowels(rate):
    recordings = read_recordings(data_folder() / "svd")
    return [(gm.load_audio(each.file, rate)[0], each.columns["label"]) for each in recordings]


def corpora(out):
    rng, sources, rows = np.random.default_rng(0), vowels(16000), []
    for number in range(20_000):
        samples, label = sources[number % len(sources)]
        sound = soxr.resample(samples, 16000, 16000 * rng.uniform(0.8, 1.2))
        sound += sound.std() * 10 ** rng.uniform(-2.5, -1.5) * rng.standard_normal(len(sound))
        soundfile.write(out / f"{number}.wav", 0.5 * sound / np.abs(sound).max(), 16000)
        rows.append({"path": f"{number}.wav", "speaker": f"s{number}", "label": label})
    for count in (2000, 20_000):
        write_table(manifest := out / f"{count}.csv", list(rows[0]), rows[:count])
        os.environ["GLOTTALML_CACHE"] = str(out / f"cache{count}")
        run = "--data", manifest, "--out", out / "run", "--overwrite"
        measure(f"analyze, {count:,} recordings", "analyze", manifest, "--out", out / "table.csv")
        measure(f"pathology, {count:,}", "recipe", "run", "pathology", *run)
        measure(f"pathology again, {count:,}", "recipe", "run", "pathology", *run)
        brief = "--set", "training.epochs=1"
        measure(
            f"covid_vowels for one epoch, {count:,}", "recipe", "run", "covid_vowels", *run, *brief
        )


def hours(out):
    os.environ["GLOTTALML_CACHE"] = "off"
    sound = np.concatenate([samples for samples, _ in vowels(48000)])
    for minutes in (6, 60):
        with soundfile.SoundFile(path := out / "long.wav", "w", 48000, 2, "PCM_24") as file:
            while (left := minutes * 60 * 48000 - file.frames) > 0:
                file.write(np.outer(sound[:left], [0.9, 0.8]))
        measure(
            f"analyze, {minutes} minutes of 48 kHz stereo",
            "analyze",
            path,
            "--out",
            out / "table.csv",
        )
        measure(f"flow, {minutes} minutes", "flow", path, "--out", out / "flow.wav")


def simulations(out):
    os.environ["GLOTTALML_CACHE"] = str(out / "cache")
    for recipe in ("pressure_voice", "tongue_activation", "tongue_flaps"):
        measure(recipe, "recipe", "run", recipe, "--out", out / recipe)


if __name__ == "__main__":
    for part in (hours, corpora, simulations):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
