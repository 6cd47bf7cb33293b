"""Planted differences are found where they were planted, and confounds are called confounds."""

import numpy as np
import pytest

import glottalml as gm
from tests.voices import SMALL, command, in_a_room, person, read_rows, speaker_voice, write_corpus

QUICK = {"evaluation.repeats": 1, "evaluation.folds": 3}


def run(tmp_path, voices, name, settings):
    manifest = write_corpus(tmp_path / "corpus", voices)
    return gm.run_recipe(gm.load_recipe(name, settings), manifest, tmp_path / "run", jobs=1).metrics


def planted_run(tmp_path, plant):
    voices = [
        (speaker_voice(k, plant=plant if k % 2 else None), person(k, k % 2)) for k in range(30)
    ]
    return run(tmp_path, voices, "covid_vowels", SMALL)


@pytest.mark.parametrize(("at", "name"), [(0.53, "opening"), (0.93, "closing")])
def test_the_attention_points_at_a_planted_burst(tmp_path, at, name):
    rng = np.random.default_rng(0)
    metrics = planted_run(
        tmp_path,
        lambda phase: (
            0.05 * np.exp(-(((phase - at) / 0.04) ** 2)) * rng.standard_normal(len(phase))
        ),
    )
    peak = metrics["cycle"]["attention"]["peak"]
    assert (peak["phase"], peak["name"]) == (pytest.approx(at, abs=0.08), name)
    assert metrics["faithfulness"]["faithful"]


def test_the_residual_points_at_a_planted_bump(tmp_path):
    metrics = planted_run(tmp_path, lambda phase: 0.12 * np.exp(-(((phase - 0.15) / 0.035) ** 2)))
    for profile in ("residual", "attention"):
        peak = metrics["cycle"][profile]["peak"]
        assert (peak["phase"], peak["name"]) == (pytest.approx(0.15, abs=0.05), "the closed phase")


def vowels(planted):
    return [
        (speaker_voice(k, k % 2 and name == planted, name), person(k, k % 2, vowel=name))
        for k in range(36)
        for name in "aiu"
    ]


@pytest.mark.parametrize("detector", ["attention", "evidence"])
def test_subsets_that_hold_a_planted_vowel_come_first(tmp_path, detector):
    settings = SMALL | {"evaluation.subsets": True, "detector": detector, "training.epochs": 15}
    run(tmp_path, vowels("i"), "covid_vowels", settings)
    rows = read_rows(tmp_path / "run/subsets.csv")
    assert ["i" in row["vowels"] for row in rows] == [True] * 4 + [False] * 3
    assert [row["differs"] for row in rows[4:]] == ["true"] * 3


def test_with_nothing_planted_nothing_is_found(tmp_path):
    metrics = run(
        tmp_path,
        vowels(None),
        "covid_vowels",
        SMALL | {"evaluation.subsets": True, "training.epochs": 8},
    )
    assert not any(row["differs"] for row in metrics["subsets"])
    assert (
        metrics["cycle"]["residual"]["peak"] is None
        and "does not clearly separate" in metrics["finding"]
    )
    assert "do not read the attention maps" in (tmp_path / "run/report.html").read_text(
        encoding="utf-8"
    )


def cohort(rough=lambda k: False, dull=lambda k: False, age=lambda k: 30 + k * 7 % 41, **columns):
    return [
        (
            in_a_room(speaker_voice(k, rough(k)), k, dull(k)),
            person(
                k,
                k % 2,
                age=age(k),
                sex="fm"[k // 2 % 2],
                **{name: cell(k) for name, cell in columns.items()},
            ),
        )
        for k in range(48)
    ]


def flagged(metrics, key="flagged"):
    return {row["name"] for row in metrics["audit"]["confounds"] if row[key]}


def test_a_clean_cohort_is_not_flagged(tmp_path):
    voices = cohort(
        rough=lambda k: k % 2,
        diagnosis=lambda k: ["none", "polyp", "none", "palsy"][k % 4],
        date=lambda k: f"{1 + k * 5 % 27}.3.2021",
    )
    metrics = run(tmp_path, voices, "pathology", QUICK)
    audit = metrics["audit"]
    assert (
        not flagged(metrics)
        and not metrics["warnings"]
        and audit["restates_label"] == ["diagnosis"]
    )
    assert (
        min(audit["matched"]["auc"], *(each["auc"] for each in audit["within_sex"].values())) > 0.95
    )


def test_a_cohort_in_which_only_age_differs_is_flagged(tmp_path):
    def age(k):
        return 25 + k * 7 % 31 + 20 * (k % 2)

    manifest = write_corpus(tmp_path / "corpus", cohort(rough=lambda k: age(k) >= 50, age=age))
    result = command(
        "recipe", "run", "pathology", "--data", manifest, "--out", tmp_path / "run", settings=QUICK
    )
    assert "A confound explains this result: age alone" in result.stdout
    page = (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert page.index("A confound explains this result") < page.index("<h2>")


def test_a_cohort_in_which_only_the_microphone_differs_is_flagged(tmp_path):
    metrics = run(
        tmp_path, cohort(dull=lambda k: k % 2, microphone=lambda k: "AB"[k % 2]), "pathology", QUICK
    )
    assert {"the non-voiced parts", "microphone"} <= flagged(metrics, "explains")
    assert not metrics["audit"]["restates_label"] and "age" not in flagged(metrics)
