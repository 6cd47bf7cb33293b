"""The recipe `pressure_voice`, its shipped weights and `pressure voice`, on synthetic voices."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from scipy.stats import linregress

import glottalml as gm
from benchmarks.voice import filed_voices, realism
from glottalml.measures.calibration import pascals_per_unit
from glottalml.tasks.inverse import simulation
from glottalml.tasks.inverse.forward import forward_model
from glottalml.tasks.inverse.voice import shipped_model
from tests.voices import command

RATE, PLATEAUS = 20_000, np.array([1700, 1500, 1200, 900, 700, 600])
MICROPHONE = "--microphone", 1, "--pascal-per-unit", 10, "--distance-m", 0.3
MASK = "--flow", 2, "--ml-per-s-per-unit", 5000
MOUTH = "--intraoral", 3, "--intraoral-pa-per-unit", 4000
TONE = np.pad(np.sqrt(2) * 1.0024 / 10 * np.sin(2 * np.pi * np.arange(RATE) / 20), 5000)  # 94 dB

pytestmark = pytest.mark.usefixtures("own_folder")


def spoken_syllables():
    """Five of /pa/ as microphone, mask and intraoral pressure, each over its full scale."""
    parts, rng = [], np.random.default_rng(0)
    for k, plateau in enumerate(PLATEAUS):
        parts.append(np.outer(np.minimum(1, 3 * np.hanning(3000)), [0, 0, plateau]))
        if k < 5:
            voice = gm.simulate_voice(PLATEAUS[k : k + 2].mean(), 3, seconds=0.45, inertance=600)
            vowel = np.column_stack([voice.sound_pa, voice.oral_flow_ml_s, np.zeros(9000)])[2000:]
            parts.append(vowel * np.minimum(1, 40 * np.hanning(7000))[:, None])
    signals = np.pad(np.vstack(parts), ((4000, 4000), (0, 0)))
    return (signals + [1e-4, 1, 3] * rng.standard_normal(signals.shape)) / [10, 5000, 4000]


@pytest.fixture(scope="module")
def syllables():
    return spoken_syllables()


def estimate(channels, *options, rate=RATE):
    soundfile.write("pa.wav", channels, rate, "FLOAT")
    result = command("pressure", "voice", "pa.wav", "--out", "out", "--overwrite", *options)
    return pd.read_csv("out/estimates.csv") if result.exit_code == 0 else result.stderr


def test_the_recipe_learns_on_other_folds_than_it_tests():
    settings = {"simulations.training": 2400, "simulations.held_out": 320, "simulations.further": 0}
    recipe = gm.load_recipe("pressure_voice", settings | {"training.batch_size": 64})
    metrics = gm.run_recipe(recipe, out="run", jobs=1).metrics
    errors, targets = metrics["tests"][0]["errors"], {t["name"]: t for t in metrics["targets"]}
    assert (
        errors["default"] < 220 < errors["a regression on SPL alone"] < errors["a constant guess"]
    )
    assert len(targets) == 9 and not targets["body_depth_mm"]["learned"] and metrics["synthetic"]
    tested = pd.read_csv("run/predictions.csv").query("target == 'length_mm'")["truth"].unique()
    trained = simulation.training_cases(forward_model("continuum", {}), 0, 2400, 1)["controls"]
    assert np.abs(tested[:, None] - trained[:, 2]).min() > 1e-5


def test_the_shipped_weights_still_match_the_simulator():
    errors, covered = [], []
    for truth, channels in list(filed_voices({}, 960, 99))[::3]:
        sound, flow = (channels * [100, 20_000]).T
        try:
            found = [gm.estimate_voice(sound, RATE, 0.3, mask) for mask in (flow, None)]
        except gm.InputError:
            continue
        errors.append([abs(np.median(each["pressure_pa"]) - truth) for each in found])
        covered.append(
            [each["pressure_pa_low"][0] <= truth <= each["pressure_pa_high"][0] for each in found]
        )
    masked, alone = np.mean(errors, axis=0)
    assert len(errors) > 200 and masked < 200 and masked < alone < 250
    assert np.mean(covered, axis=0) == pytest.approx([0.9, 0.9], abs=0.06)
    recipe, shipped = gm.load_recipe("pressure_voice_shipped"), shipped_model().recipe
    assert (shipped.simulations, shipped.training) == (recipe.simulations, recipe.training)


def test_healthy_voices_are_inside_the_simulated_range(data):
    assert realism().mean() >= 0.9


def test_syllables_are_scored_against_the_intraoral_pressure(syllables):
    table = estimate(syllables, *MICROPHONE, *MASK, *MOUTH)
    metrics, scored = (
        json.loads(Path("out/metrics.json").read_bytes()),
        table.dropna(subset="reference_pa"),
    )
    error, line = metrics["error"], linregress(scored["reference_pa"], scored["pressure_pa"])
    on_line = np.interp(
        scored["time_s"],
        0.2 + np.add.outer(0.5 * np.arange(6), [0, 0.15]).ravel(),
        PLATEAUS.repeat(2),
    )
    assert scored["reference_pa"].to_numpy() == pytest.approx(on_line, rel=0.03)
    assert (error["slope"], error["r2"]) == pytest.approx((line.slope, line.rvalue**2))
    assert error["mape_percent"] == pytest.approx(
        100 * (scored["pressure_pa"] / scored["reference_pa"] - 1).abs().mean()
    )
    assert error["vowels"] == 5 and error["mae"]["value"] < 250 and error["r2"] > 0.7
    assert "angle_deg_low" in table and not {"cover_depth_mm", "body_depth_mm"} & set(table)
    assert "unmeasured" in Path("out/report.html").read_text() and Path("out/pressure.png").exists()
    alone = estimate(syllables, *MICROPHONE)
    widths = [
        (each["pressure_pa_high"] - each["pressure_pa_low"]).mean() for each in (table, alone)
    ]
    assert widths[0] < widths[1]


def test_the_way_of_recording_hardly_matters(syllables):
    usual = estimate(syllables, *MICROPHONE, *MASK)["pressure_pa"].median()
    soundfile.write("tone.wav", TONE, RATE)
    by_tone = "--microphone", 1, "--tone", "tone.wav", "--tone-db", 94, "--distance-m", 0.15
    turned = soxr.resample(syllables * [-2, -1, 1], RATE, 44_100)
    assert estimate(turned, *by_tone, *MASK, rate=44_100)["pressure_pa"].median() == pytest.approx(
        usual, rel=0.04
    )
    for wrong in (np.clip(TONE, -0.1, 0.1), np.random.default_rng(0).standard_normal(RATE)):
        with pytest.raises(gm.InputError, match="tone"):
            pascals_per_unit(wrong, RATE, 94)


def test_what_the_model_never_met_is_flagged(syllables):
    assert estimate(syllables, *MICROPHONE)["outside"].notna().mean() < 0.1
    assert (estimate(syllables.clip(-0.005, 0.005), *MICROPHONE)["outside"] == "clipped").all()
    assert estimate(syllables, *MICROPHONE, rate=4 * RATE)["outside"].notna().mean() > 0.8


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--microphone", 1), "--pascal-per-unit, or --tone with --tone-db, and --distance-m"),
        (MICROPHONE[:4], "--distance-m"),
        (MICROPHONE[2:], "needs a channel named"),
        ((*MICROPHONE[:5], 30), "give it in metres"),
        ((*MICROPHONE, "--pascal-per-unit", 1e5), "check the microphone's calibration"),
        ((*MICROPHONE, *MASK[:2]), "--ml-per-s-per-unit"),
        ((*MICROPHONE, *MASK[:3], 5), "check the channels and both calibrations"),
    ],
)
def test_without_a_right_calibration_there_is_no_pressure(syllables, options, cause):
    message = estimate(syllables, *options)
    assert cause in message and "pa.wav" in message and not Path("out").exists()
