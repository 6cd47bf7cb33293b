"""Fit the weights in `glottalml.dsp.polarity` to synthetic vowels, and print them."""

import numpy as np
from scipy.signal import butter, lfilter
from sklearn.linear_model import LogisticRegression

from benchmarks.truth import vowel_grid
from glottalml.dsp.filters import highpass
from glottalml.dsp.polarity import odd_moments

if __name__ == "__main__":
    rng = np.random.default_rng(1)
    moments = []
    for seed in range(100, 106):  # the accuracy benchmark and the tests use other seeds
        for vowel in vowel_grid(seed, rate=8000):
            microphone = butter(rng.integers(1, 3), rng.uniform(20, 140), "high", fs=8000)
            hiss = rng.standard_normal(len(vowel.speech)) * 10 ** rng.uniform(-3, -1.5)
            distorted = lfilter(*microphone, vowel.speech) + hiss * vowel.speech.std()
            moments += [odd_moments(highpass(x, 8000)) for x in (vowel.speech, distorted)]
    upright = np.array(moments)
    model = LogisticRegression(C=1, fit_intercept=False)
    model.fit(np.vstack([upright, -upright]), np.repeat([1, 0], len(upright)))
    print(model.coef_[0].astype(float).round(2).tolist())
