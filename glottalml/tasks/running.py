"""Running any recipe into its folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glottalml.io.atomic import PathLike
from glottalml.tasks.detection import run_detection
from glottalml.tasks.inversion import run_inversion
from glottalml.tasks.neck_run import run_neck
from glottalml.tasks.recipe import AnyRecipe, FlapRecipe, InversionRecipe, NeckRecipe
from glottalml.tasks.recipe_files import as_recipe, recipe_text
from glottalml.tasks.regression import run_regression
from glottalml.tasks.run_folder import as_json, choose_folder, write_run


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
) -> Run:
    """Cross-validate a recipe's model, and write the run folder.

    `recipe` is a name, a TOML file or the result of `load_recipe`. `data` is a manifest or a known
    corpus's folder; without any, the recipe runs on synthetic speakers.
    """
    recipe = as_recipe(recipe, data)
    folder = choose_folder(out, recipe.name, overwrite)
    if isinstance(recipe, NeckRecipe):
        results = run_neck(recipe, folder, jobs)
    elif isinstance(recipe, InversionRecipe):
        results = run_inversion(recipe, jobs, device)
    elif isinstance(recipe, FlapRecipe):
        from glottalml.tasks.flaps import run_flaps

        results = run_flaps(recipe, jobs)
    else:
        results = (run_regression if recipe.data.target else run_detection)(
            recipe, folder, jobs, device
        )
    resolved = recipe_text(recipe.with_paths(lambda path: Path(path).resolve()))
    write_run(folder, results, resolved)
    return Run(folder, as_json(results.metrics))
