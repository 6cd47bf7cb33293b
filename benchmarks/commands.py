"""Wall time of every command beside its peer's script, start-up included, without the cache."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import glottalml as gm
from benchmarks.common import data_folder
from glottalml.tasks.synthetic import write_lab


def wall(module, arguments, **environment):
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)],
        check=True,
        capture_output=True,
        env=os.environ | {"GLOTTALML_CACHE": "off"} | environment,
    )
    return time.perf_counter() - start


def commands(out):
    """By name: our arguments, and those of each peer."""
    svd = data_folder().resolve() / "svd"
    files = sorted(svd.glob("*.wav"))
    one, many, table = files[:1], (files * 3)[:1000], ["--out", out / "table.csv"]
    folder = ["--out", out / "folder", "--overwrite"]
    for recipe in ("covid_vowels", "pathology"):
        gm.train(gm.load_recipe(recipe, {"training.epochs": 2}), svd).save(out / recipe)
    lab = write_lab(out / "lab", 1, 0, None)
    gm.train("pressure_neck", lab).save(out / "neck")
    few = {"simulations.training": 256, "simulations.held_out": 16}
    gm.train(gm.load_recipe("tongue_activation", few)).save(out / "tongue")
    tongue, rng = gm.Tongue(), np.random.default_rng(3)
    strains = np.array([tongue.solve(levels).strains for levels in rng.uniform(0, 0.3, (26, 6))])
    np.save(out / "strains.npy", strains + rng.normal(0, 0.02, strains.shape))
    np.save(out / "edges.npy", gm.simulate_folds([1] * 14))
    vowels = np.concatenate([gm.load_audio(file)[0] for file in files[:400]])
    soundfile.write(out / "long.wav", vowels[: 300 * 50_000], 50_000)
    long, voice = [out / "long.wav"], ["--pascal-per-unit", 1, "--distance-m", 0.3, *folder]

    jobs = {"--help": (["--help"], {})}
    for size, some in (("one file", one), ("1,000 files", many)):
        smile = {"eGeMAPS": ["egemaps", *some]}
        jobs[f"analyze, {size}"] = ["analyze", *some, *table], smile | {"Praat": ["praat", *some]}
        for recipe in ("pathology", "covid_vowels"):
            jobs[f"predict {recipe}, {size}"] = ["predict", out / recipe, *some, *table], smile
    for size, some in (("one file", one), ("5 minutes", long)):
        jobs[f"flow, {size}"] = (
            ["flow", *some, "--out", out / "flow.wav"],
            {"eGeMAPS": ["egemaps", *some]},
        )
        jobs[f"pressure voice, {size}"] = (
            ["pressure", "voice", *some, *voice],
            {"Praat": ["praat", *some]},
        )
    run = ["recipe", "run", "pathology", "--data", svd, *folder]
    jobs["recipe run pathology, SVD"] = run, {"eGeMAPS and scikit-learn": ["detector", *files]}
    neck, video = next(lab.parent.glob("*_neck.flac")), ["--frame-rate", 4000, "--scale-mm", 1]
    alone = {
        "explain pathology": ["explain", out / "pathology", *one, "--out", out / "page.html"],
        "explain covid_vowels": ["explain", out / "covid_vowels", *one, "--out", out / "page.html"],
        "pressure neck, one file": ["pressure", "neck", out / "neck", neck, *table],
        "pressure video, one file": ["pressure", "video", out / "edges.npy", *video, *folder],
        "tongue, 26 frames": ["tongue", out / "tongue", out / "strains.npy", *folder],
    }
    return jobs | {name: (arguments, {}) for name, arguments in alone.items()}


def main():
    with tempfile.TemporaryDirectory() as scratch:
        for name, (ours, rivals) in commands(Path(scratch)).items():
            with tempfile.TemporaryDirectory() as kernels:
                small = not name.endswith(("files", "minutes"))
                first = (
                    f"{wall('glottalml', ours, NUMBA_CACHE_DIR=kernels):5.1f} s" if small else ""
                )
            warm = min(wall("glottalml", ours) for _ in range(2))
            line = f"{name:36}first {first:8} then {warm:6.2f} s"
            for rival, arguments in rivals.items():
                theirs = min(wall("benchmarks.peer_commands", arguments) for _ in range(1 + small))
                line += f"; {theirs / warm:.1f}× {rival} ({theirs:.2f} s)"
            print(line, flush=True)


if __name__ == "__main__":
    main()
