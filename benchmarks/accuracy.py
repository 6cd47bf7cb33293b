"""Closures, polarity, flow, fit and clinical measures against independent truths."""

import sys

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import spearmanr

import glottalml as gm
from benchmarks import peers, scoring
from benchmarks.common import data_folder
from benchmarks.truth import vowel_grid
from glottalml.dsp.voice import Voice
from glottalml.io.corpora import read_recordings


def egg_pairs():
    for egg in sorted(data_folder().glob("svd_egg/*-egg.wav")):
        speech, rate = gm.load_audio(egg.with_name(egg.name.replace("-egg", "")), 16000)
        yield egg.name, speech, gm.load_audio(egg, 16000)[0], rate


def tract_lab():
    for file in sorted(data_folder().glob("vocaltractlab/*_GlottalFlow.wav")):
        speech, rate = gm.load_audio(str(file).replace("_GlottalFlow", ""), 16000)
        yield speech, gm.load_audio(file, 16000)[0][: len(speech)], rate


def closures():
    hits = {}
    for name, speech, egg, rate in egg_pairs():
        truth, kind = scoring.egg_closures(egg, rate), "phrases" if "phrase" in name else "vowels"
        found = {
            "speech": gm.find_closures(speech, rate),
            "pyreaper": peers.reaper_closures(speech, rate),
            "EGG": gm.find_closures(egg, rate, "egg"),
        }
        for source, times in found.items():
            hits.setdefault((kind, source), []).append(scoring.identified(times, truth))
    for (kind, source), files in hits.items():
        single, lags = map(np.concatenate, zip(*files, strict=True))
        near = np.mean(np.abs(lags - np.median(lags)) < 5e-4)
        print(
            f"closures, {kind}, {source}: {single.mean():.2%} of {len(single)} cycles, "
            f"{near:.0%} within 0.5 ms of the usual lag"
        )


def polarity():
    grid = [vowel for seed in (0, 1, 2) for vowel in vowel_grid(seed)]
    right = np.array([Voice(vowel.speech, vowel.rate).sign == 1 for vowel in grid])
    on_i = right[[vowel.vowel == "i" for vowel in grid]]
    print(
        f"polarity, synthetic: {100 * right.mean():.1f}% of {len(right)}; /i/ "
        f"{100 * on_i.mean():.1f}%"
    )
    print(
        "polarity, VocalTractLab:",
        sum(Voice(x, rate).sign == 1 for x, _, rate in tract_lab()),
        "of 5",
    )
    right = []
    for _, speech, egg, rate in egg_pairs():
        # The flow falls steeply just before closure, which the microphone hears 0.5 ms late.
        slope = np.gradient(gm.inverse_filter(speech, rate))
        at = np.round(scoring.egg_closures(egg, rate)[3:-3] * rate).astype(int)
        mean = np.mean([slope[n - rate // 2000 : n + rate // 2000] for n in at], axis=0)
        right.append(mean.mean() < 0)
    print(f"polarity, against the EGG: {sum(right)} of {len(right)}")
    signs = [Voice(*gm.load_audio(file)).sign for file in data_folder().glob("svd/*.wav")]
    print(f"polarity, SVD files that agree with the majority: {50 + 50 * abs(np.mean(signs)):.1f}%")


def flow():
    grid = [vowel for seed in (0, 1) for vowel in vowel_grid(seed)]
    sources = np.array([vowel.source for vowel in grid])
    for method in ("qcp", "iaif"):
        errors = np.array([scoring.flow_errors(v.speech, v.flow, v.rate, method) for v in grid])
        for name in ("pulses", "two-mass", "all"):
            medians = np.median(errors[(sources == name) | (name == "all")], axis=0)
            print(
                f"flow, {method}, {name}: NAQ {{:.1f}}% (whole band {{:.1f}}%), H1–H2 {{:.2f}} "
                f"dB, spread {{:.1f}} dB".format(*medians)
            )
        errors = np.median(
            np.concatenate([_running_errors(*each, method) for each in tract_lab()]), axis=0
        )
        print(
            f"flow, {method}, VocalTractLab: NAQ {{:.1f}}% (whole band {{:.1f}}%), H1–H2 {{:.2f}} "
            f"dB, spread {{:.1f}} dB".format(*errors)
        )


def _running_errors(speech, truth, rate, method):
    """Errors on each steadily voiced 200 ms of running speech."""
    frames = gm.analyze_in_detail(speech, rate).frames
    rows = []
    for first in range(0, len(frames["time_s"]) - 20, 5):
        f0 = frames["f0_hz"][first : first + 20]
        if np.isfinite(f0).all() and np.ptp(f0) < 0.15 * f0.mean():
            part = slice(start := round(frames["time_s"][first] * rate), start + rate // 5)
            rows.append(scoring.flow_errors(speech[part], truth[part].astype(float), rate, method))
    return np.reshape(rows, (-1, 4))


def fit():
    for corpus in ("svd", "voiced", "minsk"):
        correlations, steps, floored = [], [], []
        for recording in read_recordings(data_folder() / corpus):
            pair = gm.dual_flow(*gm.load_audio(recording.file))
            correlations += list(scoring.correlations(pair))
            steps += list(np.abs(np.diff([pair.alpha, pair.beta, pair.delta])).T)
            floored += list(pair.beta < 0.0401)
        print(
            f"fit, {corpus}: median correlation {np.median(correlations):.3f}; change of α, β, "
            f"|Δ| between "
            f"frames {np.median(steps, axis=0).round(3)}; β at its bound in {np.mean(floored):.0%}"
        )
    for settled, noise in ((False, 0), (True, 0), (True, 0.03)):
        frames, truth = scoring.oscillator_frames(np.random.default_rng(0), 100, settled, noise)
        found = gm.fit_oscillator(frames, 8000)
        errors = np.abs(np.column_stack([found.alpha, found.beta, found.delta]) - truth)
        print(
            f"recovery, {'limit cycle' if settled else 'onset'}, noise {noise}: median and 90th "
            f"percentile",
            *np.percentile(errors, [50, 90], axis=0).round(3),
        )


def _both(file):
    samples, rate = gm.load_audio(file)
    return gm.analyze(samples, rate), peers.praat_measures(samples, rate)


def praat():
    rows = Parallel(-1)(delayed(_both)(file) for file in sorted(data_folder().glob("svd/*.wav")))
    for name in rows[0][1]:
        ours, theirs = (np.array([row[k][name] for row in rows]) for k in (0, 1))
        known = np.isfinite(ours + theirs)
        print(
            f"Praat, {name}: {known.sum()} of {len(rows)} files, rank correlation "
            f"{spearmanr(ours[known], theirs[known])[0]:.3f}, "
            f"median difference {np.median((ours - theirs)[known]):+.3f}, within 1% on "
            f"{np.mean(np.abs(ours / theirs - 1) < 0.01):.1%}"
        )


if __name__ == "__main__":
    for part in (closures, polarity, flow, fit, praat):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
