"""`glottalml train`, `predict` and `explain`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from glottalml.cli.common import (
    data_option,
    device_option,
    gather,
    jobs_option,
    parse_settings,
    scheduler_option,
    set_option,
    write_batch,
)
from glottalml.errors import InputError
from glottalml.io.atomic import check_output
from glottalml.io.manifest import Recording
from glottalml.io.tables import column_key

if TYPE_CHECKING:
    from glottalml.tasks.streams.model import Model

_SYNTHETIC = (
    "This model was trained on synthetic data, so its scores say nothing about real people."
)

_with_option = click.option(
    "--with",
    "cells",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="What the model also takes, as in age=54 or scale=20.",
)


def _voice_model(path: str, device: str) -> "Model":
    from glottalml.tasks.loading import load_model
    from glottalml.tasks.streams.model import Model

    if not isinstance(model := load_model(path, device), Model):
        raise InputError("does not read a voice; use `glottalml pressure`", path)
    return model


def _columns(cells: tuple[str, ...]) -> dict[str, str]:
    return {column_key(key): value for key, value in parse_settings(cells).items()}


@click.command()
@click.argument("name")
@data_option
@click.option("--out", type=Path, required=True, metavar="MODEL", help="The model file to write.")
@set_option
@click.option("--overwrite", is_flag=True, help="Replace an existing file.")
@jobs_option
@scheduler_option
@device_option
def train(
    name: str,
    data: str | None,
    out: Path,
    settings: tuple[str, ...],
    overwrite: bool,
    jobs: int | None,
    device: str,
) -> None:
    """Train the model of the recipe or TOML file NAME on all the data, and save it."""
    from glottalml.tasks.recipe_files import as_recipe, load_recipe
    from glottalml.tasks.training import train_and_count

    recipe = as_recipe(load_recipe(name, parse_settings(settings)), data)
    check_output(out, [name, recipe.data.path])
    if out.exists() and not overwrite:
        raise InputError("already exists; choose another --out, or pass --overwrite", out)
    model, used, skipped = train_and_count(recipe, jobs, device)
    model.save(out)
    for each in skipped:
        click.echo(f"Skipped {each.path}: {each.reason}", err=True)
    click.echo(
        f"Learned from {used} cases, and skipped {len(skipped)}.\n"
        f"Wrote {out}. `glottalml recipe run` measures how good it is."
    )
    if model.synthetic:
        click.echo(_SYNTHETIC)


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("paths", nargs=-1, required=True)
@click.option("--out", type=Path, required=True, help="A row per file: .csv, .tsv or .xlsx.")
@_with_option
@jobs_option
@scheduler_option
@device_option
def predict(
    model_file: str,
    paths: tuple[str, ...],
    out: Path,
    cells: tuple[str, ...],
    jobs: int | None,
    device: str,
) -> None:
    """Score files, folders or manifests with a saved model."""
    from glottalml.tasks.streams.prediction import predict_files, prediction_columns

    given = _columns(cells)
    recordings = [
        replace(each, columns=each.columns | given) for each in gather(paths, [out], [model_file])
    ]
    model = _voice_model(model_file, device)
    if model.synthetic:
        click.echo(_SYNTHETIC)
    write_batch(out, prediction_columns(model), predict_files(model, recordings, jobs))


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("file")
@click.option("--out", type=Path, required=True, help="An HTML page.")
@_with_option
@click.option("--gradients", is_flag=True, help="Draw integrated gradients beside the attention.")
@click.option(
    "--audio", is_flag=True, help="Put the sound in the page. A voice identifies its speaker."
)
@device_option
def explain(
    model_file: str,
    file: str,
    out: Path,
    cells: tuple[str, ...],
    gradients: bool,
    audio: bool,
    device: str,
) -> None:
    """Write a page that shows why a recording got its score."""
    from glottalml.tasks.streams.prediction import write_explanation

    check_output(out, [model_file, file])
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError("the page is HTML; give a name that ends in .html", out)
    model = _voice_model(model_file, device)
    prediction = write_explanation(
        model, Recording(file, Path(file), columns=_columns(cells)), out, gradients, audio
    )
    click.echo(
        f"Wrote {out}: score {prediction['score']:.4g} "
        f"({prediction.get('decision') or prediction['target']})."
    )
    if model.synthetic:
        click.echo(_SYNTHETIC)
