"""A regression recipe: the attention network estimates a number for speakers it has not met."""

from pathlib import Path
from typing import Any

import numpy as np

from glottalml.evaluation.errors import error_summary
from glottalml.io.cache import scratch_folder
from glottalml.report import regression_findings
from glottalml.report.regression import HALVES, render_regression
from glottalml.tasks.recipe import Recipe
from glottalml.tasks.recipe_files import recipe_text
from glottalml.tasks.run_folder import Results, error_table, run_header, skipped_table
from glottalml.tasks.streams import summaries
from glottalml.tasks.streams.dataset import Dataset
from glottalml.tasks.streams.detection_outputs import shown_case
from glottalml.tasks.streams.detectors import check_device
from glottalml.tasks.streams.insight import Insight, notable_estimates
from glottalml.tasks.streams.targets import load_targets
from glottalml.tasks.streams.trials import Trial, run_trials

_LEVEL_ALONE = "a regression on level alone"


def run_regression(recipe: Recipe, folder: Path, jobs: int | None, device: str) -> Results:
    check_device(recipe, device)
    with scratch_folder() as scratch:
        recipe, dataset, truth = load_targets(
            recipe, folder, scratch, recipe.evaluation.folds, jobs
        )
        folds = dataset.folds(recipe.evaluation.folds, recipe.seed)
        (outcome,) = run_trials(
            dataset, recipe, [Trial(recipe, truth, folds, recipe.seed, explain=True)], jobs, device
        )
        estimate, insight = outcome.recordings.scores[:, 0], Insight.merged(outcome.insights)
        shown = np.array(sorted(insight.cases))
        cases = [
            shown_case(
                title,
                dataset,
                shown[k],
                regression_findings.amount(truth[shown[k]]),
                estimate[shown[k]],
                insight,
                recipe,
            )
            for title, k in notable_estimates(estimate[shown], truth[shown]).items()
        ]
    metrics = run_header(recipe) | _metrics(recipe, dataset, truth, estimate, folds)
    halves = Dataset(dataset.entries, list(HALVES), []).relabelled(truth > np.median(truth))
    metrics["cycle"] = summaries.cycle_profiles(halves, insight)
    metrics["faithfulness"] = summaries.faithfulness(dataset, insight, estimates=True)
    metrics |= regression_findings.sentences(metrics)
    rows = [
        {
            "path": entry.recording.path,
            "speaker": entry.recording.speaker,
            "fold": folds[k],
            "target": recipe.data.target,
        }
        | {
            "truth": truth[k],
            "estimate": estimate[k],
            "quality": entry.recording.columns.get("quality", ""),
        }
        for k, entry in enumerate(dataset.entries)
    ]
    tables = {
        "predictions.csv": (list(rows[0])[:-1], rows),
        "comparison.csv": error_table(metrics),
        "skipped.csv": skipped_table(dataset.skipped),
    }
    return Results(
        metrics,
        tables,
        render_regression(metrics, rows, tables["skipped.csv"][1], recipe_text(recipe), cases),
    )


def _metrics(
    recipe: Recipe, dataset: Dataset, truth: np.ndarray, estimate: np.ndarray, folds: np.ndarray
) -> dict[str, Any]:
    speakers, levels = (
        dataset.speakers,
        np.array([entry.extract.level for entry in dataset.entries]),
    )
    estimates = {
        recipe.title: estimate,
        "a constant guess": _least_squares(np.ones((len(truth), 1)), truth, folds),
    }
    if recipe.frames.keep_level:
        terms = np.column_stack([np.ones(len(truth)), levels, np.log(levels)])
        estimates[_LEVEL_ALONE] = _least_squares(terms, truth, folds)
    comparison = [
        {"name": name, **error_summary(truth, values, speakers)}
        for name, values in estimates.items()
    ]
    each = {str(name): speakers == name for name in np.unique(speakers)}
    return {
        "synthetic": dataset.synthetic,
        "target": recipe.data.target,
        "estimator": recipe.title,
        "baseline": _LEVEL_ALONE,
        "held_out": "speakers",
        "counts": {"speakers": len(each), "cases": len(truth), "skipped": len(dataset.skipped)},
        "error": error_summary(truth, estimate, speakers),
        "comparison": comparison,
        "speakers": [
            {"name": name, "error": error_summary(truth[rows], estimate[rows])}
            for name, rows in each.items()
        ],
    }


def _least_squares(terms: np.ndarray, truth: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Held-out estimates of a linear model."""
    estimates = np.empty(len(truth))
    for fold in np.unique(folds):
        estimates[folds == fold] = (
            terms[folds == fold] @ np.linalg.lstsq(terms[folds != fold], truth[folds != fold])[0]
        )
    return estimates
