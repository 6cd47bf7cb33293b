"""The simulate-and-invert pipeline, and `pressure video`. All of it is synthetic."""

import json
from importlib import resources

import numpy as np
import pytest
import soxr

import glottalml as gm
from benchmarks.six_mass import draws
from glottalml.physics.six_mass import oscillates
from glottalml.tasks import parallel
from glottalml.tasks.inverse import simulation
from glottalml.tasks.inverse.forward import forward_model
from glottalml.tasks.inverse.video import shipped_model
from tests.test_six_mass import UNEVEN
from tests.voices import command, read_rows, write_rows

QUICK = {
    "simulations.training": 6000,
    "simulations.held_out": 3000,
    "network.blocks": 1,
    "training.batch_size": 64,
}
EDGES = np.maximum(gm.simulate_folds(*UNEVEN), 0)  # at 1,200 Pa
SIGNED = EDGES * np.repeat([[-1], [1]], 3, axis=0)


pytestmark = pytest.mark.usefixtures("own_folder")


def test_the_recipe_learns_and_sizes_its_intervals(tmp_path):
    settings = QUICK | {
        "simulations.smaller": [1000],
        "simulations.smaller_epochs": 10,
        "simulations.rival_epochs": 1,
    }
    metrics = gm.run_recipe(gm.load_recipe("six_mass", settings), out="run", jobs=1).metrics
    pressure, (full, small, paper) = (
        metrics["targets"][0],
        (each["mae"] for each in metrics["networks"]),
    )
    assert metrics["synthetic"] and len(metrics["targets"]) == 14 and full < small < paper / 2
    assert pressure["mae"] < 200 and 750 < pressure["constant_mae"] < 900
    assert all(0.85 < each["coverage"] < 0.95 for each in metrics["targets"])
    rows = [row for row in read_rows("run/predictions.csv") if row["target"] == "pressure_pa"]
    assert np.mean(
        [abs(float(row["truth"]) - float(row["estimate"])) for row in rows]
    ) == pytest.approx(pressure["mae"])
    kept = gm.load_model("run/inverse.model")
    recorded = simulation.recorded_cases(kept.forward, 0, simulation.TEST, 100)[1]
    assert kept.estimate(recorded).values[0, 0] == pytest.approx(
        float(rows[0]["estimate"]), rel=1e-5
    )


def test_simulations_resume_and_ignore_the_number_of_workers(tmp_path, monkeypatch):
    model = forward_model("six_mass", {})
    monkeypatch.setattr(type(model), "batches_per_chunk", 2)
    alone = simulation.training_cases(model, 0, 1200, 1)
    first, damaged, *others = sorted(tmp_path.glob("cache/*/simulations/*/*"))
    stamp = first.stat().st_mtime_ns
    damaged.write_bytes(damaged.read_bytes()[:-500])
    for chunk in others:
        chunk.unlink()
    monkeypatch.setattr(parallel, "_WORTH_WORKERS_S", -1)
    resumed = simulation.training_cases(model, 0, 1200, 2)
    assert (
        all((alone[key] == resumed[key]).all() for key in alone)
        and first.stat().st_mtime_ns == stamp
    )
    other = simulation.training_cases(forward_model("six_mass", {"noise": 0.3}), 0, 1200, 1)
    assert (other["features"] != alone["features"]).any()


def test_the_rest_positions_follow_a_users_trajectories():
    q, rest = draws(60, 0)
    np.save("mine.npy", 20 * gm.simulate_folds(q / q, rest + 0.5))
    settings = QUICK | {
        "simulations.training": 500,
        "simulations.held_out": 200,
        "options.scale_mm": 0.05,
    }
    command("train", "six_mass", "--data", "mine.npy", "--out", "model", settings=settings)
    drawn = gm.load_model("model").forward.rest.draw(np.random.default_rng(0), 1000)
    assert drawn.mean() == pytest.approx(np.load("mine.npy").mean() / 20, abs=0.02)
    assert (
        command(
            "pressure",
            "video",
            "mine.npy",
            "--scale-mm",
            0.05,
            "--frame-rate",
            100,
            "--model",
            "model",
            "--out",
            "out",
        ).exit_code
        == 1
    )
    assert (
        "options.nose"
        in command("train", "six_mass", "--out", "other", settings={"options.nose": 1}).stderr
    )


def test_the_shipped_weights_still_match_the_simulator():
    model = shipped_model()
    truth, recorded = simulation.recorded_cases(model.forward, 987, simulation.TEST, 2000)
    found = model.estimate(recorded)
    assert np.abs(found.values - truth)[:, 0].mean() < 34
    assert np.abs(((found.low <= truth) & (truth <= found.high)).mean(axis=0) - 0.9).max() < 0.04
    assert len((resources.files("glottalml.recipes") / "six_mass_shipped.model").read_bytes()) < 2e6
    recipe = gm.load_recipe("six_mass_shipped")
    assert (model.recipe.simulations, model.recipe.training) == (
        recipe.simulations,
        recipe.training,
    )


