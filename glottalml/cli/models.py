"""`glottalml train`, `predict` and `explain`."""

from pathlib import Path

import click

from glottalml.cli.common import (
    data_option,
    device_option,
    gather,
    jobs_option,
    parse_settings,
    set_option,
    write_batch,
)
from glottalml.errors import InputError
from glottalml.io.atomic import check_output
from glottalml.io.manifest import Recording
from glottalml.io.tables import column_key

_SYNTHETIC = (
    "This model was trained on synthetic voices, so its scores say nothing about any disease."
)


@click.command()
@click.argument("name")
@data_option
@click.option("--out", type=Path, required=True, metavar="MODEL", help="The model file to write.")
@set_option
@click.option("--overwrite", is_flag=True, help="Replace an existing file.")
@jobs_option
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
    """Train the detector of the recipe or TOML file NAME on all the data, and save it."""
    from glottalml.report.findings import skipped_finding
    from glottalml.tasks.recipe_files import load_recipe
    from glottalml.tasks.summaries import counts
    from glottalml.tasks.training import train_on_corpus

    recipe = load_recipe(name, parse_settings(settings))
    check_output(out, [name, data or recipe.data.path])
    if out.exists() and not overwrite:
        raise InputError("already exists; choose another --out, or pass --overwrite", out)
    model, dataset = train_on_corpus(recipe, data, jobs, device)
    model.save(out)
    for each in dataset.skipped:
        click.echo(f"Skipped {each.path}: {each.reason}", err=True)
    click.echo(
        f"{skipped_finding(counts(dataset))}\n"
        f"Wrote {out}. `glottalml recipe run` measures how good it is."
    )
    if model.synthetic:
        click.echo(_SYNTHETIC)


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("paths", nargs=-1, required=True)
@click.option("--out", type=Path, required=True, help="A row per file: .csv, .tsv or .xlsx.")
@jobs_option
@device_option
def predict(
    model_file: str, paths: tuple[str, ...], out: Path, jobs: int | None, device: str
) -> None:
    """Score files, folders or manifests with a saved model."""
    from glottalml.tasks.model import load_model
    from glottalml.tasks.prediction import predict_files, prediction_columns

    recordings = gather(paths, [out], [model_file])
    model = load_model(model_file, device)
    if model.synthetic:
        click.echo(_SYNTHETIC)
    write_batch(out, prediction_columns(model), predict_files(model, recordings, jobs))


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("file")
@click.option("--out", type=Path, required=True, help="An HTML page.")
@click.option(
    "--with",
    "cells",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="What the model also takes, as in egg=a.egg or age=54.",
)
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
    from glottalml.tasks.model import load_model
    from glottalml.tasks.prediction import write_explanation

    check_output(out, [model_file, file])
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError("the page is HTML; give a name that ends in .html", out)
    model = load_model(model_file, device)
    columns = {column_key(key): value for key, value in parse_settings(cells).items()}
    prediction = write_explanation(
        model, Recording(file, Path(file), columns=columns), out, gradients, audio
    )
    click.echo(
        f"Wrote {out}: score {prediction['score']:.3f}, decision {prediction['decision']!r}."
    )
    if model.synthetic:
        click.echo(_SYNTHETIC)
