"""A detection recipe from start to finish: corpus in, run folder out."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from glottalml.errors import InputError
from glottalml.evaluation.comparison import compare
from glottalml.evaluation.metrics import auc
from glottalml.io.cache import scratch_folder
from glottalml.report import findings
from glottalml.tasks.recipe import Recipe
from glottalml.tasks.run_folder import Results, run_header
from glottalml.tasks.streams import comparisons, summaries
from glottalml.tasks.streams.dataset import Dataset, list_corpus, load_dataset, unseen_part
from glottalml.tasks.streams.detection_outputs import report_page, run_tables
from glottalml.tasks.streams.detectors import check_device
from glottalml.tasks.streams.insight import Insight
from glottalml.tasks.streams.store import Store
from glottalml.tasks.streams.trials import Outcome, Trial, run_trials
from glottalml.tasks.synthetic import write_cohort


def run_detection(recipe: Recipe, folder: Path, jobs: int | None, device: str) -> Results:
    check_device(recipe, device)
    with scratch_folder() as scratch:
        dataset, test = _load(recipe, folder, Store(scratch / "frames"), jobs)
        outcomes = _cross_validate(dataset, recipe, jobs, device)
        tested = (test, _score_test(dataset, test, recipe, jobs, device)) if test else None
    main = outcomes["repeats"]["0"]
    insight = Insight.merged(main.insights)
    metrics = _metrics(dataset, recipe, outcomes, insight)
    if test and tested:
        metrics["test"] = {
            "synthetic": test.synthetic,
            "counts": summaries.counts(test),
            **summaries.performance(tested[1], recipe),
        }
    metrics["finding"] = findings.headline(metrics)
    metrics["warnings"] = findings.confound_warnings(metrics)
    metrics["notes"] = list(findings.further_findings(metrics))

    tables = run_tables(dataset, list(outcomes["repeats"].values()), metrics, tested)
    page = report_page(dataset, main, insight, metrics, recipe, tables["skipped.csv"][1])
    return Results(metrics, tables, page)


def _load(
    recipe: Recipe, folder: Path, store: Store, jobs: int | None
) -> tuple[Dataset, Dataset | None]:
    """The data and the test data. Both tables are checked before any audio is read."""
    data, folds = recipe.data, recipe.evaluation.folds
    test_listing = list_corpus(data.test_path, recipe, 0) if data.test_path else None
    source = data.path or str(
        write_cohort(folder / "synthetic_cohort", data.synthetic_speakers, recipe.seed)
    )
    listing = list_corpus(source, recipe, folds)
    if recipe.evaluation.subsets:
        comparisons.check_vowels(listing)
    dataset = load_dataset(listing, recipe, folds, store, jobs)
    if recipe.evaluation.shuffle_labels:
        dataset = dataset.relabelled(comparisons.shuffled_labels(dataset, [recipe.seed, 0]))
    if test_listing is None:
        return dataset, None
    test = unseen_part(load_dataset(test_listing, recipe, 0, store, jobs), dataset, jobs)
    if not test.entries:
        why = f"; {test.skipped[-1].path}: {test.skipped[-1].reason}" if test.skipped else ""
        raise InputError(f"has no usable recording of a new speaker{why}", data.test_path)
    return dataset, replace(test, classes=dataset.classes)


def _cross_validate(
    dataset: Dataset, recipe: Recipe, jobs: int | None, device: str
) -> dict[str, dict[str, Outcome]]:
    """The outcome of each trial, by its kind and name. A trial asked for twice runs once."""
    evaluation = recipe.evaluation
    repeats = {
        str(k): Trial(
            recipe,
            dataset.labels,
            dataset.folds(evaluation.folds, recipe.seed + k),
            recipe.seed + k,
            explain=k == 0,
        )
        for k in range(evaluation.repeats)
    }
    plan = {
        "repeats": repeats,
        "subsets": comparisons.subset_trials(dataset, repeats["0"]) if evaluation.subsets else {},
        "variants": comparisons.variant_trials(repeats["0"]) if recipe.variants else {},
        "permutations": comparisons.permutation_trials(dataset, recipe),
    }
    distinct: dict[object, Trial] = {}
    for trials in plan.values():
        for trial in trials.values():
            distinct.setdefault(trial.identity, trial)
    done = dict(
        zip(
            distinct,
            run_trials(dataset, recipe, list(distinct.values()), jobs, device),
            strict=True,
        )
    )
    return {
        kind: {name: done[trial.identity] for name, trial in trials.items()}
        for kind, trials in plan.items()
    }


def _score_test(
    dataset: Dataset, test: Dataset, recipe: Recipe, jobs: int | None, device: str
) -> Outcome:
    both = Dataset(dataset.entries + test.entries, dataset.classes, [])
    folds = np.repeat([-1, 0], [len(dataset.entries), len(test.entries)])
    trial = Trial(recipe, both.labels, folds, recipe.seed)
    return run_trials(both, recipe, [trial], jobs, device)[0]


def _metrics(
    dataset: Dataset, recipe: Recipe, outcomes: dict[str, dict[str, Outcome]], insight: Insight
) -> dict[str, Any]:
    main = outcomes["repeats"]["0"]
    speakers = {
        kind: {name: each.recordings.by_speaker() for name, each in found.items()}
        for kind, found in outcomes.items()
    }
    repeats = [auc(cases) for cases in speakers["repeats"].values()]
    metrics = {
        **run_header(recipe),
        "synthetic": dataset.synthetic,
        "detector": recipe.title,
        "labels_shuffled": recipe.evaluation.shuffle_labels,
        "counts": summaries.counts(dataset),
        **summaries.performance(main, recipe),
        "repeats": {"speaker_aucs": repeats, "mean": np.mean(repeats)},
        "audit": summaries.confounds(dataset, main, recipe),
        "cycle": summaries.cycle_profiles(dataset, insight),
    }
    if recipe.detector == "attention":
        metrics["faithfulness"] = summaries.faithfulness(dataset, insight)
    else:
        metrics["families"] = summaries.family_shares(dataset, insight)
    if speakers["subsets"]:
        metrics["subsets"] = compare(speakers["subsets"])
    if speakers["variants"]:
        metrics["variants"] = compare(speakers["variants"], reference=recipe.title)
    if shuffled := [auc(cases) for cases in speakers["permutations"].values()]:
        as_good = sum(area >= repeats[0] for area in shuffled)
        metrics["permutation"] = {"aucs": shuffled, "p": (1 + as_good) / (1 + len(shuffled))}
    return metrics
