"""`glottalml pressure`."""

from pathlib import Path

import click

from glottalml.cli.common import check_tables, jobs_option
from glottalml.errors import InputError


@click.group()
def pressure() -> None:
    """Estimate subglottal pressure."""


@pressure.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("recording", type=Path)
@click.option(
    "--out",
    type=Path,
    required=True,
    help="A row every 0.1 s of voice. The page goes beside it, as .html.",
)
@click.option("--channel", default="", help="The accelerometer's number or name.")
@click.option("--unit", default="", help="cm/s2, m/s2 or g.")
@click.option("--scale", type=float, help="That unit's value at a sample of 1.")
@jobs_option
def neck(
    model_file: str,
    recording: Path,
    out: Path,
    channel: str,
    unit: str,
    scale: float | None,
    jobs: int | None,
) -> None:
    """Track pressure in a neck accelerometer's recording, with its wearer's calibration.

    The channel, unit and scale default to those of the calibration.
    """
    from glottalml.tasks.loading import load_model
    from glottalml.tasks.neck_model import NeckModel
    from glottalml.tasks.neck_tracking import write_track

    page = out.with_suffix(".html")
    check_tables([out, page], [model_file, recording])
    if not isinstance(model := load_model(model_file), NeckModel):
        raise InputError(
            "is not a neck sensor's calibration; `glottalml train pressure_neck` makes one",
            model_file,
        )
    summary = write_track(model, recording, out, page, channel, unit, scale, jobs)
    click.echo(f"{summary['sentence']}\nWrote {out} and {page}.")
    if model.synthetic:
        click.echo(
            "This calibration is of a synthetic speaker, so the pressures say nothing about a "
            "person."
        )
