"""The one kind of error that a caller has to handle."""

from os import PathLike


class InputError(ValueError):
    """Input that cannot be used. The message is one line: the source, if known, and the cause."""

    def __init__(self, reason: str, source: str | PathLike[str] | None = None) -> None:
        self.reason = " ".join(reason.split())
        super().__init__(self.reason if source is None else f"{source}: {self.reason}")
