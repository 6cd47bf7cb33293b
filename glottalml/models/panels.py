"""What the attention network saw in frames, as the paper's five panels show it."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Panels:
    """Arrays for a series of frames. Indexing gives one frame, without the first axis."""

    names: tuple[str, ...]  # of the streams
    streams: np.ndarray  # (frames, streams, time): the input
    stream_attention: np.ndarray  # (frames, streams, time): sums to 1 over streams
    pooled: np.ndarray  # (frames, time): the first attention's output
    time_attention: np.ndarray  # (frames, time): sums to 1 over time
    score: np.ndarray  # (frames,): the decision, from 0 to 1, or the estimate
    relevance: np.ndarray | None = None  # (frames, time): integrated gradients, summing to 1
    span: tuple[float, float] | None = None  # of a regressor's targets in training

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, frame: int) -> "Panels":
        arrays = {
            name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **{name: array[frame] for name, array in arrays.items()})

    @property
    def most_decisive(self) -> int:
        """The frame that speaks most strongly for the side that the frames take together.

        For a regressor it is the frame whose estimate is nearest to their mean.
        """
        if self.span:
            return int(np.abs(self.score - self.score.mean()).argmin())
        return int(self.score.argmax() if self.score.mean() >= 0.5 else self.score.argmin())
