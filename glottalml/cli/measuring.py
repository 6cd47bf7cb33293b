"""`glottalml flow` and `glottalml analyze`."""

from pathlib import Path
from typing import Literal

import click

from glottalml.cli.common import gather, jobs_option, scheduler_option, write_batch
from glottalml.errors import InputError
from glottalml.io.atomic import check_output

_METHODS = click.Choice(["iaif", "qcp"], case_sensitive=False)
_channel_option = click.option(
    "--channel", type=click.IntRange(min=1), help="Use this channel alone, counting from 1."
)


@click.command()
@click.argument("file")
@click.option("--out", type=Path, required=True, help="A WAV file.")
@click.option("--method", type=_METHODS, default="iaif", help="The inverse filter.")
@_channel_option
def flow(file: str, out: Path, method: Literal["iaif", "qcp"], channel: int | None) -> None:
    """Write a recording's glottal flow, at its own length and rate, scaled to a peak of 0.9."""
    from glottalml.tasks.flow import write_flow

    check_output(out, [file])
    if out.suffix.lower() != ".wav":
        raise InputError("the flow is written as WAV; give a name that ends in .wav", out)
    write_flow(file, out, method, channel)
    click.echo(f"Wrote {out}")


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--out", type=Path, required=True, help="A row per file: .csv, .tsv or .xlsx.")
@click.option("--frames", type=Path, metavar="TABLE", help="Also a row every 10 ms.")
@click.option("--cycles", type=Path, metavar="TABLE", help="Also a row per glottal cycle.")
@click.option("--textgrids", type=Path, metavar="DIR", help="Also a Praat TextGrid per file.")
@click.option("--pictures", type=Path, metavar="DIR", help="Also a one-page picture per file.")
@click.option("--method", type=_METHODS, default="qcp", help="The inverse filter.")
@click.option(
    "--pascal-per-unit", type=float, help="Microphone calibration: Pa at a sample value of 1."
)
@click.option("--distance-m", type=float, help="From the lips to that microphone.")
@click.option(
    "--ml-per-s-per-unit", type=float, help="Airflow mask calibration: mL/s at a sample value of 1."
)
@_channel_option
@jobs_option
@scheduler_option
def analyze(
    paths: tuple[str, ...],
    out: Path,
    frames: Path | None,
    cycles: Path | None,
    textgrids: Path | None,
    pictures: Path | None,
    method: Literal["iaif", "qcp"],
    pascal_per_unit: float | None,
    distance_m: float | None,
    ml_per_s_per_unit: float | None,
    channel: int | None,
    jobs: int | None,
) -> None:
    """Measure the voices in files, folders or manifests."""
    from glottalml.measures.calibration import Calibration
    from glottalml.tasks.analysis import AnalysisOptions, analysis_columns, analyze_files

    factors = pascal_per_unit, distance_m, ml_per_s_per_unit
    calibration = Calibration(*factors) if factors != (None, None, None) else None
    options = AnalysisOptions(method, calibration, channel, frames, cycles, textgrids, pictures)
    recordings = gather(paths, [table for table in (out, frames, cycles) if table])
    write_batch(
        out, analysis_columns(recordings, options), analyze_files(recordings, options, jobs)
    )
