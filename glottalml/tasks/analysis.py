"""`analyze` over many files: a table, and on request frames, cycles, TextGrids and pictures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from glottalml.dsp.voice import Method
from glottalml.errors import InputError
from glottalml.io.atomic import replacing
from glottalml.io.audio import load_audio
from glottalml.io.manifest import Recording
from glottalml.io.tables import table_writer
from glottalml.io.textgrid import write_textgrid
from glottalml.measures.analysis import (
    FRAME_COLUMNS,
    Analysis,
    analyze_in_detail,
    columns,
    cycle_columns,
)
from glottalml.measures.calibration import Calibration
from glottalml.tasks.parallel import failure_reason, map_jobs


@dataclass(frozen=True)
class AnalysisOptions:
    method: Method = "qcp"
    calibration: Calibration | None = None
    channel: int | None = None
    frames: Path | None = None  # tables
    cycles: Path | None = None
    textgrids: Path | None = None  # folders
    pictures: Path | None = None


def analysis_columns(recordings: Sequence[Recording], options: AnalysisOptions) -> list[str]:
    """The measures, then the manifest's own columns."""
    given = [
        name
        for each in recordings
        for name in ("speaker",) * bool(each.speaker) + tuple(each.columns)
    ]
    return list(dict.fromkeys(["path", *columns(options.calibration), *given]))


def analyze_files(
    recordings: Sequence[Recording], options: AnalysisOptions, jobs: int | None = None
) -> Iterator[dict[str, Any]]:
    """A row for each recording, in order. The other outputs are whole when the rows end."""
    named = list(zip(recordings, _distinct_stems(recordings), strict=True))
    details = {"frames": FRAME_COLUMNS, "cycles": cycle_columns(options.calibration)}
    with ExitStack() as stack:
        writers = {
            kind: stack.enter_context(table_writer(path, ("path", *names)))
            for kind, names in details.items()
            if (path := getattr(options, kind))
        }
        for recording, result in zip(
            recordings, map_jobs(partial(_analyze, options), named, jobs, "Analysing"), strict=True
        ):
            for kind, write in writers.items():
                table = getattr(result, kind)
                for values in zip(*(column.tolist() for column in table.values()), strict=True):
                    write(dict(zip(table, values, strict=True), path=recording.path))
            measured = dict.fromkeys(columns(options.calibration)) | result.row
            yield (
                recording.columns
                | {"speaker": recording.speaker}
                | measured
                | {"path": recording.path}
            )


def _analyze(options: AnalysisOptions, job: tuple[Recording, str]) -> Analysis:
    recording, stem = job
    try:
        if recording.problem:
            raise InputError(recording.problem)
        samples, rate = load_audio(recording.file, channel=options.channel)
        result = analyze_in_detail(samples, rate, options.method, options.calibration)
    except Exception as error:
        return Analysis({"status": failure_reason(error)})
    try:
        if options.textgrids:
            write_textgrid(
                options.textgrids / f"{stem}.TextGrid",
                len(samples) / rate,
                result.voiced,
                result.closures,
            )
        if options.pictures:
            _write_picture(options.pictures / f"{stem}.png", result, samples, rate, recording.path)
    except InputError as error:
        result.row["status"] = f"measured, but {error}"
    frames, cycles = (
        result.frames if options.frames else {},
        result.cycles if options.cycles else {},
    )
    return replace(Analysis(result.row), frames=frames, cycles=cycles)


def _write_picture(path: Path, result: Analysis, samples: np.ndarray, rate: int, name: str) -> None:
    from glottalml.report.style import figure_bytes
    from glottalml.report.voice_picture import plot_analysis

    with replacing(path) as scratch:
        scratch.write_bytes(figure_bytes(plot_analysis(result, samples, rate, name), "png"))


def _distinct_stems(recordings: Sequence[Recording]) -> list[str]:
    """Each file's own name, or where names clash its folder's and its row's number as well."""
    uses = Counter(each.file.stem.casefold() for each in recordings)
    return [
        each.file.stem
        if uses[each.file.stem.casefold()] == 1
        else f"{each.file.parent.name}-{each.file.stem}-row{row}"
        for row, each in enumerate(recordings, 1)
    ]
