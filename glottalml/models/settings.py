"""Settings of the attention network and its training. Importing these does not import torch."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator


class Settings(BaseModel):
    """A section of a recipe: immutable, and strict about unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Architecture(Settings):
    layers: int = Field(default=2, ge=0, le=8)
    kernel: int = Field(default=5, ge=1, le=31)
    filters: int = Field(default=64, ge=1, le=512)
    pooling: Literal["2ap", "s2ap"] = "s2ap"

    @field_validator("kernel")
    @classmethod
    def _is_odd(cls, kernel: int) -> int:
        if kernel % 2 == 0:
            raise ValueError("must be odd")
        return kernel

    @property
    def title(self) -> str:
        cnn = f"CNN({self.layers},{self.kernel},{self.filters})" if self.layers else "no CNN"
        return f"{cnn}, {self.pooling.upper()}"


class InverseNetwork(Settings):
    width: int = Field(default=256, ge=1, le=4096)
    blocks: int = Field(default=5, ge=0, le=16)
    bfloat16: bool = False  # trains twice as fast on a CPU that has it, and far slower on others


class Training(Settings):
    epochs: int = Field(default=48, ge=1)  # each draws a frame for every recording, and at least 64
    batch_size: int = Field(default=8, ge=1)
    learning_rate: float = Field(default=4e-3, gt=0)
    weight_decay: float = Field(default=0.01, ge=0)
