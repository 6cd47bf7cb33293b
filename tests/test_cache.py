"""The cache, and resuming. Whatever happens to an entry, the results stay the same."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

import glottalml as gm
from glottalml.io import cache
from glottalml.tasks.streams import extraction, store, trials
from tests.voices import RATE, SMALL, command, read_rows, vowel

pytestmark = pytest.mark.usefixtures("own_folder")
TINY = SMALL | {"training.epochs": 3}


def entries(kind):
    return sorted((cache.cache_root() / kind).glob("*/[!.]*"))


def predictions(corpus, name="covid_vowels", **settings):
    recipe = gm.load_recipe(name, TINY | settings)
    return read_rows(
        gm.run_recipe(recipe, corpus, "run", jobs=1, overwrite=True).folder / "predictions.csv"
    )


def refuse(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_second_run_repeats_nothing_and_a_damaged_entry_is_made_again(corpus, monkeypatch):
    first = predictions(corpus)
    with monkeypatch.context() as patch:
        patch.setattr(extraction, "_extract", refuse)
        patch.setattr(trials, "train_detector", refuse)
        assert predictions(shutil.copytree(corpus.parent, "moved") + "/manifest.csv") == first
    cut, flipped, swapped, emptied, other, *_ = entries("features")
    cut.write_bytes(cut.read_bytes()[:-9])
    for file in (flipped, entries("folds")[0]):
        file.write_bytes(file.read_bytes()[:-900] + b"\x3c" * 900)
    swapped.write_bytes(other.read_bytes())
    emptied.write_bytes(b"")
    assert predictions(corpus) == first
    assert predictions(corpus, **{"frames.inverse_filter": "qcp"}) != first


def test_frames_on_disk_give_what_frames_in_memory_do(corpus, monkeypatch):
    monkeypatch.setenv("GLOTTALML_CACHE", "off")
    in_memory = predictions(corpus)
    monkeypatch.setattr(store, "_IN_MEMORY_BYTES", 100_000)
    assert predictions(corpus) == in_memory


def test_an_entry_follows_the_content_and_not_the_name():
    def f0(hz):
        soundfile.write("a.wav", vowel(f0=hz), RATE)
        os.utime("a.wav", (0, 0))
        command("analyze", "a.wav", "--out", "table.csv")
        return Path("table.csv").read_bytes()

    tables = [f0(hz) for hz in (120, 200, 120)]
    assert tables[0] == tables[2] != tables[1] and len(entries("features")) == 2


def test_a_full_or_unusable_cache_only_slows(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", refuse)
        assert cache.cached("features", "abc", lambda: {"x": np.ones(2)})["x"].sum() == 2
    assert not [path for path in cache.cache_root().rglob("*") if path.is_file()]
    Path("file").touch()
    monkeypatch.setenv("GLOTTALML_CACHE", "file")
    with cache.scratch_folder() as scratch:
        assert cache.cached("features", "abc", lambda: {"x": 1}) == {"x": 1} and scratch.is_dir()


def test_the_cache_is_private_and_can_be_seen_and_cleared():
    Path("cache/features").mkdir(parents=True)
    cache.cached("features", "abc", lambda: {"x": np.ones(250_000)})
    assert not any(
        path.stat().st_mode & 0o077 for path in (cache.cache_root(), *entries("features"))
    )
    assert f"{cache.cache_root()}\n       2.0 MB  features" in command("cache").stdout
    assert "2.0 MB" in command("cache", "clear").stdout
    assert not entries("features") and Path("cache/features").exists()


def test_a_killed_run_resumes(corpus, monkeypatch):
    arguments = ["recipe", "run", "pathology", "--data", corpus, "--out", "killed", "--jobs", "1"]
    with subprocess.Popen([sys.executable, "-m", "glottalml", *arguments]) as process:
        while len(entries("features")) < 10 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    finished = {file: file.stat().st_mtime_ns for file in entries("features")}
    assert process.returncode == -signal.SIGKILL and command(*arguments).exit_code == 0
    assert finished == {file: file.stat().st_mtime_ns for file in finished}
    monkeypatch.setenv("GLOTTALML_CACHE", "off")
    assert read_rows("killed/predictions.csv") == predictions(corpus, "pathology")
