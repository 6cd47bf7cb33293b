"""A recording that is measured in stretches gives what it would give whole."""

import numpy as np
import pytest
import soundfile

import glottalml as gm
from glottalml.dsp import stretches
from glottalml.io import audio, decoding
from tests.voices import command, read_rows, speaker_voice

RATE = 22_050
pytestmark = pytest.mark.usefixtures("own_folder")


@pytest.fixture(scope="module")
def talk():
    """Inverted vowels around a pause that holds only a faint hum, after digital silence."""
    vowels = [speaker_voice(k, seconds=1.3, rate=RATE, wander=0.01) for k in range(8)]
    hum = 1e-3 * np.sin(2 * np.pi * 100 * np.arange(8 * RATE) / RATE)
    sound = -np.concatenate([*vowels[:5], hum, *vowels[5:]])
    return np.pad(sound, (RATE // 2, 0)).astype(np.float32)


@pytest.mark.parametrize(
    "calibration", [gm.Calibration(20, 0.3), gm.Calibration(ml_per_s_per_unit=500)]
)
def test_measures(talk, calibration, monkeypatch):
    signal = np.cumsum(talk) / 50 + 1 if calibration.ml_per_s_per_unit else talk
    whole = gm.analyze_in_detail(signal, RATE, calibration=calibration)
    monkeypatch.setattr(stretches, "STRETCH_S", 3)
    joined = gm.analyze_in_detail(signal, RATE, calibration=calibration)
    loose = {"alpha", "beta", "delta", "fit_residual", "shr", "jitter_percent", "shimmer_percent"}
    assert [joined.row.pop(name) for name in ("status", "notes")] == [
        whole.row.pop(name) for name in ("status", "notes")
    ]
    for name, value in whole.row.items():
        assert joined.row[name] == pytest.approx(
            value, rel=0.15 if name in loose else 0.02, abs=0.01
        ), name
    assert list(joined.row) == list(whole.row) and len(joined.closures) == pytest.approx(
        len(whole.closures), abs=8
    )
    assert np.median(np.abs(joined.closures[:, None] - whole.closures).min(axis=1)) < 5e-5
    assert np.diff(joined.frames["time_s"]) == pytest.approx(0.01)
    assert np.isnan(joined.frames["f0_hz"][750:1400]).all()


def test_the_commands(talk, monkeypatch):
    soundfile.write("talk.flac", np.column_stack([talk, -talk]), RATE, "PCM_24")
    whole = gm.inverse_filter(talk, RATE)
    monkeypatch.setattr(stretches, "STRETCH_S", 3)
    for module, name in ((audio, "_IN_MEMORY_BYTES"), (audio, "_BLOCK"), (decoding, "_BLOCK")):
        monkeypatch.setattr(module, name, 50_000)
    command("flow", "talk.flac", "--out", "flow.wav")
    flow = soundfile.read("flow.wav")[0]
    assert np.corrcoef(flow, whole)[0, 1] > 0.995 and np.abs(flow).max() == pytest.approx(0.9)
    command("analyze", "talk.flac", "--out", "table.csv", "--pictures", ".", "--textgrids", ".")
    (row,) = read_rows("table.csv")
    assert row["status"] == "ok" and float(row["f0_hz"]) == pytest.approx(
        gm.analyze(talk, RATE)["f0_hz"]
    )


@pytest.mark.parametrize(("level", "cause"), [(0, "silent"), (0.1, "no voicing")])
def test_no_voice(level, cause, monkeypatch):
    monkeypatch.setattr(stretches, "STRETCH_S", 2)
    row = gm.analyze(level * np.random.default_rng(0).standard_normal(5 * RATE), RATE)
    assert row["status"].startswith(cause) and np.isnan(row["f0_hz"])
