"""`pressure voice` end to end on synthetic files, and how far real voices are from its training."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr
from click.testing import CliRunner
from joblib import Parallel, delayed

import glottalml as gm
from benchmarks.common import cpu_seconds, data_folder
from glottalml.cli.main import main
from glottalml.io.corpora import read_recordings
from glottalml.measures.spoken_source import COLUMNS, measure_source
from glottalml.physics.speaking import sense
from glottalml.tasks.inverse import simulation
from glottalml.tasks.inverse.forward import forward_model
from glottalml.tasks.inverse.forward.continuum import CHANGES
from glottalml.tasks.inverse.voice import shipped_model

UNCALIBRATED = [k for k, name in enumerate(COLUMNS[:9]) if name != "spl_db"]


def filed_voices(options, draws, seed):
    """The true pressure of each simulated voice, with its microphone and mask as two channels."""
    rng = np.random.default_rng(seed)
    for controls, flows in zip(
        *forward_model("continuum", options).simulate(rng, draws), strict=True
    ):
        sensed = sense(flows[1].astype(float), 20_000, 0.3, rng)
        level, gain = rng.standard_normal(2)
        sound, mask = sensed.microphone * 10 ** (0.1 * level), sensed.mask * np.exp(0.15 * gain)
        yield (
            controls[0],
            np.column_stack([sound / 100, soxr.resample(mask, 8000, 20_000) / 20_000]),
        )


def through_the_command(options, draws):
    """One voice in eight, since each call also draws a picture."""
    found = {"with a mask": [], "microphone alone": []}
    with tempfile.TemporaryDirectory() as scratch:
        file, out = Path(scratch, "voice.wav"), Path(scratch, "out")
        plain = f"pressure voice {file} --out {out} --overwrite --microphone 1 --distance-m 0.3"
        plain += " --pascal-per-unit 100"
        for truth, channels in list(filed_voices(options, draws, 5))[::8]:
            soundfile.write(file, channels, 20_000, "PCM_24")
            for name, more in zip(found, (" --flow 2 --ml-per-s-per-unit 20000", ""), strict=True):
                row = [np.nan] * 3
                if CliRunner().invoke(main, plain + more, catch_exceptions=False).exit_code == 0:
                    table = pd.read_csv(out / "estimates.csv")
                    row = [table[f"pressure_pa{end}"].median() for end in ("", "_low", "_high")]
                found[name].append([truth, *row])
    for name, rows in found.items():
        truth, value, low, high = np.array([row for row in rows if row[1] > 0]).T
        covered = np.mean((low <= truth) & (truth <= high))
        error = np.abs(value - truth).mean()
        yield f"{name}: {error:.0f} Pa, covers {covered:.0%}, {len(truth)} of {len(rows)}"


def realism():
    """The share of SVD's healthy voices whose medians of the level-free features are all usual."""
    model, medians = shipped_model(), []
    for recording in read_recordings(data_folder() / "svd"):
        if recording.columns["label"] == "healthy":
            samples, rate = gm.load_audio(recording.file)
            table = measure_source(
                samples, rate, None, np.arange(0.1, len(samples) / rate - 0.1, 0.05)
            )
            medians.append(np.median(table[np.isfinite(table[:, 0])], axis=0))
    features = model.forward.describe(np.array(medians))[0][:, UNCALIBRATED]
    low, high = model.usual["typical"][:, UNCALIBRATED]
    return ((low <= features) & (features <= high)).all(axis=1)


def speed():
    model = forward_model("continuum", {})
    job = {"ours": lambda: simulation.recorded_cases(model, 1, simulation.TEST, 400)}
    cost = 1000 * cpu_seconds(job, 2)["ours"] / 400
    print(f"continuum folds: {cost:.1f} ms a condition, features included")


def exact_calibration(options, draws):
    model, rng = forward_model("continuum", options | {"sensors": True}), np.random.default_rng(6)
    errors = []
    for _ in range(draws // model.batch):
        truth, flows = model.simulate(rng, model.batch)
        table = model.record(flows, rng, varied=True)  # training adds its errors later
        kept = np.isfinite(table[:, 0])
        errors += list(np.abs(shipped_model().estimate(table[kept]).values - truth[kept])[:, 0])
    return np.mean(errors)


if __name__ == "__main__":
    inside = realism()
    print(f"SVD: {inside.sum()} of {len(inside)} healthy voices are inside the simulated range")
    with Parallel(-1) as pool:
        figures = pool(delayed(exact_calibration)(options, 4800) for options in CHANGES.values())
    for name, error in zip(CHANGES, figures, strict=True):
        print(f"{name}, synthetic, with a mask and exact calibration: {error:.0f} Pa", flush=True)
    for name, options in (("the fixed model", {}), ("varied physics", {"physics": "varied"})):
        print(f"{name}, synthetic;", "; ".join(through_the_command(options, 2400)), flush=True)
