"""Opening a saved model of any kind."""

from glottalml.errors import InputError
from glottalml.io.atomic import PathLike
from glottalml.io.model_file import read_model
from glottalml.tasks.detectors import restore_detector
from glottalml.tasks.inverse_model import InverseModel
from glottalml.tasks.model import Model
from glottalml.tasks.neck_model import NeckModel
from glottalml.tasks.recipe import TASKS, InversionRecipe, NeckRecipe

AnyModel = Model | NeckModel | InverseModel


def load_model(path: PathLike, device: str = "cpu") -> AnyModel:
    """Open a saved model. This runs no code from the file."""
    description, arrays = read_model(path)
    try:
        recipe = TASKS[description["recipe"]["task"]].model_validate(description["recipe"])
        if isinstance(recipe, NeckRecipe):
            return NeckModel.from_arrays(recipe, description["synthetic"], arrays)
        if isinstance(recipe, InversionRecipe):
            return InverseModel.from_arrays(recipe, arrays)
        detector = restore_detector(recipe, arrays, device)
        return Model(recipe, tuple(description["classes"]), detector, description["synthetic"])
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError("is not a model that this release can open", path) from error
