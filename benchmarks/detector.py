"""The evidence detector beside eGeMAPS on the same folds, and what spoils it.

A quarter of the speakers, chosen by a hash of their names, took no part in the detector's design.
"""

import hashlib
import io
from dataclasses import dataclass

import numpy as np
import soundfile
from joblib import Parallel, delayed
from scipy.signal import butter, iirpeak, lfilter
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import glottalml as gm
from benchmarks import peers
from benchmarks.common import data_folder
from glottalml.evaluation.columns import as_numbers
from glottalml.evaluation.matching import age_and_sex_strata, matched_auc
from glottalml.evaluation.metrics import Scored, auc, auc_summary, speaker_cases
from glottalml.evaluation.splits import speaker_folds
from glottalml.io.corpora import read_recordings
from glottalml.models.evidence import train_evidence

FAMILIES, WIDE = [each.family for each in gm.DESCRIPTORS], [each.wide for each in gm.DESCRIPTORS]


def as_mp3(samples, rate):
    """At the encoder's middle quality, about 64 kbit/s at 16 kHz."""
    file, rate = io.BytesIO(), min(rate, 16000)
    soundfile.write(
        file, samples, rate, format="MP3", compression_level=0.6, bitrate_mode="CONSTANT"
    )
    file.seek(0)
    return soundfile.read(file)[0]


def with_noise(samples, rate):
    return samples + 0.1 * samples.std() * np.random.default_rng(0).standard_normal(len(samples))


def other_microphone(samples, rate):
    """A second-order bass cut at 150 Hz and a presence peak of 6 dB at 3 kHz."""
    thin = lfilter(*butter(2, 150, "high", fs=rate), samples)
    return thin + lfilter(*iirpeak(3000, 2, fs=rate), thin)


def fit_features(samples, rate):
    """What the modelled flow offers: the tracks of its parameters, and the residual's spectrum."""
    pair = gm.dual_flow(samples, rate)
    tracks = np.array([pair.alpha, pair.beta, pair.delta, np.log(pair.residual)])
    spectrum = (np.abs(np.fft.rfft((pair.filtered - pair.modelled) * np.hanning(400))) ** 2).mean(
        axis=0
    )
    bands = np.log(np.add.reduceat(spectrum, [0, 5, 10, 15, 25, 40, 60, 90, 130, 170]))
    return np.concatenate(
        [np.median(tracks, axis=1), tracks.std(axis=1), np.abs(np.diff(tracks)).mean(axis=1), bands]
    )


def features(file):
    samples, rate = gm.load_audio(file)
    lower, low_rate = gm.load_audio(file, min(rate, 16000))
    found = {"clean": gm.describe(samples, rate), "fit": fit_features(samples, rate)}
    found["eGeMAPS"] = np.nan_to_num(peers.egemaps(*gm.load_audio(file, 16000)))
    for spoil in (as_mp3, with_noise, other_microphone):
        try:
            found[spoil.__name__] = gm.describe(spoil(lower, low_rate), low_rate)
        except gm.InputError:  # counted as an average voice
            found[spoil.__name__] = np.full(len(FAMILIES), np.nan)
    return found


@dataclass
class Corpus:
    rows: dict
    labels: np.ndarray
    speakers: np.ndarray
    strata: np.ndarray
    aside: np.ndarray

    @classmethod
    def read(cls, name):
        listed = read_recordings(data_folder() / name)
        found = Parallel(-1)(delayed(features)(each.file) for each in listed)
        ages, sexes = ([each.columns[key] for each in listed] for key in ("age", "sex"))
        hashes = (hashlib.sha256(f"{name}:{each.speaker}".encode()).hexdigest() for each in listed)
        return cls(
            {key: np.array([each[key] for each in found]) for key in found[0]},
            np.array([each.columns["label"] != "healthy" for each in listed], int),
            np.array([each.speaker for each in listed]),
            age_and_sex_strata(as_numbers(ages), np.array(sexes)),
            np.array([int(digest, 16) % 4 == 0 for digest in hashes]),
        )

    def scores(self, kept, held):
        """Each system's probabilities for the recordings `held`, trained on those `kept`."""
        labels, speakers, rows = self.labels[kept], self.speakers[kept], self.rows
        ours = train_evidence(rows["clean"][kept], labels, speakers, FAMILIES, np.array(WIDE))
        found = {
            key: ours.probabilities(rows[key][held])
            for key in rows
            if key not in ("fit", "eGeMAPS")
        }
        more, extra = np.hstack([rows["clean"], rows["fit"]]), rows["fit"].shape[1]
        fuller = train_evidence(
            more[kept],
            labels,
            speakers,
            FAMILIES + ["fit"] * extra,
            np.array(WIDE + [False] * extra),
        )
        found["with the modelled flow"] = fuller.probabilities(more[held])
        rivals = (
            make_pipeline(
                StandardScaler(), LogisticRegression(C=0.1, class_weight="balanced", max_iter=2000)
            ),
            ExtraTreesClassifier(300, min_samples_leaf=2, class_weight="balanced", random_state=0),
        )
        smile = rows["eGeMAPS"]
        found["eGeMAPS"] = np.mean(
            [each.fit(smile[kept], labels).predict_proba(smile[held]) for each in rivals], axis=0
        )
        return found

    def cross_validate(self, among, seed):
        """Speaker AUC, plain and matched for age and sex, and the mean score, for each system."""
        labels, speakers = self.labels[among], self.speakers[among]
        folds, held_out = speaker_folds(speakers, labels, 5, seed), {}
        for fold in range(5):
            for key, values in self.scores(among[folds != fold], among[folds == fold]).items():
                held_out.setdefault(key, np.empty((len(among), 2)))[folds == fold] = values
        strata = self.strata[among][speaker_cases(speakers, labels)[0]]
        cases = {
            key: Scored(values, labels, speakers).by_speaker() for key, values in held_out.items()
        }
        return {
            key: (
                auc(each),
                matched_auc(each, strata)["auc"],
                each.scores[each.labels == 0, 1].mean(),
            )
            for key, each in cases.items()
        }


if __name__ == "__main__":
    for name in ("svd", "voiced", "minsk"):
        corpus = Corpus.read(name)
        design, aside = np.flatnonzero(~corpus.aside), np.flatnonzero(corpus.aside)
        for title, among in (
            ("all speakers", np.arange(len(corpus.labels))),
            ("design speakers", design),
        ):
            splits = Parallel(-1)(delayed(corpus.cross_validate)(among, seed) for seed in range(3))
            for key in splits[0] if title == "all speakers" else ("clean", "eGeMAPS"):
                means = np.mean([split[key] for split in splits], axis=0)
                print(
                    f"{name}, {title}, {key}: AUC {{:.3f}}, matched {{:.3f}}, healthy speakers' "
                    f"mean score {{:.2f}}".format(*means)
                )
        found = corpus.scores(design, aside)
        for key in ("clean", "eGeMAPS"):
            summary = auc_summary(
                Scored(found[key], corpus.labels[aside], corpus.speakers[aside]).by_speaker()
            )
            print(
                f"{name}, {summary['cases']} set aside, {key}: AUC {summary['auc']:.3f} "
                f"{np.round(summary['interval'], 2)}"
            )
