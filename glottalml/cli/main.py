"""The `glottalml` command. Commands import their libraries when run, so that help is instant."""

import gc
from typing import Any

import click

from glottalml import __version__
from glottalml.cli.cache import cache
from glottalml.cli.measuring import analyze, flow
from glottalml.cli.models import explain, predict, train
from glottalml.cli.pressure import pressure
from glottalml.cli.recipes import recipe
from glottalml.cli.tongue import tongue
from glottalml.errors import InputError


class _Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=_Program,
    commands=[recipe, analyze, flow, train, predict, explain, pressure, tongue, cache],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, prog_name="glottalml")
def main() -> None:
    """Find what a voice says about the larynx. A research tool, not a diagnosis."""


def run() -> None:
    """The program's entry. Sweeping the libraries' objects would take a quarter of a short run."""
    gc.set_threshold(300_000)
    try:
        main()
    finally:
        gc.freeze()
