"""One speaker's cross-validation: the analysis of Lin and others (2020), and the default model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from glottalml.evaluation.splits import deal
from glottalml.measures.neck_features import FEATURE_COLUMNS, FEATURES, FLOW_FEATURES
from glottalml.models.stepwise import Stepwise
from glottalml.tasks.lab import Vowel
from glottalml.tasks.neck.model import FEWEST_STRINGS, Measured, NeckModel, measure_vowels, too_few
from glottalml.tasks.recipe import NeckRecipe
from glottalml.tasks.run_folder import Skipped

DEFAULT, RMS_ALONE = "Gaussian process, one filter per speaker", "RMS alone"
FLOWS = ("one filter per speaker", "a filter per vowel", "oral flow")
BASES = {"RMS": [0], "RMS, F0 and CPP": [0, 1, 2]}
_FLOW_COLUMNS = [FEATURES.index(name) for name in FLOW_FEATURES]


@dataclass
class Study:
    """`rows` has a row per vowel. A list holds one entry for each fold."""

    skipped: list[Skipped]
    rows: list[dict[str, Any]] = field(default_factory=list)
    # Truth, estimate and string of held-out vowels, by the qualities and the estimator.
    estimates: dict[tuple[str, str], list[tuple[float, float, str]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    screened: dict[str, list[np.ndarray]] = field(default_factory=lambda: defaultdict(list))
    chosen: dict[str, list[np.ndarray]] = field(default_factory=lambda: defaultdict(list))
    curves: dict[tuple[str, str], list[list[float]]] = field(
        default_factory=lambda: defaultdict(list)
    )


def study_speaker(recipe: NeckRecipe, vowels: Sequence[Vowel]) -> Study:
    measured, skipped = measure_vowels(vowels, recipe.analysis.notches)
    study, fewest = Study(skipped), max(recipe.analysis.folds, FEWEST_STRINGS)
    if reason := too_few(measured, fewest):
        study.skipped += [
            Skipped(each.vowel.name, f"for its speaker, {reason}") for each in measured
        ]
        return study
    _cross_validate(study, recipe, measured, "all")
    modal = [each for each in measured if each.vowel.quality == "modal"]
    if len(modal) < len(measured) and not too_few(modal, fewest):
        _cross_validate(study, recipe, modal, "modal")
    return study


def _cross_validate(
    study: Study, recipe: NeckRecipe, measured: list[Measured], qualities: str
) -> None:
    strings = np.array([each.vowel.string for each in measured])
    truth = np.array([each.vowel.pressure_pa for each in measured])
    _, first, string = np.unique(strings, return_index=True, return_inverse=True)
    strata = np.array([measured[k].vowel.quality for k in first])
    folds = deal(strata, recipe.analysis.folds, recipe.seed)[string]
    for fold in range(recipe.analysis.folds):
        kept, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        model, trained = NeckModel.calibrate(recipe, False, [measured[k] for k in kept])
        sensed = np.empty((len(measured), len(FEATURES)))
        sensed[kept], sensed[held] = trained, [measured[k].features(model.neck) for k in held]
        whole = np.isfinite(sensed.sum(axis=1))
        if qualities == "all":
            study.skipped += [
                Skipped(measured[k].vowel.name, "no regular pulses under the speaker's filter")
                for k in held[~whole[held]]
            ]
        kept, held = kept[whole[kept]], held[whole[held]]
        if not len(held):
            continue
        found = model.estimate(sensed[held])
        estimates = {
            DEFAULT: found["pressure_pa"],
            "a constant guess": np.full(len(held), truth[kept].mean()),
        }
        tables = (
            sensed,
            np.array([each.own for each in measured]),
            np.array([each.oral for each in measured]),
        )
        for flow, table in zip(FLOWS, tables, strict=True):
            stepwise = Stepwise(table[kept], truth[kept])
            screened = stepwise.screen([0], range(1, len(FEATURES)))
            chosen = stepwise.select([0], screened)
            estimates[RMS_ALONE] = stepwise.predict([0], table[held])
            estimates[f"stepwise, {flow}"] = stepwise.predict(chosen, table[held])
            if qualities == "all":
                study.screened[flow].append(np.isin(range(len(FEATURES)), screened))
                study.chosen[flow].append(np.isin(range(len(FEATURES)), chosen))
                for name, base in BASES.items():
                    study.curves[flow, name].append(
                        _error_by_count(stepwise, base, table[held], truth[held])
                    )
        for name, values in estimates.items():
            study.estimates[qualities, name] += zip(truth[held], values, strings[held], strict=True)
        if qualities == "all":
            study.rows += [
                _row(
                    measured[k],
                    fold,
                    sensed[k],
                    {name: values[place] for name, values in found.items()},
                )
                for place, k in enumerate(held)
            ]


def _error_by_count(
    stepwise: Stepwise, base: list[int], features: np.ndarray, truth: np.ndarray
) -> list[float]:
    """The mean RMSE when stepwise selection is offered each set of 0, 1, 2, … flow features."""

    def error(offered: tuple[int, ...]) -> float:
        chosen = stepwise.select([0], [*base[1:], *offered])
        return float(np.sqrt(np.mean((stepwise.predict(chosen, features) - truth) ** 2)))

    return [
        float(np.mean([error(each) for each in combinations(_FLOW_COLUMNS, count)]))
        for count in range(len(_FLOW_COLUMNS) + 1)
    ]


def _row(
    measured: Measured, fold: int, features: np.ndarray, found: dict[str, Any]
) -> dict[str, Any]:
    vowel = measured.vowel
    return {
        "path": vowel.recording.path,
        "speaker": vowel.recording.speaker,
        "time_s": round(vowel.time_s, 3),
        "string": vowel.string,
        "fold": fold,
        "target": "pressure_pa",
        "truth": vowel.pressure_pa,
        "estimate": found["pressure_pa"],
        "low": found["low_pa"],
        "high": found["high_pa"],
        "outside": str(found["outside"]),
        "quality": vowel.quality,
        **dict(zip(FEATURE_COLUMNS, features, strict=True)),
        **{f"q{k}": value for k, value in enumerate(measured.fit.q, 1)},
        "fit_error": measured.fit.error,
    }
