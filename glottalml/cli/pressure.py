"""`glottalml pressure`."""

from pathlib import Path

import click

from glottalml.cli.common import check_tables, jobs_option, report_batch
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


@pressure.command()
@click.argument("trajectories", nargs=-1, required=True, type=Path)
@click.option(
    "--out", type=Path, required=True, metavar="DIR", help="For the table, the page and the plots."
)
@click.option(
    "--frame-rate",
    type=click.FloatRange(min=0, min_open=True),
    help="Frames a second, if a file gives none.",
)
@click.option(
    "--scale-mm",
    type=click.FloatRange(min=0, min_open=True),
    help="The size of a pixel or unit in mm, likewise.",
)
@click.option(
    "--measures",
    type=Path,
    metavar="TABLE",
    help="Per path: a reference pressure_pa, scale_mm or frame_rate.",
)
@click.option(
    "--model",
    "model_file",
    type=Path,
    help="From `glottalml train six_mass`.  [default: the shipped weights]",
)
@click.option("--overwrite", is_flag=True, help="Replace earlier results in --out.")
@jobs_option
def video(
    trajectories: tuple[Path, ...],
    out: Path,
    frame_rate: float | None,
    scale_mm: float | None,
    measures: Path | None,
    model_file: Path | None,
    overwrite: bool,
    jobs: int | None,
) -> None:
    """Estimate pressure, masses and stiffnesses from six edge trajectories of high-speed video."""
    from glottalml.tasks.run_folder import choose_folder
    from glottalml.tasks.video import load_fold_model, shipped_model
    from glottalml.tasks.video_batch import estimate_videos

    folder = choose_folder(out, "video", overwrite)
    model = load_fold_model(model_file) if model_file else shipped_model()
    given = {
        name: value for name, value in (("frame_rate", frame_rate), ("scale_mm", scale_mm)) if value
    }
    finding, rows = estimate_videos(trajectories, folder, model, given, measures, jobs)
    click.echo(
        f"{finding}\nThe model has met only simulations, and is not validated on real video."
    )
    report_batch(
        folder,
        len(rows),
        [f"{row['path']}: {row['status']}" for row in rows if row["status"] != "ok"],
    )
