"""Pressure from the neck and from the attention network. All of it is synthetic."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import glottalml as gm
from glottalml.physics import two_mass
from glottalml.physics.lab_session import Speaker
from glottalml.physics.neck import neck_acceleration
from tests.voices import RATE, SMALL, command, read_rows, speaker_voice, write_corpus

FIRST = Speaker.draw(0, np.random.default_rng([5, 0]))  # of the fixture `lab`


def sustained(pressures):
    """The first speaker's neck during one long vowel that no calibration heard, at 11,025 Hz."""
    larynx, rng = (
        replace(two_mass.QUALITIES["modal"], tension=FIRST.tension * 1.08),
        np.random.default_rng(0),
    )
    flow = two_mass.phonate(larynx, pressures, 0.014, rng).glottal
    sensed = soxr.resample(
        neck_acceleration(1e6 * flow, 40000, FIRST.neck, FIRST.wall), 40000, 11025
    )
    return sensed + 0.5 * rng.standard_normal(len(sensed))


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def test_the_neck_recipe_beats_rms_with_honest_intervals(lab, tmp_path):
    metrics = gm.run_recipe("pressure_neck", lab, tmp_path, jobs=1).metrics
    rows = read_rows(tmp_path / "predictions.csv")
    errors = {
        (row["qualities"], row["name"]): row["rmse"]["value"] for row in metrics["comparison"]
    }
    assert (
        metrics["synthetic"]
        and {row["target"] for row in rows} == {"pressure_pa"}
        and len(rows) > 700
    )
    assert len({(row["string"], row["fold"]) for row in rows}) == 90
    assert metrics["error"]["mae"]["value"] == pytest.approx(
        np.abs(column(rows, "truth") - column(rows, "estimate")).mean()
    )
    assert metrics["error"]["mae"]["value"] < 150 and 0.85 < metrics["coverage"] < 0.95
    assert (
        metrics["error"]["rmse"]["value"]
        < errors["all", "stepwise, one filter per speaker"]
        < errors["all", "RMS alone"]
    )
    assert (
        metrics["error"]["rmse"]["value"] < 0.75 * errors["all", "RMS alone"]
        and errors["modal", "RMS alone"] < errors["all", "RMS alone"]
    )


def test_a_track_follows_the_lungs_across_stretches_and_pauses(calibration, tmp_path):
    t = np.arange(70 * 40000) / 40000
    lungs = (900 + 400 * np.sin(t)) * ((t < 40) | (t > 50))
    soundfile.write(tmp_path / "day.wav", sustained(lungs) / 50_000, 11025, "PCM_24")
    command("pressure", "neck", calibration, tmp_path / "day.wav", "--out", tmp_path / "track.csv")
    rows = read_rows(tmp_path / "track.csv")
    times, estimate = column(rows, "time_s"), column(rows, "pressure_pa")
    np.testing.assert_allclose(np.diff(times[times < 39]), 0.1)
    assert not ((times > 40.2) & (times < 49.9)).any() and times[-1] > 69.7
    assert np.median(np.abs(estimate / (900 + 400 * np.sin(times)) - 1)) < 0.08
    np.testing.assert_allclose(column(rows, "pressure_cmh2o"), estimate / 98.0665, atol=0.01)
    assert (column(rows, "low_pa") < estimate).all() and np.mean(
        [bool(row["outside"]) for row in rows]
    ) < 0.05


def test_a_shout_is_flagged_and_noise_is_no_voice(calibration):
    model = gm.load_model(calibration)
    assert np.mean(model.track(sustained(np.full(80000, 5000.0)), 11025)["outside"] != "") > 0.9
    assert (
        len(model.track(100 * np.random.default_rng(0).standard_normal(110250), 11025)["time_s"])
        == 0
    )


def test_the_command_names_what_is_wrong(calibration, models, lab, tmp_path):
    recording, out = lab.parent / "synthetic001_modal_a_low_neck.flac", tmp_path / "track.csv"
    cases = {
        "unlike the calibration": ("pressure", "neck", calibration, recording, "--unit", "m/s2"),
        "unknown unit 'volts'": ("pressure", "neck", calibration, recording, "--unit", "volts"),
        "needs a channel named": (
            "pressure",
            "neck",
            calibration,
            lab.parent / "synthetic001_modal_a_low.flac",
        ),
        "is not a neck sensor's": ("pressure", "neck", models / "pathology", recording),
        "use `glottalml pressure`": ("predict", calibration, recording),
        "--set data.speaker=synthetic001": ("train", "pressure_neck", "--data", lab),
    }
    for cause, arguments in cases.items():
        assert cause in command(*arguments, "--out", out).stderr
    assert not list(tmp_path.iterdir())


def test_the_attention_recipe_beats_its_baselines(lab, tmp_path):
    recipe = gm.load_recipe(
        "pressure_attention", {"network.filters": 8, "training.epochs": 8, "data.vowels": "a,i"}
    )
    metrics = gm.run_recipe(recipe, lab, tmp_path, jobs=1).metrics
    rows = read_rows(tmp_path / "predictions.csv")
    network, constant, level = (row["rmse"]["value"] for row in metrics["comparison"])
    assert (
        len({(row["speaker"], row["fold"]) for row in rows}) == 3
        and rows[0]["target"] == "pressure_pa"
    )
    assert network < level < constant and "Bland–Altman" in (tmp_path / "report.html").read_text(
        encoding="utf-8"
    )


def test_level_counts_only_when_it_is_calibrated(tmp_path):
    """The target is the level in Pa, which each file hides behind a gain of its own."""
    levels, gains = np.random.default_rng(0).uniform(0.2, 1, (2, 30))
    voices = [
        (
            speaker_voice(k, f0=120 + k),
            {"speaker": k, "Level (Pa)": levels[k], "scale": levels[k] / gains[k]},
        )
        for k in range(30)
    ]
    manifest = write_corpus(
        tmp_path / "corpus",
        [(gain * x / x.std() / 8, cells) for gain, (x, cells) in zip(gains, voices, strict=True)],
    )
    settings = SMALL | {"data.target": "Level (Pa)", "frames.streams": "speech"}
    errors = [
        gm.run_recipe(
            gm.load_recipe("covid_vowels", settings | more), manifest, tmp_path / str(k), jobs=1
        ).metrics["error"]["rmse"]["value"]
        for k, more in enumerate(({}, {"frames.keep_level": False}))
    ]
    assert errors[0] < 0.4 * levels.std() and errors[1] > 0.8 * levels.std()
    gm.train(gm.load_recipe("covid_vowels", settings), manifest).save(tmp_path / "model")
    model, sound = gm.load_model(tmp_path / "model"), speaker_voice(99)
    assert model.predict(sound / sound.std() / 8, RATE, scale=0.5)["score"] == pytest.approx(
        0.5, abs=0.1
    )
    with pytest.raises(gm.InputError, match="takes scale"):
        model.predict(sound, RATE)


def test_the_regressor_is_a_scikit_learn_estimator():
    rng = np.random.default_rng(0)
    sizes = rng.uniform(100, 900, 80)
    frames = sizes[:, None, None] * rng.standard_normal((80, 2, 200))
    assert (
        gm.AttentionRegressor(filters=8, epochs=30)
        .fit(frames[:60], sizes[:60])
        .score(frames[60:], sizes[60:])
        > 0.85
    )


def test_a_stored_calibration_keeps_its_estimates():
    model = gm.load_model(Path(__file__).parent / "stored/pressure_neck-1.model")
    track = model.track(sustained(np.full(40000, 900.0)), 11025)
    assert np.median(track["pressure_pa"]) == pytest.approx(919, rel=0.01)
