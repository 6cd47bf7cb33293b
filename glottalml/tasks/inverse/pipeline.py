"""Simulate, then learn the inverse: the pipeline behind every forward model's recipe."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from glottalml.errors import InputError
from glottalml.models.settings import Training
from glottalml.report.inversion import inversion_sentences, render_inversion
from glottalml.tasks.inverse import simulation
from glottalml.tasks.inverse.forward import ForwardModel, forward_model
from glottalml.tasks.inverse.model import LEARNED_BELOW, Estimates, InverseModel, Scale
from glottalml.tasks.parallel import map_jobs, share_progress
from glottalml.tasks.recipe import InversionRecipe
from glottalml.tasks.recipe_files import recipe_text
from glottalml.tasks.run_folder import Results, as_table, run_header, skipped_table

DEFAULT, PAPER, UNREFINED, CONSTANT = "default", "the paper's", "network alone", "a constant guess"
MAIN_TEST = "like the training"

Pool = dict[str, np.ndarray]


@dataclass(frozen=True)
class _Test:
    name: str
    setup: str
    setup_number: int
    draws: int
    truth: np.ndarray
    recorded: np.ndarray


@dataclass(frozen=True)
class _Trained:
    network: str
    draws: int
    cases: int
    cpu_s: float
    estimates: list[np.ndarray]  # for each test, without refining
    model: InverseModel | None = None


def train_inverse_model(
    recipe: InversionRecipe, jobs: int | None, device: str
) -> tuple[InverseModel, int]:
    """The calibrated model, and the number of simulations that it learned from."""
    recipe, forward, pool = _simulate(recipe, jobs, device)
    with share_progress("Training") as advance:
        model = InverseModel.fit(
            recipe, pool["features"], pool["controls"], recipe.training, device, advance
        )
    return _calibrated(model, forward, jobs), len(pool["batch"])


def run_inversion(given: InversionRecipe, jobs: int | None, device: str) -> Results:
    recipe, forward, pool = _simulate(given, jobs, device)
    sizes, tests = recipe.simulations, _tests(recipe, forward, jobs)
    smaller = [draws for draws in sizes.smaller if draws < sizes.training]
    plan = [(DEFAULT, draws) for draws in (sizes.training, *smaller)]
    plan += [(PAPER, (smaller or [sizes.training])[-1])] * bool(sizes.rival_epochs)
    plan += [(name, sizes.training) for name in forward.baselines(recipe.seed)]
    work = partial(_train, recipe, forward, pool, [test.recorded for test in tests], device)
    trained = list(map_jobs(work, plan, jobs, "Training", slow=sizes.training > 20_000))
    assert trained[0].model is not None
    model = _calibrated(trained[0].model, forward, jobs)

    found = [model.estimate(test.recorded, test.setup_number, jobs) for test in tests]
    others = {each.network: each.estimates for each in trained if each.draws == sizes.training}
    others.pop(DEFAULT, None)
    scores = [
        _score(forward, test, found[k], {name: each[k] for name, each in others.items()})
        for k, test in enumerate(tests)
    ]
    truth, draws = tests[0].truth, simulation.batch_count(forward, sizes.training) * forward.batch
    metrics: dict[str, Any] = run_header(recipe) | {
        "synthetic": True,
        "counts": {"draws": draws, "training": trained[0].cases, "test": len(truth)},
        "rejection": forward.rejection,
        "error_name": forward.error_name,
        "targets": scores[0]["targets"],
        "tests": scores,
        "networks": [
            {name: getattr(each, name) for name in ("network", "draws", "cases", "cpu_s")}
            | {"mae": np.abs(each.estimates[0] - truth)[:, 0].mean()}
            | {"error": forward.error(truth, each.estimates[0])}
            for each in trained
        ],
        "resimulated": {
            name: {"median": np.median(values), "mean": values.mean()}
            for name, values in forward.mismatches(tests[0].recorded, found[0].values).items()
        },
    }
    metrics |= inversion_sentences(metrics)
    errors = [
        {"test": each["name"], "setup": each["setup"], "estimator": name, "error": error}
        for each in scores
        for name, error in each["errors"].items()
    ]
    tables = {
        "predictions.csv": as_table(_predictions(forward, truth, found[0])),
        "comparison.csv": as_table([row | {"synthetic": True} for row in metrics["networks"]]),
        "tests.csv": as_table([row | {"synthetic": True} for row in errors]),
        "skipped.csv": skipped_table([]),
    }
    page = render_inversion(metrics, truth[:, 0], found[0].values[:, 0], recipe_text(given))
    return Results(metrics, tables, page, model)


def _simulate(
    recipe: InversionRecipe, jobs: int | None, device: str
) -> tuple[InversionRecipe, ForwardModel, Pool]:
    """The recipe with all its model's options, fitted to the user's data if any, and its cases."""
    from glottalml.models.training import choose_device

    choose_device(device)
    forward = forward_model(recipe.model, recipe.options)
    if recipe.simulations.rival_epochs:
        forward.rival()  # fails now if there is none
    if recipe.data.path:
        forward = forward.adapted_to(recipe.data.path)
    pool = simulation.training_cases(forward, recipe.seed, recipe.simulations.training, jobs)
    if not np.ptp(pool["controls"], axis=0).all():
        raise InputError("too few usable simulations to learn from; raise simulations.training")
    return recipe.model_copy(update={"options": forward.model_dump(mode="json")}), forward, pool


def _calibrated(model: InverseModel, forward: ForwardModel, jobs: int | None) -> InverseModel:
    seed, draws = model.recipe.seed, model.recipe.simulations.held_out
    cases = simulation.recorded_cases(forward, seed, simulation.CALIBRATION, draws, jobs)
    return model.calibrated(*cases, jobs)


def _tests(recipe: InversionRecipe, forward: ForwardModel, jobs: int | None) -> list[_Test]:
    sizes, tests = recipe.simulations, []
    for name, model in ({MAIN_TEST: forward} | forward.further_tests()).items():
        if draws := sizes.held_out if name == MAIN_TEST else sizes.further:
            truth, recorded = simulation.recorded_cases(
                model, recipe.seed, simulation.TEST, draws, jobs
            )
            drawn = simulation.batch_count(model, draws) * model.batch
            for number, (setup, seen) in enumerate(forward.setups(recorded).items()):
                tests.append(_Test(name, setup, number, drawn, truth, seen))
    return tests


def _score(
    forward: ForwardModel,
    test: _Test,
    found: Estimates,
    others: dict[str, np.ndarray],
) -> dict[str, Any]:
    truth, guess = test.truth, np.median(test.truth, axis=0)  # the best constant that there is
    errors, guessed = (np.abs(values - truth).mean(axis=0) for values in (found.values, guess))
    covered = ((found.low <= truth) & (truth <= found.high)).mean(axis=0)
    estimates = {DEFAULT: found.values, **others, CONSTANT: guess}
    return {
        "name": test.name,
        "setup": test.setup,
        "cases": len(truth),
        "draws": test.draws,
        "errors": {name: forward.error(truth, values) for name, values in estimates.items()},
        "targets": [
            {
                "name": control.name,
                "mae": errors[k],
                "constant_mae": guessed[k],
                "coverage": covered[k],
                "learned": bool(errors[k] < LEARNED_BELOW * guessed[k]),
            }
            for k, control in enumerate(forward.controls)
            if control.reported
        ],
    }


def _predictions(
    forward: ForwardModel, truth: np.ndarray, found: Estimates
) -> list[dict[str, Any]]:
    columns = {"truth": truth, "estimate": found.values, "low": found.low, "high": found.high}
    return [
        {"case": case, "target": control.name}
        | {name: values[case, k] for name, values in columns.items()}
        for case in range(len(truth))
        for k, control in enumerate(forward.controls)
        if control.reported
    ]


def _train(
    recipe: InversionRecipe,
    forward: ForwardModel,
    pool: Pool,
    tests: list[np.ndarray],
    device: str,
    job: tuple[str, int],
) -> _Trained:
    (name, draws), sizes, model = job, recipe.simulations, None
    count = int(np.searchsorted(pool["batch"], simulation.batch_count(forward, draws)))
    features, controls = pool["features"][:count], pool["controls"][:count]
    if name == PAPER:  # it reads the recordings themselves
        controls, features = simulation.recorded_cases(
            forward, recipe.seed, simulation.TRAINING, draws
        )
    start, training = time.process_time(), recipe.training
    if name == DEFAULT:
        if draws < sizes.training:
            training = training.model_copy(
                update={"epochs": sizes.smaller_epochs, "batch_size": 128}
            )
        model = InverseModel.fit(recipe, features, controls, training, device)
        predict: Callable[[np.ndarray], np.ndarray] = model.unrefined
    elif name == PAPER:
        predict = _fit_rival(recipe, forward, features, controls, device)
    else:
        predict = _fit_baseline(name, recipe.seed, forward, features, controls)
    spent = time.process_time() - start
    name = UNREFINED if model and forward.refines else name
    return _Trained(name, draws, len(controls), spent, [predict(each) for each in tests], model)


def _fit_rival(
    recipe: InversionRecipe,
    forward: ForwardModel,
    recorded: np.ndarray,
    controls: np.ndarray,
    device: str,
) -> Callable[[np.ndarray], np.ndarray]:
    from glottalml.models.inverse import apply_inverse, train_inverse

    scale, weights = Scale.of(forward, controls), np.array([c.weight for c in forward.controls])
    training = Training(epochs=recipe.simulations.rival_epochs, batch_size=64, learning_rate=2e-3)
    network = train_inverse(
        forward.rival, recorded, scale.standardise(controls), weights, training, recipe.seed, device
    )
    return lambda test: scale.restore(apply_inverse(network, test)[0])


def _fit_baseline(
    name: str, seed: int, forward: ForwardModel, features: np.ndarray, controls: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    regressor, scale = forward.baselines(seed)[name], Scale.of(forward, controls)
    measured = forward.perturb(features, np.random.default_rng(seed)).astype(np.float32)
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Stochastic Optimizer|Got `batch_size`"
        )  # its epochs are a budget
        regressor.fit(measured, scale.standardise(controls))
    return lambda test: scale.restore(regressor.predict(forward.describe(test)[0]))
