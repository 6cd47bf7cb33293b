"""Recipes on a real Dask scheduler with two worker processes, all on this machine."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import glottalml as gm
from glottalml.tasks import cluster, parallel
from tests.test_cache import TINY, entries
from tests.voices import command, read_rows

pytestmark = pytest.mark.usefixtures("own_folder")


@pytest.fixture
def dask(tmp_path):
    """The scheduler's address and the workers, which run in another folder and have no nanny."""
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, **local) as scheduler, Client(scheduler) as client:
        start = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        start += ["--host", "127.0.0.1", "--nthreads", "2", "--no-nanny", "--no-dashboard"]
        start += ["--dashboard-address", "127.0.0.1:0"]
        workers = [subprocess.Popen(start, cwd=tmp_path.parent) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield scheduler.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_the_same_results_even_if_a_worker_is_killed(dask, corpus, monkeypatch):
    (address, workers), killed_after = dask, []

    def kill_midway():
        while len(entries("features")) < 12 and workers[0].poll() is None:
            time.sleep(0.005)
        workers[0].kill()
        killed_after.append(len(entries("features")))

    shutil.copytree(corpus.parent, "data")
    threading.Thread(target=kill_midway, daemon=True).start()
    run = "recipe", "run", "covid_vowels", "--data", "data/manifest.csv"
    assert command(*run, "--out", "cluster", "--scheduler", address, settings=TINY).exit_code == 0
    assert killed_after[0] < 48
    with parallel.on_cluster(address):
        assert list(parallel.map_jobs(lambda _: os.getpid(), [0], 1, "")) == [workers[1].pid]
    small = {"simulations.training": 600, "simulations.held_out": 200, "training.epochs": 1}
    gm.train(gm.load_recipe("six_mass", small), scheduler=address).save("cluster.model")

    monkeypatch.setenv("GLOTTALML_CACHE", "off")
    command(*run, "--out", "here", "--jobs", 1, settings=TINY)
    assert read_rows("cluster/predictions.csv") == read_rows("here/predictions.csv")
    assert Path("cluster/metrics.json").read_bytes() == Path("here/metrics.json").read_bytes()
    here = gm.train(gm.load_recipe("six_mass", small), jobs=1)
    assert (gm.load_model("cluster.model").reach == here.reach).all()


def test_an_absent_scheduler_gets_one_line(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_S", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = command("recipe", "run", "pathology", "--scheduler", address)
    assert result.stderr == f"Error: {address}: no Dask scheduler answers at this address\n"


def test_reused_workers_follow_the_working_folder(monkeypatch):
    for name in "ab":
        Path(name).mkdir()
        monkeypatch.chdir(name)
        found = parallel.map_jobs(os.path.abspath, ["x", "y"], 2, "", slow=True)
        assert list(found) == [os.path.abspath("x"), os.path.abspath("y")]
