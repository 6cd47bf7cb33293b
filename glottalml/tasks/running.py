"""Running any recipe into its folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glottalml.io.atomic import PathLike
from glottalml.tasks.parallel import on_cluster
from glottalml.tasks.recipe import AnyRecipe, FlapRecipe, InversionRecipe, NeckRecipe
from glottalml.tasks.recipe_files import as_recipe, recipe_text
from glottalml.tasks.run_folder import Results, as_json, choose_folder, write_run


@dataclass(frozen=True)
class Run:
    folder: Path
    metrics: dict[str, Any]  # as in `metrics.json`


def run_recipe(
    recipe: AnyRecipe | PathLike,
    data: PathLike | None = None,
    out: PathLike | None = None,
    *,
    jobs: int | None = None,
    device: str = "cpu",
    overwrite: bool = False,
    scheduler: str | None = None,
) -> Run:
    """Cross-validate a recipe's model, and write the run folder.

    `recipe` is a name, a TOML file or the result of `load_recipe`. `data` is a manifest or a known
    corpus's folder; without any, the recipe runs on synthetic speakers. `scheduler` is the address
    of a Dask cluster to run it on.
    """
    recipe = as_recipe(recipe, data)
    folder = choose_folder(out, recipe.name, overwrite, [recipe.data.path])
    with on_cluster(scheduler):
        results = _run(recipe, folder, jobs, device)
    write_run(folder, results, recipe_text(recipe.with_paths(lambda path: Path(path).resolve())))
    return Run(folder, as_json(results.metrics))


def _run(recipe: AnyRecipe, folder: Path, jobs: int | None, device: str) -> Results:
    """Only the task's own code is imported."""
    if isinstance(recipe, NeckRecipe):
        from glottalml.tasks.neck.run import run_neck

        return run_neck(recipe, folder, jobs)
    if isinstance(recipe, InversionRecipe):
        from glottalml.tasks.inverse.pipeline import run_inversion

        return run_inversion(recipe, jobs, device)
    if isinstance(recipe, FlapRecipe):
        from glottalml.tasks.inverse.flaps import run_flaps

        return run_flaps(recipe, jobs)
    from glottalml.tasks.streams.detection import run_detection
    from glottalml.tasks.streams.regression import run_regression

    return (run_regression if recipe.data.target else run_detection)(recipe, folder, jobs, device)