def test_a_mirrored_larynx_gets_the_mirrored_estimate():
    row, mirrored = (
        gm.estimate_folds(edges, 4000).row for edges in (EDGES, EDGES[[3, 4, 5, 0, 1, 2]])
    )
    assert (
        mirrored["pressure_pa"],
        mirrored["mass_rm_g"],
        mirrored["mass_asymmetry"],
    ) == pytest.approx((row["pressure_pa"], row["mass_lm_g"], -row["mass_asymmetry"]))
    assert (
        row["pressure_pa"] == pytest.approx(1200, rel=0.06)
        and row["mismatch"] < 0.4
        and not row["flag"]
    )
    assert row["stiffness_la_n_m"] == pytest.approx(1.3 * 80 / 3, rel=0.25) and row[
        "mass_lp_g"
    ] == pytest.approx(0.125 / 3 / 1.2, rel=0.25)


def test_motion_that_no_larynx_made_is_flagged():
    rng, t = np.random.default_rng(0), np.arange(700) / 4000
    strange = [
        0.5 + 0.2 * rng.standard_normal((6, 700)),
        4 * EDGES,
        0.5 + 0.4 * np.sin(2 * np.pi * 600 * t + rng.uniform(0, 6, (6, 1))),
    ]
    assert all(gm.estimate_folds(edges, 4000).row["flag"] for edges in strange)
    edges = gm.simulate_folds(*draws(100, 3))
    assert (
        np.mean(
            [bool(gm.estimate_folds(each, 4000).row["flag"]) for each in edges[oscillates(edges)]]
        )
        < 0.1
    )


def test_files_as_labs_save_them(tmp_path):
    np.save("stack.npy", np.stack([SIGNED.T, -SIGNED.T]) / 0.05)
    np.savez(
        "fast.npz",
        trajectories=soxr.resample(EDGES.T, 4000, 10000)[50:-50],
        frame_rate=10000,
        scale_mm=1,
    )
    names = [
        f"{side} {place} (mm)"
        for side in ("Left", "Right")
        for place in ("posterior", "medial", "anterior")
    ]
    lines = [
        ";".join(f"{value:.4f}".replace(".", ",") for value in (k / 2, *frame))
        for k, frame in enumerate(SIGNED.T[::2])
    ]
    (tmp_path / "slow.csv").write_text(
        "\n".join(["Larynx 3", "", ";".join(["Time ms", *names]), *lines])
    )
    write_rows(
        "refs.csv", [{"path": name, "pressure_pa": 1200} for name in ("stack.npy#2", "slow.csv")]
    )
    result = command(
        "pressure",
        "video",
        ".",
        "absent.csv",
        "--scale-mm",
        0.05,
        "--frame-rate",
        4000,
        "--measures",
        "refs.csv",
        "--out",
        "out",
    )
    *rows, absent = read_rows("out/parameters.csv")
    assert result.exit_code == 0 and absent["status"] == "no such file"
    assert [float(row["pressure_pa"]) for row in rows] == pytest.approx([1200] * 4, rel=0.08)
    assert rows[2]["pressure_pa"] == rows[3]["pressure_pa"] and all(
        (tmp_path / "out" / row["plot"]).exists() for row in rows
    )
    error = json.loads((tmp_path / "out/metrics.json").read_bytes())["error"]
    assert error["mae"]["value"] == pytest.approx(
        np.mean([abs(float(rows[k]["pressure_pa"]) - 1200) for k in (1, 3)]), abs=1e-3
    )


@pytest.mark.parametrize(
    ("array", "options", "cause"),
    [
        (EDGES * 20, ("--frame-rate", 4000), "has no scale"),
        (EDGES * 20, ("--frame-rate", 4000, "--scale-mm", 1), "pixels need their scale"),
        (EDGES, ("--scale-mm", 1), "has no frame rate"),
        (EDGES[:, :50], ("--frame-rate", 4000, "--scale-mm", 1), "too short"),
        (EDGES / 1000, ("--frame-rate", 4000, "--scale-mm", 1), "do not oscillate"),
        (EDGES[:4], ("--frame-rate", 4000, "--scale-mm", 1), "has shape (4, 700)"),
        (
            np.where(np.arange(700) == 8, np.nan, EDGES),
            ("--frame-rate", 4000, "--scale-mm", 1),
            "missing value in frame 9",
        ),
    ],
)
def test_bad_trajectories_get_their_cause(array, options, cause):
    np.save("a.npy", array)
    result = command("pressure", "video", "a.npy", *options, "--out", "out")
    assert result.exit_code == 1 and cause in result.stderr


def test_the_intervals_allow_for_tracing_noise_and_pixels():
    q, rest = draws(200, 7)
    edges = gm.simulate_folds(q, rest)
    kept, noise = (
        edges.std(axis=2).mean(axis=1) > 0.05,
        np.random.default_rng(0).standard_normal(edges.shape),
    )
    traced = np.round((np.maximum(edges, 0) + 0.02 * noise) / 0.04) * 0.04
    rows = [gm.estimate_folds(each, 4000).row for each in traced[kept]]
    covered = [
        row["pressure_pa_low"] < 800 * truth < row["pressure_pa_high"]
        for row, truth in zip(rows, q[kept, 12], strict=True)
    ]
    assert np.mean(covered) > 0.8 and np.mean([bool(row["flag"]) for row in rows]) < 0.05
