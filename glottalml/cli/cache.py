"""`glottalml cache`."""

import click


@click.group(invoke_without_command=True)
@click.pass_context
def cache(context: click.Context) -> None:
    """Show where results are kept for reuse, and how much. GLOTTALML_CACHE moves it, or is off."""
    from glottalml.io.cache import KINDS, cache_root, cache_sizes, is_off

    if context.invoked_subcommand is None:
        click.echo(f"{cache_root()}{' (turned off)' * is_off()}")
        for kind, size in cache_sizes().items():
            click.echo(f"{size / 1e6:10.1f} MB  {kind:13}{KINDS[kind]}")


@cache.command()
def clear() -> None:
    """Delete all that the cache holds."""
    from glottalml.io.cache import cache_root, cache_sizes, clear_cache

    size = sum(cache_sizes().values())
    clear_cache()
    click.echo(f"Deleted {size / 1e6:.1f} MB from {cache_root()}")
