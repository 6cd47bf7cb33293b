"""The neck sensor on synthetic speakers: flow, the fit's speed, and a 12-hour recording."""

import csv
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from scipy.optimize import differential_evolution
from threadpoolctl import threadpool_limits

import glottalml as gm
from benchmarks import scoring
from benchmarks.common import cpu_seconds
from glottalml.dsp.notches import cancel_formants
from glottalml.physics import lab_session
from glottalml.physics.neck_fit import BAND_HZ, band_spectrum, speaker_filter


def flow():
    for wall in (0.4, 0.55):
        vowels = list(
            scoring.neck_vowels(
                lab_session.Speaker(wall=wall), lab_session.CONDITIONS, np.random.default_rng(1)
            )
        )
        for notches in (2, 1):
            fits = [
                gm.fit_neck(neck[part], cancel_formants(oral, part, notches)[0][part])
                for neck, oral, _, part in vowels
            ]
            for name, filters in (
                ("per vowel", fits),
                ("per speaker", [speaker_filter(fits)] * len(fits)),
            ):
                errors = [
                    scoring.flow_misfit(
                        gm.neck_flow(fit.sign * neck, 8000, fit.q)[part], truth[part]
                    )
                    for fit, (neck, _, truth, part) in zip(filters, vowels, strict=True)
                ]
                print(
                    f"flow, wall {wall}, {notches} notches, {name}: median "
                    f"{np.median(errors):.1%}, 95th percentile {np.percentile(errors, 95):.0%}"
                )


def evolve(acceleration, reference, goal):
    """Search the five factors and the delay by differential evolution, down to the error `goal`."""
    sensed, wanted = band_spectrum(acceleration), band_spectrum(reference)

    def error(p):
        found = sensed / gm.neck_transfer(BAND_HZ, p[:5]) * np.exp(2j * np.pi * BAND_HZ * p[5])
        return np.linalg.norm(found - wanted) / np.linalg.norm(wanted)

    bounds = [(0.1, 20)] * 3 + [(0.8, 1.2)] * 2 + [(-0.0075, 0.0075)]
    return differential_evolution(
        error,
        bounds,
        seed=0,
        polish=False,
        maxiter=300,
        callback=lambda intermediate_result: intermediate_result.fun <= goal,
    ).fun


def fit():
    vowels = list(
        scoring.neck_vowels(
            lab_session.Speaker(), lab_session.CONDITIONS[::8], np.random.default_rng(2)
        )
    )[::5]
    pairs = [(neck[part], cancel_formants(oral, part)[0][part]) for neck, oral, _, part in vowels]
    with threadpool_limits(1):
        ours = cpu_seconds({"fit": lambda: [gm.fit_neck(*pair) for pair in pairs]})["fit"] / len(
            pairs
        )
        reached = []
        for pair in pairs:
            goal, start = 1.05 * gm.fit_neck(*pair).error, time.process_time()
            if evolve(*pair, goal) <= goal:
                reached.append(time.process_time() - start)
    print(f"fit: {1000 * ours:.1f} ms, {np.median(reached) / ours:.0f}× differential evolution")
    print(f"which came within 5% of its error on {len(reached)} of {len(pairs)}")


def day(hours=12):
    """New strings of the calibrated speaker, over and over, without a pause."""
    speaker, rng = (
        lab_session.Speaker.draw(0, np.random.default_rng([0, 0])),
        np.random.default_rng(3),
    )
    strings = [
        lab_session.speak_string(speaker, *condition, rng) for condition in lab_session.CONDITIONS
    ]
    sound = np.concatenate([each.accelerometer for each in strings]) / 50_000
    with tempfile.TemporaryDirectory() as scratch:
        model, recording, out = (Path(scratch, name) for name in ("model", "day.wav", "track.csv"))
        gm.train("pressure_neck").save(model)
        with soundfile.SoundFile(recording, "w", lab_session.SENSOR_RATE_HZ, 1, "PCM_16") as file:
            while file.frames < hours * 3600 * file.samplerate:
                file.write(sound)
        for jobs in ("1", "2"):
            arguments = [
                sys.executable,
                "-m",
                "glottalml",
                "pressure",
                "neck",
                model,
                recording,
                "--out",
                out,
                "--jobs",
                jobs,
            ]
            start = time.perf_counter()
            usage = os.wait4(os.posix_spawn(sys.executable, arguments, os.environ), 0)[2]
            print(
                f"{hours} hours, --jobs {jobs}: "
                f"{hours * 3600 / (time.perf_counter() - start):.0f}× real time, largest process "
                f"{usage.ru_maxrss / 1024:.0f} MB"
            )
        with out.open(newline="") as file:
            print(sum(1 for _ in csv.DictReader(file)), "rows")


if __name__ == "__main__":
    for part in (flow, fit, day):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
