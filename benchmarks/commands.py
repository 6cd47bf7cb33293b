"""Wall time of whole commands from a cold start, on one file and on a thousand."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import data_folder


def run(*arguments):
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "glottalml", *map(str, arguments)], check=True, capture_output=True
    )
    return time.perf_counter() - start


if __name__ == "__main__":
    files = sorted(data_folder().resolve().glob("svd/*.wav"))
    one, thousand = files[0], (files * 3)[:1000]
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        jobs = {
            "--help": ["--help"],
            "flow, one file": ["flow", one, "--out", out / "flow.wav"],
            "analyze, one file": ["analyze", one, "--out", out / "table.csv"],
            "analyze, 1,000 files": ["analyze", *thousand, "--out", out / "table.csv"],
        }
        for recipe in ("covid_vowels", "pathology"):
            model = out / recipe
            run("train", recipe, "--data", data_folder() / "minsk", "--out", model)
            jobs[f"predict {recipe}, one file"] = [
                "predict",
                model,
                one,
                "--out",
                out / "table.csv",
            ]
            jobs[f"predict {recipe}, 1,000 files"] = [
                "predict",
                model,
                *thousand,
                "--out",
                out / "table.csv",
            ]
            jobs[f"explain {recipe}"] = ["explain", model, one, "--out", out / "page.html"]
        for name, arguments in jobs.items():
            print(f"{name:36}{min(run(*arguments) for _ in range(2)):6.2f} s", flush=True)
