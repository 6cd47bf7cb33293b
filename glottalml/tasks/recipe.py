"""What a recipe may say. Importing this loads no numerical library."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from glottalml.models.settings import Architecture, InverseNetwork, Settings, Training

FORMAT_VERSION = 1  # of recipes and run folders


def _as_words(value: Any) -> Any:
    """A list of text, from a list that may hold numbers, or from "a,b"."""
    if isinstance(value, str):
        return [word.strip() for word in value.split(",") if word.strip()]
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item) if isinstance(item, int | float) else item for item in items]


Words = Annotated[tuple[str, ...], BeforeValidator(_as_words)]


class Source(Settings):
    path: str = ""  # none: synthetic speakers


class Data(Source):
    target: str = ""
    test_path: str = ""
    label: str = "label"
    positive: Words = ()
    negative: Words = ()
    classes: Words = ()
    ignore: Words = ()
    vowels: Words = ()
    synthetic_speakers: int = Field(default=48, ge=2, le=100_000)


class Frames(Settings):
    streams: Words = Field(default=("filtered", "modelled"), min_length=1, max_length=8)
    inverse_filter: Literal["iaif", "qcp"] = "iaif"
    flow_model: Literal["closure", "linear"] = "closure"
    most: int = Field(default=40, ge=1)  # per recording, evenly spread
    keep_level: bool | None = None  # unset: if a regression's manifest has the column `scale`


class Evidence(Settings):
    inputs: Annotated[tuple[Literal["age", "sex"], ...], BeforeValidator(_as_words)] = ()


class Evaluation(Settings):
    folds: int = Field(default=3, ge=2, le=100)
    repeats: int = Field(default=1, ge=1, le=100)
    subsets: bool = False
    permutations: int = Field(default=0, ge=0, le=100_000)
    shuffle_labels: bool = False


class Report(Settings):
    audio: bool = False


class Variant(Settings):
    """Another network, or other streams, to compare on the same folds."""

    network: Architecture | None = None
    streams: Words = ()


class Channel(Settings):
    """Where a lab recording keeps a signal. A manifest's columns override each setting."""

    source: Annotated[str, BeforeValidator(str)] = ""
    unit: str = ""
    scale: float = 1.0  # units at a sample value of 1
    rate: float = Field(default=0, ge=0)  # for a MATLAB file that names none


class Lab(Settings):
    microphone: Channel = Channel()
    flow: Channel = Channel()
    pressure: Channel = Channel()
    accelerometer: Channel = Channel()
    vowel_range_db: float = Field(default=35, gt=0)


class BaseRecipe(Settings):
    format_version: int = FORMAT_VERSION
    name: str = "recipe"
    description: str = ""
    seed: int = Field(default=0, ge=0, lt=2**31)
    data: Source

    def changed(self, section: str, **values: Any) -> Self:
        return self.model_copy(update={section: getattr(self, section).model_copy(update=values)})

    def with_paths(self, change: Callable[[str], object]) -> Self:
        """The recipe with `change` applied to each data path that is set."""
        paths = {key: path for key, path in self.data if key.endswith("path") and path}
        return self.changed("data", **{key: str(change(path)) for key, path in paths.items()})

    @property
    def unused(self) -> set[str]:
        """The sections that make no difference."""
        return set()


class NeckData(Source):
    speaker: str = ""  # whom `train` calibrates, if the manifest has several
    synthetic_speakers: int = Field(default=4, ge=1, le=1000)


class NeckAnalysis(Settings):
    notches: int = Field(default=2, ge=1, le=2)
    folds: int = Field(default=5, ge=2, le=100)


class NeckRecipe(BaseRecipe):
    """Subglottal pressure from a neck accelerometer, calibrated for each speaker."""

    task: Literal["neck"] = "neck"
    data: NeckData = NeckData()
    lab: Lab = Lab()
    analysis: NeckAnalysis = NeckAnalysis()


