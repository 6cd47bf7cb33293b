"""A detection run's tables, and the material for its report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from glottalml.evaluation.metrics import mean_by, speaker_cases
from glottalml.io.audio import load_audio, wav_excerpt
from glottalml.report.detection import Case, render_report
from glottalml.tasks.recipe import Recipe
from glottalml.tasks.recipe_files import recipe_text
from glottalml.tasks.run_folder import Table, as_table, skipped_table
from glottalml.tasks.streams.dataset import Dataset
from glottalml.tasks.streams.detectors import score_cells
from glottalml.tasks.streams.insight import Insight, family_pushes, notable_cases
from glottalml.tasks.streams.trials import Outcome


def run_tables(
    dataset: Dataset,
    repeats: list[Outcome],
    metrics: dict[str, Any],
    tested: tuple[Dataset, Outcome] | None,
) -> dict[str, Table]:
    rows = {"predictions.csv": _predictions(dataset, repeats[0])}
    if len(repeats) > 1:
        rows["repeats.csv"] = [
            row | {"split": k}
            for k, each in enumerate(repeats)
            for row in _predictions(dataset, each)
        ]
    for key, name, column in (
        ("subsets", "subsets.csv", "vowels"),
        ("variants", "ablation.csv", "variant"),
    ):
        if key in metrics:
            rows[name] = [
                {column if cell == "name" else cell: value for cell, value in row.items()}
                | {"synthetic": dataset.synthetic}
                for row in metrics[key]
            ]
    skipped = list(dataset.skipped)
    if tested:
        rows["test_predictions.csv"] = _predictions(*tested)
        skipped += [replace(each, reason=f"test data: {each.reason}") for each in tested[0].skipped]
    return {name: as_table(table) for name, table in rows.items()} | {
        "skipped.csv": skipped_table(skipped)
    }


def _predictions(dataset: Dataset, outcome: Outcome) -> list[dict[str, Any]]:
    parts = dataset.entries, outcome.folds, outcome.recordings.scores, outcome.thresholds
    return [
        {
            "path": entry.recording.path,
            "speaker": entry.recording.speaker,
            "label": entry.label,
            "fold": fold,
        }
        | score_cells(scores, thresholds, dataset.classes)
        for entry, fold, scores, thresholds in zip(*parts, strict=True)
    ]


def shown_case(
    title: str,
    dataset: Dataset,
    row: int,
    label: str,
    score: float,
    insight: Insight,
    recipe: Recipe,
) -> Case:
    entry = dataset.entries[row]
    case = Case(
        title,
        entry.recording.path,
        entry.recording.speaker,
        label,
        score,
    )
    if row in insight.cases:
        frame, case.panels = insight.cases[row]
        case.time_s = entry.extract.times[frame]
    else:
        case.families = family_pushes(insight.families[row])
    if recipe.report.audio:
        case.wav = wav_excerpt(*load_audio(entry.recording.file), entry.extract.times[0] - 0.2)
    return case


def report_page(
    dataset: Dataset,
    outcome: Outcome,
    insight: Insight,
    metrics: dict[str, Any],
    recipe: Recipe,
    skipped: Sequence[Mapping[str, Any]],
) -> str:
    scores, thresholds = 1 - outcome.recordings.scores[:, 0], 1 - outcome.thresholds[:, 0]
    # Each fold kept the panels of its own notable cases, among which are the run's.
    shown = np.array(sorted(insight.cases or insight.families))
    cases = []
    for title, place in notable_cases(
        scores[shown], dataset.labels[shown], thresholds[shown]
    ).items():
        row = int(shown[place])
        label = dataset.classes[dataset.labels[row]]
        cases.append(shown_case(title, dataset, row, label, scores[row], insight, recipe))
    _, speaker = speaker_cases(dataset.speakers, dataset.labels)
    fits = mean_by(speaker, np.array([entry.extract.fit for entry in dataset.entries]))
    return render_report(metrics, outcome.recordings, fits, cases, skipped, recipe_text(recipe))
