"""Options and steps that several commands share."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from glottalml.errors import InputError
from glottalml.io.atomic import PathLike, check_output
from glottalml.io.manifest import Recording
from glottalml.io.tables import table_writer


def _use_scheduler(context: click.Context, _: click.Parameter, address: str | None) -> None:
    if address:
        from glottalml.tasks.parallel import on_cluster

        context.with_resource(on_cluster(address))


jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), help="Worker processes.  [default: all cores]"
)
scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    expose_value=False,
    callback=_use_scheduler,
    help="Run the jobs on this Dask cluster.",
)
device_option = click.option(
    "--device", default="auto", help="For the network: auto, cpu, cuda or cuda:N."
)
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace earlier results in --out."
)
data_option = click.option(
    "--data", metavar="PATH", help="A manifest, or the folder of SVD, VOICED, Minsk or Coswara."
)
set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change a setting, as in training.epochs=20.",
)


def parse_settings(pairs: Iterable[str]) -> dict[str, Any]:
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"expected KEY=VALUE, not {pair!r}")
        settings[key.strip()] = value.strip()
    return settings


def gather(
    paths: Sequence[str], tables: Sequence[Path], also_read: Sequence[str] = ()
) -> list[Recording]:
    """The recordings behind `paths`, once it is clear that no table would overwrite any input."""
    from glottalml.io.inputs import collect_recordings

    recordings = collect_recordings(paths)
    check_tables(tables, [*paths, *also_read, *(each.file for each in recordings)])
    return recordings


def check_tables(tables: Sequence[Path], inputs: list[PathLike]) -> None:
    from glottalml.io.channels import SUFFIXES

    if len({table.resolve() for table in tables}) < len(tables):
        raise InputError("two outputs have the same name")
    for table in tables:
        # `--out *.wav` makes the first recording the output.
        if table.suffix.lower() in SUFFIXES:
            raise InputError("is named like a recording; give a .csv, .tsv or .xlsx file", table)
        check_output(table, inputs)


def write_batch(out: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    total, failures = 0, []
    with table_writer(out, columns) as write:
        for row in rows:
            write(row)
            total += 1
            if row["status"] != "ok":
                failures.append(f"{row['path']}: {row['status']}")
    report_batch(out, total, failures)


def report_batch(out: Path, total: int, failures: list[str]) -> None:
    """Say how many files failed, and exit 1 only if all did."""
    for line in failures[:10]:
        click.echo(line, err=True)
    click.echo(
        f"Wrote {out}: {total - len(failures)} of {total} files succeeded, {len(failures)} did not."
    )
    if len(failures) == total:
        raise SystemExit(1)


def report_folder(folder: Path, metrics: Mapping[str, Any]) -> None:
    lines = metrics["finding"], *metrics["notes"], *metrics["warnings"], f"Wrote {folder}"
    click.echo("\n".join(lines))
