import json
import shutil

import numpy as np
import pytest
import soundfile
from sklearn.metrics import roc_auc_score

import glottalml as gm
from tests.voices import (
    RATE,
    SMALL,
    command,
    person,
    read_rows,
    speaker_voice,
    write_corpus,
    write_rows,
)


def run(name, data, out, **settings):
    changes = SMALL | {key.replace("__", "."): value for key, value in settings.items()}
    return gm.run_recipe(gm.load_recipe(name, changes), data, out, jobs=1).metrics


def listed(corpus):
    return [row | {"path": corpus.parent / row["path"]} for row in read_rows(corpus)]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    settings = SMALL | {"data.synthetic_speakers": 24}
    return out, command(
        "recipe", "run", "covid_vowels", "--out", out, "--jobs", 1, settings=settings
    )


def test_the_demo_learns_and_says_that_it_is_synthetic(demo):
    out, result = demo
    metrics = json.loads((out / "metrics.json").read_text(encoding="utf-8"))
    assert "synthetic" in result.stdout and "--data" in result.stdout
    assert (metrics["format_version"], metrics["synthetic"], metrics["versions"]["numpy"]) == (
        1,
        True,
        np.__version__,
    )
    assert metrics["auc"]["speaker"]["auc"] > 0.75 and not metrics["audit"]["flagged"]
    assert [len(metrics["auc"][level]["folds"]) for level in ("frame", "recording", "speaker")] == [
        3,
        3,
        3,
    ]


def test_the_predictions_give_the_metrics(demo):
    rows, metrics = (
        read_rows(demo[0] / "predictions.csv"),
        json.loads((demo[0] / "metrics.json").read_bytes()),
    )
    labels, scores = ([float(row[key]) for row in rows] for key in ("label", "score"))
    assert len(rows) == 72 and len({(row["speaker"], row["fold"]) for row in rows}) == 24
    assert metrics["auc"]["recording"]["auc"] == pytest.approx(roc_auc_score(labels, scores))
    assert metrics["auc"]["speaker"]["auc"] == pytest.approx(
        roc_auc_score(labels[::3], np.reshape(scores, (-1, 3)).mean(axis=1))
    )


def test_the_saved_recipe_repeats_the_run_on_any_number_of_workers(demo, tmp_path):
    command("recipe", "run", demo[0] / "recipe.toml", "--out", tmp_path, "--jobs", 2)
    assert read_rows(tmp_path / "predictions.csv") == read_rows(demo[0] / "predictions.csv")


def test_an_earlier_run_is_replaced_only_when_asked(demo, corpus, tmp_path):
    out = shutil.copytree(demo[0], tmp_path / "run")
    (out / "notes.txt").write_text("mine")
    arguments = "recipe", "run", "pathology", "--data", corpus, "--out", out
    assert "--overwrite" in command(*arguments).stderr
    assert read_rows(out / "predictions.csv") == read_rows(demo[0] / "predictions.csv")
    assert command(*arguments, "--overwrite").exit_code == 0
    assert (
        len(read_rows(out / "predictions.csv")) == 48 and (out / "notes.txt").read_text() == "mine"
    )


def test_bad_files_and_copies_are_skipped_with_reasons(corpus, tmp_path):
    rows = listed(corpus)
    soundfile.write(tmp_path / "silent.wav", np.zeros(RATE), RATE)
    soundfile.write(
        tmp_path / "noise.wav", 0.1 * np.random.default_rng(0).standard_normal(RATE), RATE
    )
    soundfile.write(tmp_path / "copy.flac", -0.5 * gm.load_audio(rows[0]["path"], 44100)[0], 44100)
    soundfile.write(tmp_path / "more.wav", speaker_voice(99), RATE)
    extra = {
        "silent.wav": ("x", 1),
        "noise.wav": ("y", 1),
        "absent.wav": ("z", 0),
        "copy.flac": ("alias", 0),
        "more.wav": ("alias", 0),
    }
    rows += [
        {"path": path, "speaker": speaker, "label": label}
        for path, (speaker, label) in extra.items()
    ]
    manifest = write_rows(tmp_path / "m.csv", [*rows, {"path": "a.wav", "speaker": "w"}])
    result = command("recipe", "run", "pathology", "--data", manifest, "--out", tmp_path / "run")
    reasons = {
        row["path"]: row["reason"].split(":")[0] for row in read_rows(tmp_path / "run/skipped.csv")
    }
    assert reasons == {
        "silent.wav": "silent",
        "noise.wav": "no voice",
        "absent.wav": "no such file",
        "copy.flac": "a duplicate",
        "a.wav": "has no label",
    }
    assert "skipped 5 (2 negative, 2 positive, 1 without a class)" in result.stdout
    repeats = read_rows(tmp_path / "run/repeats.csv")
    assert (
        len({(row["split"], row["fold"]) for row in repeats if row["speaker"] in ("s0", "alias")})
        == 3
    )


