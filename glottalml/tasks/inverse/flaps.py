"""The recipe `tongue_flaps`: the paper's training schedules, beside locating a flap directly."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np

from glottalml.errors import InputError
from glottalml.evaluation.errors import relative_error
from glottalml.models import baselines
from glottalml.physics.flaps import SEED
from glottalml.physics.tongue_fit import find_flap
from glottalml.report.flaps import DIRECT, ROUNDED, flap_sentences, render_flaps
from glottalml.tasks.inverse import simulation
from glottalml.tasks.inverse.forward.tongue_flaps import Forward
from glottalml.tasks.parallel import map_jobs
from glottalml.tasks.recipe import FlapRecipe
from glottalml.tasks.recipe_files import recipe_text
from glottalml.tasks.run_folder import Results, as_table, run_header, skipped_table

_PLACES = {"focused": True, "general": False}
_SEED_COPIES = 50

Rows = list[dict[str, Any]]
Tests = dict[tuple[str, float], simulation.Cases]  # by the flaps' place, and the noise


def run_flaps(recipe: FlapRecipe, jobs: int | None) -> Results:
    if recipe.data.path:
        raise InputError("this recipe runs on the built-in tongue alone", recipe.data.path)
    study, model, tests = recipe.flaps, Forward(), {}
    for (place, focused), noise in product(_PLACES.items(), study.noises):
        drawn = Forward(focused=focused, noise=noise)
        cases = simulation.recorded_cases(drawn, recipe.seed, simulation.TEST, study.tests, jobs)
        tests[place, noise] = cases[0][: study.tests], cases[1][: study.tests]
    schedules = {"control": Forward(schedule="control")} | {
        f"{kind}, {place}": Forward.model_validate({"schedule": kind, "focused": focused})
        for kind, (place, focused) in product(("random", "wavelet"), _PLACES.items())
    }
    unseen = {row.astype(np.float32).tobytes() for truth, _ in tests.values() for row in truth}
    plan, lost = [], sum(study.tests - len(truth) for truth, _ in tests.values())
    for name, schedule in schedules.items():
        draws = max(study.sizes) + 2 * schedule.batch  # some to spare for those that are test flaps
        pool = simulation.training_cases(schedule, recipe.seed, draws, jobs)
        lost += simulation.batch_count(schedule, draws) * schedule.batch - len(pool["batch"])
        kept = np.flatnonzero([row.tobytes() not in unseen for row in pool["controls"]])
        for size, noise in product(study.sizes, study.noises):
            plan.append((name, noise, pool["controls"][kept[:size]], pool["features"][kept[:size]]))
    learned = map_jobs(partial(_learn, recipe.seed, model, tests), plan, jobs, "Training forests")
    rows, losses = [row for some in learned for row in some], {}
    for (place, noise), (truth, strains) in tests.items():
        found = np.array(list(map_jobs(partial(_locate, model, noise), strains, jobs, "Locating")))
        losses[place, noise] = found
        for name, values in ((DIRECT, found), (ROUNDED, found.round())):
            estimate = model.seed_pattern * (1 - values.repeat(2, axis=1))
            row = {"schedule": "", "method": name, "size": 0, "noise": noise, "flaps": place}
            rows.append(row | _errors(model, truth, estimate))
    metrics = run_header(recipe) | {
        "synthetic": True,
        "counts": {"test": study.tests, "not_converged": lost},
        "comparison": rows,
    }
    metrics |= flap_sentences(metrics)
    headline = "general", max(study.noises)
    tables = {
        "predictions.csv": as_table(_predictions(model, tests[headline][0], losses[headline])),
        "comparison.csv": as_table([row | {"synthetic": True} for row in rows]),
        "skipped.csv": skipped_table([]),
    }
    return Results(metrics, tables, render_flaps(metrics, recipe_text(recipe)))


def _learn(
    seed: int, model: Forward, tests: Tests, job: tuple[str, float, np.ndarray, np.ndarray]
) -> Rows:
    schedule, noise, activations, strains = job
    healthy, rows = model.tongue.solve(SEED), []
    inputs = np.vstack([np.tile(healthy.strains, (_SEED_COPIES, 1)), strains])
    targets = np.vstack([np.tile(healthy.activation, (_SEED_COPIES, 1)), activations])
    inputs += noise * np.random.default_rng(seed).standard_normal(inputs.shape)
    for name, regressor in (("forest", baselines.forest(seed)), ("ridge", baselines.ridge())):
        regressor.fit(inputs, targets)
        for place in _PLACES:
            truth, recorded = tests[place, noise]
            row = {"schedule": schedule, "method": name, "size": len(strains), "noise": noise}
            estimate = regressor.predict(recorded).clip(0, 1)
            rows.append(row | {"flaps": place} | _errors(model, truth, estimate))
    return rows


def _locate(model: Forward, noise: float, strains: np.ndarray) -> np.ndarray:
    return find_flap(model.tongue, strains, model.tongue.mesh.membership, SEED, noise)


def _errors(model: Forward, truth: np.ndarray, estimate: np.ndarray) -> dict[str, float]:
    seed = model.seed_pattern
    error, ignored = (relative_error(truth, values).mean() for values in (estimate, seed))
    real, found = (_gains(model, values) < 0.5 for values in (truth, estimate))
    return {
        "error_percent": error,
        "no_flap_error_percent": ignored,
        "removed_percent": 100 * (1 - error / ignored),
        "dice": (2 * (real & found).sum(axis=1) / (real.sum(axis=1) + found.sum(axis=1))).mean(),
    }


def _gains(model: Forward, activations: np.ndarray) -> np.ndarray:
    seed = model.seed_pattern.reshape(-1, 2)
    return (activations.reshape(len(activations), -1, 2) * seed).sum(axis=2) / (seed**2).sum(axis=1)


def _predictions(model: Forward, truth: np.ndarray, losses: np.ndarray) -> Rows:
    """Each element's share of the seed's activation."""
    return [
        {
            "case": case,
            "target": f"element_{cell + 1}",
            "truth": gain,
            "estimate": 1 - losses[case, cell],
        }
        for (case, cell), gain in np.ndenumerate(_gains(model, truth).round(6))
    ]
