"""Simulate, then learn the inverse: the pipeline behind every forward model's recipe."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from glottalml.models.settings import Training
from glottalml.report.inversion import inversion_sentences, render_inversion
from glottalml.tasks import simulation
from glottalml.tasks.forward import ForwardModel, forward_model
from glottalml.tasks.inverse_model import InverseModel, Scale
from glottalml.tasks.parallel import map_jobs, share_progress
from glottalml.tasks.recipe import InversionRecipe
from glottalml.tasks.recipe_files import recipe_text
from glottalml.tasks.run_folder import Results, as_table, run_header, skipped_table

DEFAULT, PAPER = "default", "the paper's"
_LEARNED_BELOW = 0.75  # of a constant guess's error

Cases = tuple[np.ndarray, np.ndarray]  # controls and recordings


@dataclass(frozen=True)
class _Trained:
    network: str
    draws: int
    cases: int
    cpu_s: float
    estimates: np.ndarray  # of the test cases
    model: InverseModel | None


def train_inverse_model(
    recipe: InversionRecipe, jobs: int | None, device: str
) -> tuple[InverseModel, int]:
    """The calibrated model, and the number of simulations that it learned from."""
    recipe, forward = _adapted(recipe)
    pool = simulation.training_cases(forward, recipe.seed, recipe.simulations.training, jobs)
    with share_progress("Training") as advance:
        model = InverseModel.fit(
            recipe, pool["features"], pool["controls"], recipe.training, device, advance
        )
    return model.calibrated(*_held_out(recipe, forward, simulation.CALIBRATION)), len(pool["batch"])


def run_inversion(recipe: InversionRecipe, jobs: int | None, device: str) -> Results:
    recipe, forward = _adapted(recipe)
    sizes = recipe.simulations
    pool = simulation.training_cases(forward, recipe.seed, sizes.training, jobs)
    truth, recorded = _held_out(recipe, forward, simulation.TEST)
    smaller = [draws for draws in sizes.smaller if draws < sizes.training]
    plan = [(DEFAULT, draws) for draws in (sizes.training, *smaller)]
    plan += [(PAPER, (smaller or [sizes.training])[-1])] * bool(sizes.rival_epochs)
    work = partial(_train, recipe, forward, pool, recorded, device)
    trained = list(map_jobs(work, plan, jobs, "Training networks", slow=sizes.training > 20_000))
    assert trained[0].model is not None
    model = trained[0].model.calibrated(*_held_out(recipe, forward, simulation.CALIBRATION))

    found, guess = model.estimate(recorded), np.median(pool["controls"], axis=0)
    reported = [(k, each.name) for k, each in enumerate(forward.controls) if each.reported]
    errors, guessed = (
        np.abs(values - truth).mean(axis=0)
        for values in (found.values, _unmirrored(guess, forward, recorded))
    )
    covered = ((found.low <= truth) & (truth <= found.high)).mean(axis=0)
    metrics: dict[str, Any] = run_header(recipe) | {
        "synthetic": True,
        "counts": {"draws": sizes.training, "training": trained[0].cases, "test": len(truth)},
        "targets": [
            {
                "name": name,
                "mae": errors[k],
                "constant_mae": guessed[k],
                "coverage": covered[k],
                "learned": bool(errors[k] < _LEARNED_BELOW * guessed[k]),
            }
            for k, name in reported
        ],
        "networks": [
            {name: getattr(each, name) for name in ("network", "draws", "cases", "cpu_s")}
            | {"mae": np.abs(each.estimates - truth)[:, 0].mean()}
            for each in trained
        ],
        "resimulated": {
            name: {"median": np.median(values), "mean": values.mean()}
            for name, values in forward.mismatches(recorded, found.values).items()
        },
    }
    metrics |= inversion_sentences(metrics)
    rows = [
        {
            "case": case,
            "target": name,
            "truth": truth[case, k],
            "estimate": found.values[case, k],
            "low": found.low[case, k],
            "high": found.high[case, k],
        }
        for case in range(len(truth))
        for k, name in reported
    ]
    tables = {
        "predictions.csv": as_table(rows),
        "comparison.csv": as_table([row | {"synthetic": True} for row in metrics["networks"]]),
        "skipped.csv": skipped_table([]),
    }
    return Results(
        metrics,
        tables,
        render_inversion(metrics, truth[:, 0], found.values[:, 0], recipe_text(recipe)),
        model,
    )


def _adapted(recipe: InversionRecipe) -> tuple[InversionRecipe, ForwardModel]:
    """The recipe with all its model's options, fitted to the user's data if there are any."""
    forward = forward_model(recipe.model, recipe.options)
    if recipe.data.path:
        forward = forward.adapted_to(recipe.data.path)
    return recipe.model_copy(update={"options": forward.model_dump(mode="json")}), forward


def _held_out(recipe: InversionRecipe, forward: ForwardModel, role: int) -> Cases:
    return simulation.recorded_cases(forward, recipe.seed, role, recipe.simulations.held_out)


def _unmirrored(guess: np.ndarray, forward: ForwardModel, recorded: np.ndarray) -> np.ndarray:
    """One guess for all cases, without what their order would tell it."""
    return guess[forward.describe(recorded)[1].argsort(axis=1)].mean(axis=0)


def _train(
    recipe: InversionRecipe,
    forward: ForwardModel,
    pool: dict[str, np.ndarray],
    recorded: np.ndarray,
    device: str,
    job: tuple[str, int],
) -> _Trained:
    network, draws = job
    if network == PAPER:
        return _train_rival(recipe, forward, recorded, device, draws)
    count, training = (
        int(np.searchsorted(pool["batch"], draws // simulation.BATCH)),
        recipe.training,
    )
    if draws < recipe.simulations.training:
        training = training.model_copy(
            update={"epochs": recipe.simulations.smaller_epochs, "batch_size": 128}
        )
    start = time.process_time()
    model = InverseModel.fit(
        recipe, pool["features"][:count], pool["controls"][:count], training, device
    )
    return _Trained(
        network, draws, count, time.process_time() - start, model.estimate(recorded).values, model
    )


def _train_rival(
    recipe: InversionRecipe, forward: ForwardModel, recorded: np.ndarray, device: str, draws: int
) -> _Trained:
    """The published network, on the same simulations as the default network of that size."""
    from glottalml.models.inverse import apply_inverse, train_inverse

    controls, inputs = simulation.recorded_cases(forward, recipe.seed, simulation.TRAINING, draws)
    scale, training = (
        Scale.of(forward, controls),
        Training(epochs=recipe.simulations.rival_epochs, batch_size=64, learning_rate=2e-3),
    )
    weights, start = np.array([each.weight for each in forward.controls]), time.process_time()
    network: Any = train_inverse(
        forward.rival, inputs, scale.standardise(controls), weights, training, recipe.seed, device
    )
    spent = time.process_time() - start
    return _Trained(
        PAPER, draws, len(controls), spent, scale.restore(apply_inverse(network, recorded)[0]), None
    )
