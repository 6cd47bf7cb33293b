"""Finding, reading, overriding and writing recipes."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from glottalml.errors import InputError
from glottalml.io.atomic import PathLike
from glottalml.tasks.recipe import FORMAT_VERSION, TASKS, AnyRecipe, BaseRecipe


def recipe_names() -> list[str]:
    files = resources.files("glottalml.recipes").iterdir()
    return sorted(file.name.removesuffix(".toml") for file in files if file.name.endswith(".toml"))


def load_recipe(source: PathLike, settings: Mapping[str, Any] | None = None) -> AnyRecipe:
    """A shipped recipe by name, or a TOML file, with `settings` such as {"training.epochs": 9}.

    Data paths in a file are relative to the file, and those in `settings` to the working folder.
    """
    table = _read(source)
    version = table.get("format_version", FORMAT_VERSION)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(f"has the newer format version {version}; upgrade glottalml", source)
    table.setdefault("name", Path(source).stem)
    table = _validate(table, source).with_paths(Path(source).parent.joinpath).model_dump()
    for key, value in (settings or {}).items():
        place, (*sections, last) = table, key.split(".")
        for section in sections:
            if not isinstance(place := place.get(section, ""), dict):
                raise InputError(_unknown_key(key, table["task"]), source)
        is_text = isinstance(place.get(last), str)
        place[last] = str(value) if is_text else _typed(value) if isinstance(value, str) else value
    return _validate(table, source)


def as_recipe(recipe: AnyRecipe | PathLike, data: PathLike | None) -> AnyRecipe:
    """A recipe, loaded if need be, with `data` as its data if that is given."""
    loaded = recipe if isinstance(recipe, AnyRecipe) else load_recipe(recipe)
    return loaded.changed("data", path=str(data or loaded.data.path))


def recipe_text(recipe: BaseRecipe) -> str:
    """TOML with every setting that makes a difference."""
    return tomli_w.dumps(recipe.model_dump(exclude=recipe.unused, exclude_none=True))


def _read(source: PathLike) -> dict[str, Any]:
    names = recipe_names()
    if str(source) in names:
        return tomllib.loads(
            resources.files("glottalml.recipes").joinpath(f"{source}.toml").read_text("utf-8")
        )
    if not Path(source).is_file():
        close = difflib.get_close_matches(str(source), names, 1)
        hint = f"did you mean {close[0]}?" if close else f"the recipes are {', '.join(names)}"
        raise InputError(f"no such recipe or file; {hint}", source)
    try:
        return tomllib.loads(Path(source).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"is not a readable TOML file: {error}", source) from error


def _typed(text: str) -> Any:
    """A list or a table from its TOML. Numbers and truth values are parsed by the schema."""
    if not text.startswith(("[", "{", '"', "'")):
        return text
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip("[]")  # the shell took the quotes of ["a","b"]


def _validate(table: dict[str, Any], source: PathLike) -> AnyRecipe:
    if (task := str(table.get("task", "streams"))) not in TASKS:
        raise InputError(f"unknown task {task!r}; the tasks are {', '.join(TASKS)}", source)
    try:
        return TASKS[task].model_validate(table)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(part for part in fault["loc"] if isinstance(part, str))
        if fault["type"] == "extra_forbidden":
            raise InputError(_unknown_key(key, task), source) from error
        message = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
        raise InputError(
            f"{key} = {fault['input']!r}: {message}" if key else message, source
        ) from error


def _unknown_key(key: str, task: str) -> str:
    defaults = TASKS[task]().model_dump()
    if "variants" in defaults:
        defaults["variants"] = {"streams": (), "network": defaults["network"]}
    known = list(_keys(defaults))
    by_ending = {name.rsplit(".", 1)[-1]: name for name in reversed(known)}
    close = [
        by_ending[name]
        for name in difflib.get_close_matches(key.rsplit(".", 1)[-1], by_ending, 1, 0.75)
    ]
    close = (
        difflib.get_close_matches(key, known, 1, 0.8)
        or close
        or difflib.get_close_matches(key, known, 1)
    )
    hint = f"did you mean {close[0]!r}?" if close else "`glottalml recipe show` lists the keys"
    return f"unknown key {key!r}; {hint}"


def _keys(table: dict[str, Any]) -> Iterator[str]:
    for name, value in table.items():
        yield name
        if isinstance(value, dict):
            yield from (f"{name}.{inner}" for inner in _keys(value))