class Simulations(Settings):
    """Counts are of draws, before those that the model rejects."""

    training: int = Field(default=500_000, ge=16)
    held_out: int = Field(default=4000, ge=16)  # once to size the intervals, and once to test
    further: int = Field(default=0, ge=0)  # for each of the model's further tests
    # Further training sizes, to see how the error falls.
    smaller: Annotated[tuple[Annotated[int, Field(ge=100)], ...], BeforeValidator(_as_words)] = ()
    smaller_epochs: int = Field(default=40, ge=1)
    rival_epochs: int = Field(default=0, ge=0)  # of the paper's network, on the last smaller size


class InversionRecipe(BaseRecipe):
    """Simulate a forward model, and learn its controls back from what it shows."""

    task: Literal["inversion"] = "inversion"
    model: str = "six_mass"
    data: Source = Source()
    options: dict[str, Any] = Field(default_factory=dict)  # the forward model's own
    simulations: Simulations = Simulations()
    network: InverseNetwork = InverseNetwork()
    training: Training = Training(epochs=8, batch_size=512, learning_rate=3e-3, weight_decay=0.05)


class Flaps(Settings):
    sizes: Annotated[
        tuple[Annotated[int, Field(ge=1)], ...], BeforeValidator(_as_words), Field(min_length=1)
    ] = (18, 72, 200, 500)
    noises: Annotated[
        tuple[Annotated[float, Field(ge=0, le=1)], ...],
        BeforeValidator(_as_words),
        Field(min_length=1),
    ] = (0.0, 0.01)
    tests: int = Field(default=50, ge=1)  # focused flaps, and as many general ones


class FlapRecipe(BaseRecipe):
    """How well each training schedule, and the direct method, find a flap in the tongue."""

    task: Literal["flaps"] = "flaps"
    data: Source = Source()
    flaps: Flaps = Flaps()


class Recipe(BaseRecipe):
    """A detector across speakers or, if `data.target` names a column, a regressor."""

    task: Literal["streams"] = "streams"
    detector: Literal["attention", "evidence"] = "attention"
    data: Data = Data()
    frames: Frames = Frames()
    network: Architecture = Architecture()
    training: Training = Training()
    evidence: Evidence = Evidence()
    evaluation: Evaluation = Evaluation()
    report: Report = Report()
    lab: Lab = Lab()
    variants: tuple[Variant, ...] = ()

    @model_validator(mode="after")
    def _is_consistent(self) -> "Recipe":
        attention = self.detector == "attention"
        if len(self.data.classes) == 1:
            raise ValueError("data.classes needs at least two names")
        if attention and len(self.data.classes) > 2:
            raise ValueError("the attention network takes two classes; set detector=evidence")
        if attention and self.evidence.inputs:
            raise ValueError("evidence.inputs needs detector=evidence")
        if not attention and self.variants:
            raise ValueError("variants compare attention networks; they need detector=attention")
        extras = (
            self.variants,
            self.data.test_path,
            self.data.classes,
            self.evaluation.subsets,
            self.evaluation.permutations,
            self.evaluation.shuffle_labels,
            self.evaluation.repeats > 1,
        )
        if self.data.target and (not attention or any(extras)):
            raise ValueError(
                "a regression uses the attention network on one split, without variants, "
                "test data, classes, subsets or shuffles"
            )
        return self

    @property
    def unused(self) -> set[str]:
        unused = {"evidence"} if self.detector == "attention" else {"frames", "network", "training"}
        return unused | {
            name
            for name, used in (("variants", self.variants), ("lab", self.data.target))
            if not used
        }

    @property
    def all_streams(self) -> tuple[str, ...]:
        """The streams of the recipe, then any more that its variants need."""
        extra = (name for variant in self.variants for name in variant.streams)
        return tuple(dict.fromkeys([*self.frames.streams, *extra]))

    @property
    def title(self) -> str:
        if self.detector == "evidence":
            return "the evidence detector"
        return f"{self.network.title} on {' + '.join(self.frames.streams)}"

    def as_variant(self, variant: Variant) -> "Recipe":
        recipe = self.changed("frames", streams=variant.streams or self.frames.streams)
        return recipe.model_copy(update={"network": variant.network or self.network})


AnyRecipe = Recipe | NeckRecipe | InversionRecipe | FlapRecipe
TASKS: dict[str, type[AnyRecipe]] = {
    "streams": Recipe,
    "neck": NeckRecipe,
    "inversion": InversionRecipe,
    "flaps": FlapRecipe,
}
