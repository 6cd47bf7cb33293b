"""Opening a saved model of any kind. Only that kind's code is imported."""

from typing import TYPE_CHECKING

from glottalml.io.atomic import PathLike
from glottalml.tasks.model_files import open_model
from glottalml.tasks.recipe import InversionRecipe, NeckRecipe, Recipe

if TYPE_CHECKING:
    from glottalml.tasks.inverse.model import InverseModel
    from glottalml.tasks.neck.model import NeckModel
    from glottalml.tasks.streams.model import Model


def load_model(path: PathLike, device: str = "cpu") -> "Model | NeckModel | InverseModel":
    """Open a saved model. This runs no code from the file."""
    with open_model(path) as (recipe, description, arrays):
        if isinstance(recipe, NeckRecipe):
            from glottalml.tasks.neck.model import NeckModel

            return NeckModel.from_arrays(recipe, description["synthetic"], arrays)
        if isinstance(recipe, InversionRecipe):
            from glottalml.tasks.inverse.model import InverseModel

            return InverseModel.from_arrays(recipe, arrays)
        from glottalml.tasks.streams.detectors import restore_detector
        from glottalml.tasks.streams.model import Model

        assert isinstance(recipe, Recipe)
        detector = restore_detector(recipe, arrays, device)
        return Model(recipe, tuple(description["classes"]), detector, description["synthetic"])
