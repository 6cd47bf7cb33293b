"""The one kind of error that a caller has to handle."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class InputError(ValueError):
    """Input that cannot be used. The message is one line: the source, if known, and the cause."""

    def __init__(self, reason: str, source: str | PathLike[str] | None = None) -> None:
        self.reason = " ".join(reason.split())
        super().__init__(self.reason if source is None else f"{source}: {self.reason}")


@contextmanager
def blaming(source: str | PathLike[str]) -> Iterator[None]:
    """Name `source` in any `InputError` of the block, or in the failure to read a file."""
    try:
        yield
    except InputError as error:
        raise InputError(error.reason, source) from error
    except OSError as error:
        raise InputError(f"cannot read: {error.strerror or error}", source) from error
