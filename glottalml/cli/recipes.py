"""`glottalml recipe`."""

from pathlib import Path

import click

from glottalml.cli.common import (
    data_option,
    device_option,
    jobs_option,
    overwrite_option,
    parse_settings,
    scheduler_option,
    set_option,
)


@click.group()
def recipe() -> None:
    """Cross-validate a model on a corpus."""


@recipe.command("list")
def list_recipes() -> None:
    """Name the shipped recipes."""
    from glottalml.tasks.recipe_files import load_recipe, recipe_names

    for name in recipe_names():
        click.echo(f"{name:24}{load_recipe(name).description}")


@recipe.command()
@click.argument("name")
@set_option
def show(name: str, settings: tuple[str, ...]) -> None:
    """Print every setting of a recipe, as TOML to save and edit."""
    from glottalml.tasks.recipe_files import load_recipe, recipe_text

    click.echo(recipe_text(load_recipe(name, parse_settings(settings))), nl=False)


@recipe.command()
@click.argument("name")
@data_option
@click.option(
    "--test-data", metavar="PATH", help="Also train on all of --data and score this corpus."
)
@click.option("--out", type=Path, metavar="DIR", help="The run folder.  [default: runs/NAME-TIME]")
@set_option
@click.option("--subsets", is_flag=True, help="Compare every subset of the vowels.")
@click.option(
    "--permutations",
    type=click.IntRange(min=0),
    metavar="N",
    help="Test against N shuffles of the labels.",
)
@overwrite_option
@jobs_option
@scheduler_option
@device_option
def run(
    name: str,
    data: str | None,
    test_data: str | None,
    out: Path | None,
    settings: tuple[str, ...],
    subsets: bool,
    permutations: int | None,
    overwrite: bool,
    jobs: int | None,
    device: str,
) -> None:
    """Run the recipe or TOML file NAME. Without --data it runs on synthetic voices."""
    from glottalml.tasks.recipe_files import load_recipe

    flags = {
        "data.test_path": test_data,
        "evaluation.subsets": subsets or None,
        "evaluation.permutations": permutations,
    }
    chosen = load_recipe(
        name,
        parse_settings(settings)
        | {key: value for key, value in flags.items() if value is not None},
    )
    from glottalml.report.findings import SYNTHETIC, number, with_interval
    from glottalml.tasks.running import run_recipe

    done = run_recipe(chosen, data, out, jobs=jobs, device=device, overwrite=overwrite)
    metrics = done.metrics
    click.secho(metrics["finding"], bold=True)
    for warning in metrics["warnings"]:
        click.secho(f"Warning. {warning}", fg="yellow")
    for level, area in metrics.get("auc", {}).items():
        spread = f"{number(area['fold_mean'], 3)} ± {number(area['fold_sd'], 3)}"
        click.echo(f"  AUC per {level:10}{with_interval(area, 3)}, over folds {spread}")
    click.echo("\n".join(metrics["notes"]))
    if chosen.task in ("inversion", "flaps"):
        click.echo("All of this is measured on synthetic data, from the model's own simulations.")
    elif metrics["synthetic"]:
        wanted = "path, speaker and label" if "auc" in metrics else "your recordings"
        click.echo(f"{SYNTHETIC} For real voices, pass --data with a manifest of {wanted}.")
    click.echo(f"Report: {done.folder / 'report.html'}")
