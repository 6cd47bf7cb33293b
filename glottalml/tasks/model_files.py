"""What every kind of saved model holds: its recipe, a description and arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from glottalml import __version__
from glottalml.errors import InputError
from glottalml.io.atomic import PathLike
from glottalml.io.model_file import read_model, write_model
from glottalml.tasks.recipe import TASKS, AnyRecipe, BaseRecipe


def save_model(
    path: PathLike, recipe: BaseRecipe, synthetic: bool, arrays: dict[str, np.ndarray], **more: Any
) -> None:
    description = {
        "made_by": f"glottalml {__version__}",
        "recipe": recipe.with_paths(lambda _: "").model_dump(mode="json"),
        "synthetic": synthetic,
    }
    write_model(path, description | more, arrays)


@contextmanager
def open_model(path: PathLike) -> Iterator[tuple[AnyRecipe, dict[str, Any], dict[str, np.ndarray]]]:
    """The recipe, description and arrays. If the block cannot use them, the error says so."""
    description, arrays = read_model(path)
    try:
        kind = TASKS[description["recipe"]["task"]]
        yield kind.model_validate(description["recipe"]), description, arrays
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError("is not a model that this release can open", path) from error
