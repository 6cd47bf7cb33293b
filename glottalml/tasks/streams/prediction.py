"""A saved model applied to files."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from glottalml.errors import blaming
from glottalml.io.atomic import PathLike, write_text
from glottalml.io.audio import wav_excerpt
from glottalml.io.cache import cached, digest
from glottalml.io.manifest import Recording
from glottalml.tasks.parallel import failure_reason, map_jobs
from glottalml.tasks.streams.examples import Subject
from glottalml.tasks.streams.model import Model


def prediction_columns(model: Model) -> list[str]:
    each = [f"score_{name}" for name in model.classes] if len(model.classes) > 2 else []
    return [
        "path",
        "status",
        "score",
        "target" if model.recipe.data.target else "decision",
        *each,
        *["trained_on"] * model.synthetic,
    ]


def predict_files(
    model: Model, recordings: Sequence[Recording], jobs: int | None = None
) -> Iterator[dict[str, Any]]:
    """A row for each recording, in order. One that cannot be scored has the reason in `status`."""
    return map_jobs(partial(_predict, model), recordings, jobs, "Scoring")


def _predict(model: Model, recording: Recording) -> dict[str, Any]:
    row = {"path": recording.path} | ({"trained_on": "synthetic voices"} if model.synthetic else {})
    try:
        subject = Subject.from_recording(recording, model.recipe)
        key = digest("example", subject.key(model.recipe))
        found = cached("features", key, lambda: {"example": subject.example(model.recipe)})
        return row | {"status": "ok"} | model.predict_example(found["example"])
    except Exception as error:
        return row | {"status": failure_reason(error)}


def write_explanation(
    model: Model, recording: Recording, out: PathLike, gradients: bool, audio: bool
) -> dict[str, Any]:
    """Write the page for one recording, and return its prediction."""
    from glottalml.report.explanation import render_explanation

    with blaming(recording.path):
        subject = Subject.from_recording(recording, model.recipe)
        explanation = model.explain_subject(subject, gradients)
    samples, rate = subject.samples, int(subject.rate)
    wav = wav_excerpt(samples, rate, seconds=120) if audio else b""
    write_text(
        out,
        render_explanation(
            explanation, recording.path, samples, rate, model.recipe.title, model.synthetic, wav
        ),
    )
    return explanation.prediction
