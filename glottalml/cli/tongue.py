"""`glottalml tongue`."""

from pathlib import Path

import click

from glottalml.cli.common import jobs_option, overwrite_option, report_folder


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("strains", type=Path)
@click.option("--out", type=Path, required=True, metavar="DIR", help="For tables, page and VTK.")
@click.option(
    "--frame",
    type=click.IntRange(min=1),
    help="The frame to calibrate on and to draw, from 1.  [default: the most deformed]",
)
@click.option("--flap", is_flag=True, help="Also find elements that do not contract in that frame.")
@overwrite_option
@jobs_option
def tongue(
    model_file: str,
    strains: Path,
    out: Path,
    frame: int | None,
    flap: bool,
    overwrite: bool,
    jobs: int | None,
) -> None:
    """Estimate the tongue's muscle activation from the strains of its elements.

    `glottalml train tongue_activation` makes the MODEL.
    """
    from glottalml.tasks.inverse.model import load_inverse
    from glottalml.tasks.inverse.tongue_folder import write_tongue
    from glottalml.tasks.run_folder import choose_folder

    folder = choose_folder(out, "tongue", overwrite, [model_file, strains])
    model = load_inverse(model_file, "tongue", "tongue_activation")
    report_folder(folder, write_tongue(model, strains, folder, frame, flap, jobs))
