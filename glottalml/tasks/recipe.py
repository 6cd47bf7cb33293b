"""What a recipe may say. Importing this loads no numerical library."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from glottalml.models.settings import Architecture, Settings, Training

FORMAT_VERSION = 1  # of recipes and run folders


def _as_words(value: Any) -> Any:
    """A list of text, from a list that may hold numbers, or from "a,b"."""
    if isinstance(value, str):
        return [word.strip() for word in value.split(",") if word.strip()]
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item) if isinstance(item, int | float) else item for item in items]


Words = Annotated[tuple[str, ...], BeforeValidator(_as_words)]


class Data(Settings):
    path: str = ""  # none: a synthetic cohort
    test_path: str = ""
    label: str = "label"
    positive: Words = ()
    negative: Words = ()
    classes: Words = ()
    ignore: Words = ()
    vowels: Words = ()
    synthetic_speakers: int = Field(default=48, ge=6, le=100_000)


class Frames(Settings):
    streams: Words = Field(default=("filtered", "modelled"), min_length=1, max_length=8)
    inverse_filter: Literal["iaif", "qcp"] = "iaif"
    flow_model: Literal["closure", "linear"] = "closure"
    most: int = Field(default=40, ge=1)  # per recording, evenly spread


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


class Recipe(Settings):
    format_version: int = FORMAT_VERSION
    name: str = "recipe"
    description: str = ""
    task: Literal["detection"] = "detection"
    detector: Literal["attention", "evidence"] = "attention"
    seed: int = Field(default=0, ge=0, lt=2**31)
    data: Data = Data()
    frames: Frames = Frames()
    network: Architecture = Architecture()
    training: Training = Training()
    evidence: Evidence = Evidence()
    evaluation: Evaluation = Evaluation()
    report: Report = Report()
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
        return self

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

    def changed(self, section: str, **values: Any) -> "Recipe":
        return self.model_copy(update={section: getattr(self, section).model_copy(update=values)})

    def as_variant(self, variant: Variant) -> "Recipe":
        recipe = self.changed("frames", streams=variant.streams or self.frames.streams)
        return recipe.model_copy(update={"network": variant.network or self.network})
