"""`glottalml pressure`."""

from pathlib import Path

import click

from glottalml.cli.common import (
    check_tables,
    jobs_option,
    overwrite_option,
    report_batch,
    report_folder,
)
from glottalml.errors import InputError

_POSITIVE = click.FloatRange(min=0, max=1e30, min_open=True)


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
    from glottalml.tasks.neck.model import NeckModel
    from glottalml.tasks.neck.tracking import write_track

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
    type=_POSITIVE,
    help="Frames a second, if a file gives none.",
)
@click.option(
    "--scale-mm",
    type=_POSITIVE,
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
@overwrite_option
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
    from glottalml.tasks.inverse.model import load_inverse
    from glottalml.tasks.inverse.video import shipped_model
    from glottalml.tasks.inverse.video_folder import estimate_videos
    from glottalml.tasks.run_folder import choose_folder

    folder = choose_folder(out, "video", overwrite, [model_file, measures, *trajectories])
    model = load_inverse(model_file, "six_mass", "six_mass") if model_file else shipped_model()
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


@pressure.command()
@click.argument("recording", type=Path)
@click.option(
    "--out",
    type=Path,
    required=True,
    metavar="DIR",
    help="For the table, the page and the picture.",
)
@click.option("--microphone", default="", help="Its channel, if the recording has several.")
@click.option("--pascal-per-unit", type=_POSITIVE, help="Its calibration: Pa at a sample of 1.")
@click.option("--tone", type=Path, help="Or a tone, recorded by it at the same gain.")
@click.option(
    "--tone-db", type=click.FloatRange(40, 140), help="That tone's SPL at the microphone."
)
@click.option("--distance-m", type=_POSITIVE, help="From the lips to the microphone.")
@click.option("--flow", default="", help="An airflow mask's channel, file, or file#channel.")
@click.option("--ml-per-s-per-unit", type=_POSITIVE, help="Its calibration: mL/s at a sample of 1.")
@click.option("--intraoral", default="", help="Likewise the mouth's pressure in /pa/, to compare.")
@click.option("--intraoral-pa-per-unit", type=float, help="Its calibration: Pa at a sample of 1.")
@click.option("--model", "model_file", type=Path, help="[default: the shipped weights]")
@overwrite_option
@jobs_option
def voice(
    recording: Path,
    out: Path,
    microphone: str,
    pascal_per_unit: float | None,
    tone: Path | None,
    tone_db: float | None,
    distance_m: float | None,
    flow: str,
    ml_per_s_per_unit: float | None,
    intraoral: str,
    intraoral_pa_per_unit: float | None,
    model_file: Path | None,
    overwrite: bool,
    jobs: int | None,
) -> None:
    """Estimate pressure and glottal angle from a calibrated microphone, with or without a mask."""
    from glottalml.tasks.inverse.model import load_inverse
    from glottalml.tasks.inverse.voice_folder import Source, tone_factor, write_voice
    from glottalml.tasks.run_folder import choose_folder

    if (tone is None) != (tone_db is None) or (tone and pascal_per_unit):
        raise InputError("calibrate with --pascal-per-unit, or with both --tone and --tone-db")
    if (ml_per_s_per_unit and not flow) or (intraoral_pa_per_unit and not intraoral):
        raise InputError("a calibration is given without its channel; add --flow or --intraoral")
    folder = choose_folder(out, "voice", overwrite, [model_file])
    if tone and tone_db:
        pascal_per_unit = tone_factor(tone, tone_db, microphone)
    sources = {"microphone": Source(microphone, pascal_per_unit)}
    if flow:
        sources["flow"] = Source(flow, ml_per_s_per_unit)
    if intraoral:
        sources["pressure"] = Source(intraoral, intraoral_pa_per_unit)
    model = load_inverse(model_file, "continuum", "pressure_voice_shipped") if model_file else None
    report_folder(folder, write_voice(recording, folder, sources, distance_m, model, jobs))