def test_errors_come_before_any_output(corpus, tmp_path):
    rows = listed(corpus)
    cases = {
        "too few speakers: the class 'positive' has 2": rows[:10],
        "unknown label 'maybe'": [*rows, rows[0] | {"label": "maybe"}],
    }
    for message, table in cases.items():
        with pytest.raises(gm.InputError, match=message):
            run("covid_vowels", write_rows(tmp_path / "m.csv", table), tmp_path / "run")
    with pytest.raises(gm.InputError, match="did you mean 'modelled'"):
        run("covid_vowels", corpus, tmp_path / "run", frames__streams="modeled")
    assert not (tmp_path / "run").exists()


def test_the_permutation_test_and_shuffled_labels(corpus, tmp_path):
    metrics = run(
        "pathology", corpus, tmp_path / "a", evaluation__permutations=19, evaluation__repeats=1
    )
    assert metrics["permutation"]["p"] == 0.05 and np.mean(
        metrics["permutation"]["aucs"]
    ) == pytest.approx(0.5, abs=0.12)
    shuffled = run("covid_vowels", corpus, tmp_path / "b", evaluation__shuffle_labels=True)
    assert shuffled["auc"]["speaker"]["interval"][0] < 0.5 and "shuffled" in shuffled["finding"]


def test_the_ablation_compares_seven_networks(corpus, tmp_path):
    run("attention_ablation", corpus, tmp_path, training__epochs=1)
    names = {row["variant"] for row in read_rows(tmp_path / "ablation.csv")}
    assert (
        len(names) == 7
        and {"no CNN, 2AP on filtered + modelled", "CNN(2,5,8), S2AP on modelled"} <= names
    )


def test_a_stream_from_the_manifest_can_carry_the_signal(tmp_path):
    def two_channels(k):
        sound = speaker_voice(k)
        tone = np.sin(2 * np.pi * (1500 if k % 2 else 200) * np.arange(len(sound)) / RATE)
        return np.column_stack([sound, 0.1 * tone]), person(k, k % 2, sensor=2)

    manifest = write_corpus(tmp_path / "corpus", map(two_channels, range(18)))
    assert (
        run("covid_vowels", manifest, tmp_path / "run", frames__streams="derivative,sensor")["auc"][
            "speaker"
        ]["auc"]
        > 0.95
    )


def test_test_data_leaves_out_the_training_speakers(corpus, tmp_path):
    others = [(speaker_voice(k, k % 2), person(k, k % 2)) for k in range(100, 112)]
    known = [(speaker_voice(0), person(500, 0)), (speaker_voice(600), person(1, 1))]
    test = write_corpus(tmp_path / "other", others + known)
    command(
        "recipe",
        "run",
        "pathology",
        "--data",
        corpus,
        "--test-data",
        test,
        "--out",
        tmp_path / "run",
    )
    rows = read_rows(tmp_path / "run/test_predictions.csv")
    assert [row["speaker"] for row in rows] == [f"s{k}" for k in range(100, 112)]
    assert (
        json.loads((tmp_path / "run/metrics.json").read_bytes())["test"]["auc"]["speaker"]["auc"]
        > 0.95
    )
    assert [row["path"] for row in read_rows(tmp_path / "run/skipped.csv")] == ["12.wav", "13.wav"]


def test_more_than_two_classes(tmp_path):
    kinds = {"plain": {}, "noisy": {"snr_db": 18}, "shaky": {"wander": 0.04}}
    voices = [
        (speaker_voice(k, **kinds[name]), {"speaker": k, "label": name})
        for k, name in enumerate([*kinds] * 8)
    ]
    metrics = run(
        "pathology",
        write_corpus(tmp_path / "corpus", voices),
        tmp_path / "run",
        data__classes=[*kinds],
    )
    assert metrics["decisions"]["balanced_accuracy"]["value"] > 0.9
    assert sum(family["share"] for family in metrics["families"]) == pytest.approx(1)
    row = read_rows(tmp_path / "run/predictions.csv")[2]
    assert (row["label"], row["decision"]) == ("2", "shaky")
    assert sum(float(row[f"score_{name}"]) for name in kinds) == pytest.approx(1)
