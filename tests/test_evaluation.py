import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import glottalml as gm
from glottalml.dsp.voice import Voice
from glottalml.evaluation.comparison import compare
from glottalml.evaluation.duplicates import SAME, fingerprint, likely_copies, similarity
from glottalml.evaluation.matching import matched_auc
from glottalml.evaluation.metrics import Scored, auc, auc_summary, two_classes, weighted_aucs
from glottalml.evaluation.splits import speaker_folds
from tests.voices import RATE, speaker_voice, vowel


def scored(score, labels, speakers=None):
    return Scored(
        two_classes(score), labels, np.arange(len(labels)) if speakers is None else speakers
    )


@given(st.integers(0, 1000))
def test_auc_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    labels, score, weights = np.arange(30) % 2, rng.random(30).round(1), rng.random(30)
    assert weighted_aucs(scored(score, labels), weights[None])[0] == pytest.approx(
        roc_auc_score(labels, score, sample_weight=weights)
    )
    three, scores = np.arange(30) % 3, rng.dirichlet(np.ones(3), 30)
    assert auc(Scored(scores, three, np.arange(30))) == pytest.approx(
        roc_auc_score(three, scores, multi_class="ovr")
    )


def test_the_interval_counts_speakers_and_not_recordings():
    labels, score = np.arange(200) % 2, np.random.default_rng(0).random(200)
    once = auc_summary(scored(score, labels))["interval"]
    tenfold = auc_summary(scored(*(np.repeat(x, 10) for x in (score, labels, np.arange(200)))))[
        "interval"
    ]
    assert once == pytest.approx(tenfold)
    assert np.ptp(once) == pytest.approx(
        2 * 1.96 * np.sqrt(201 / 12e4), rel=0.1
    )  # Mann and Whitney's


@given(st.integers(0, 1000), st.integers(2, 5))
def test_folds_keep_speakers_whole_and_classes_even(seed, count):
    speakers = np.concatenate([np.arange(30), np.random.default_rng(seed).integers(0, 30, 50)])
    labels = (speakers < 8).astype(int)
    folds = speaker_folds(speakers, labels, count, seed)
    assert len(set(zip(speakers, folds, strict=True))) == 30
    assert (
        np.ptp(np.bincount(folds[:8], minlength=count)) <= 1
        and np.ptp(np.bincount(folds[8:30])) <= 1
    )


def test_too_few_speakers_is_an_error():
    with pytest.raises(gm.InputError, match="'ill' has 2"):
        speaker_folds(np.arange(9), (np.arange(9) < 2).astype(int), 3, 0, ["well", "ill"])


def test_matching_removes_what_the_strata_explain():
    rng = np.random.default_rng(0)
    strata = rng.integers(0, 5, 2000)
    cases = scored(
        strata / 5 + 0.1 * rng.random(2000), (rng.random(2000) < (strata + 0.5) / 5).astype(int)
    )
    assert auc(cases) > 0.78 and matched_auc(cases, strata)["auc"] == pytest.approx(0.5, abs=0.02)
    assert "reason" in matched_auc(cases, cases.labels)


def test_the_best_of_seven_equals_is_rarely_a_finding():
    rng, labels, findings = np.random.default_rng(0), np.arange(60) % 2, 0
    for _ in range(20):
        rows = compare({str(k): scored(labels + rng.standard_normal(60), labels) for k in range(7)})
        findings += any(row["differs"] for row in rows)
    assert findings <= 3


def copies(sounds):
    voices = [Voice(*sound) for sound in sounds]
    pairs = likely_copies(np.array([fingerprint(each.speech(), each.starts) for each in voices]))
    return [(a, b) for a, b in pairs if similarity(voices[a].speech(), voices[b].speech()) > SAME]


def test_copies_are_found_after_editing():
    voices = [(speaker_voice(k, wander=0.01), RATE) for k in range(12)]
    edited = [(-0.1 * voices[3][0], RATE), (soxr.resample(voices[5][0], RATE, 44100)[1234:], 44100)]
    assert copies(voices + edited) == [(3, 12), (5, 13)]


def test_steady_vowels_of_one_pitch_are_not_copies():
    assert copies([(vowel(seed, wander=0.001), RATE) for seed in range(12)]) == []
