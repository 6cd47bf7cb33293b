import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from sklearn.model_selection import GroupKFold, cross_val_score

import glottalml as gm
from glottalml.io import model_file
from glottalml.models.evidence import train_evidence
from tests.voices import RATE, SMALL, command, read_rows, speaker_voice, write_rows

RECIPES = pytest.mark.parametrize("name", ["covid_vowels", "pathology"])
NEW = [speaker_voice(k, k % 2) for k in range(200, 206)]


@RECIPES
def test_a_saved_model_scores_alike_in_a_new_process(name, corpus, tmp_path):
    model = gm.train(gm.load_recipe(name, SMALL), corpus, jobs=1)
    model.save(tmp_path / "model")
    for k, sound in enumerate([*NEW, np.zeros(RATE)]):
        soundfile.write(tmp_path / f"{k}.wav", sound, RATE, "FLOAT")
    subprocess.run(
        [sys.executable, "-m", "glottalml", "predict", "model", ".", "--out", "s.csv"],
        cwd=tmp_path,
        check=True,
    )
    *rows, silent = read_rows(tmp_path / "s.csv")
    assert [float(row["score"]) for row in rows] == pytest.approx(
        [model.predict(x, RATE)["score"] for x in NEW], abs=1e-8
    )
    assert [row["decision"] for row in rows] == ["healthy", "positive"] * 3
    assert (silent["status"], silent["score"]) == ("silent", "")
    assert str(corpus.parent).encode() not in (tmp_path / "model").read_bytes()


@RECIPES
def test_scores_ignore_gain_polarity_and_padding(name, models):
    model, sound = gm.load_model(models / name), speaker_voice(7, snr_db=29, wander=0.012)
    scores = [
        model.predict(x, RATE)["score"] for x in (sound, -0.01 * sound, np.pad(sound, (1234, 999)))
    ]
    assert np.ptp(scores) < 0.01


def test_a_wideband_model_scores_a_recording_at_8_khz(models):
    model = gm.load_model(models / "pathology")
    narrow = [model.predict(soxr.resample(x, RATE, 8000), 8000)["score"] for x in NEW]
    assert narrow == pytest.approx([model.predict(x, RATE)["score"] for x in NEW], abs=0.1)


def test_damaged_and_newer_files_get_a_clear_error(models, tmp_path, monkeypatch):
    whole = (models / "pathology").read_bytes()
    for content in (
        whole[:-100],
        whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:],
        b"",
        b"\x80\x04 a pickle",
    ):
        (tmp_path / "model").write_bytes(content)
        with pytest.raises(gm.InputError, match="model: is damaged"):
            gm.load_model(tmp_path / "model")
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 2)
        gm.load_model(models / "pathology").save(tmp_path / "model")
    with pytest.raises(gm.InputError, match="newer than this release"):
        gm.load_model(tmp_path / "model")


@pytest.mark.parametrize(
    "row", read_rows(Path(__file__).parent / "stored/scores.csv"), ids=lambda row: row["model"]
)
def test_models_of_every_released_format_keep_their_scores(row):
    model = gm.load_model(Path(__file__).parent / "stored" / row["model"])
    assert model.predict(speaker_voice(int(row["speaker"])), RATE)["score"] == pytest.approx(
        float(row["score"]), abs=0.02
    )


def test_age_is_an_input_only_when_asked(corpus, models, tmp_path):
    plain = gm.load_model(models / "pathology")
    assert plain.predict(NEW[0], RATE, age=20) == plain.predict(NEW[0], RATE, age=80)
    arguments = "train", "pathology", "--data", corpus, "--out", tmp_path / "model"
    command(*arguments, settings={"evidence.inputs": "age,sex"})
    assert "already exists" in command(*arguments).stderr
    soundfile.write(tmp_path / "a.wav", NEW[0], RATE)
    manifest = write_rows(
        tmp_path / "m.csv", [{"path": "a.wav", "age": age, "sex": "Female"} for age in (20, 80, "")]
    )
    command("predict", tmp_path / "model", manifest, "--out", tmp_path / "s.csv")
    young, old, unknown = read_rows(tmp_path / "s.csv")
    assert float(young["score"]) != float(old["score"]) and "takes age" in unknown["status"]


def test_an_explanation_adds_up_to_the_score(models):
    model = gm.load_model(models / "pathology")
    found = model.explain(NEW[1], RATE)
    score, linear = found.prediction["score"], model.detector.models[-1]
    total = sum(found.families.values()) + np.diff(linear.bias + np.log(linear.shares))[0]
    assert total == pytest.approx(np.log(score / (1 - score)), abs=1e-4)
    assert sum(row["log_odds"] for row in found.descriptors) == pytest.approx(
        sum(found.families.values())
    )


def test_probabilities_are_calibrated_on_rare_classes():
    rng = np.random.default_rng(0)
    labels = (rng.random(7000) < 0.2).astype(int)
    rows = rng.standard_normal((7000, 60)) + 0.25 * labels[:, None]
    detector = train_evidence(
        rows[:1000], labels[:1000], np.arange(1000), ["x"] * 60, np.zeros(60, bool)
    )
    score, truth = detector.probabilities(rows[1000:])[:, 1], labels[1000:]
    for low, high in ((0, 0.1), (0.1, 0.4), (0.4, 1)):
        band = (low < score) & (score <= high)
        assert score[band].mean() == pytest.approx(truth[band].mean(), abs=0.07)
    positive = score > detector.thresholds[1]
    assert positive[truth == 1].mean() == pytest.approx(1 - positive[truth == 0].mean(), abs=0.12)


def test_both_classifiers_take_voices_in_scikit_learn(corpus):
    rows = read_rows(corpus)
    sounds = [gm.load_audio(corpus.parent / row["path"]) for row in rows]
    labels, groups = ([row[key] for row in rows] for key in ("label", "speaker"))
    inputs = {
        gm.EvidenceClassifier(): [gm.describe(*sound) for sound in sounds],
        gm.AttentionClassifier(filters=8, epochs=15): [
            gm.stream_frames(*sound, most=4) for sound in sounds
        ],
    }
    for classifier, samples in inputs.items():
        assert (
            cross_val_score(
                classifier, samples, labels, groups=groups, cv=GroupKFold(3), scoring="roc_auc"
            ).mean()
            > 0.9
        )
