"""`analyze` over many files: a table, and on request frames, cycles, TextGrids and pictures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from glottalml.dsp.stretches import Sound
from glottalml.dsp.voice import Method
from glottalml.errors import InputError
from glottalml.io.atomic import write_bytes
from glottalml.io.audio import open_sound
from glottalml.io.cache import cached, code_digest, digest
from glottalml.io.manifest import Recording
from glottalml.io.tables import table_writer
from glottalml.io.textgrid import write_textgrid
from glottalml.measures.analysis import (
    FRAME_COLUMNS,
    Analysis,
    columns,
    cycle_columns,
)
from glottalml.measures.calibration import Calibration
from glottalml.measures.recording import analyze_sound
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
                for values in zip(*table.values(), strict=True):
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
        with open_sound(recording.file, options.channel) as (sound, rate):
            measure = partial(analyze_sound, sound, rate, options.method, options.calibration)
            if not (options.frames or options.cycles or options.textgrids or options.pictures):
                key = digest(code_digest(), options, rate, *map(digest, sound.blocks()))
                return Analysis(cached("features", key, lambda: measure().row))
            result = measure()
            try:
                if options.textgrids:
                    path = options.textgrids / f"{stem}.TextGrid"
                    write_textgrid(path, len(sound) / rate, result.voiced, result.closures)
                if options.pictures:
                    _write_picture(
                        options.pictures / f"{stem}.png", result, sound, rate, recording.path
                    )
            except InputError as error:
                result.row["status"] = f"measured, but {error}"
    except Exception as error:
        return Analysis({"status": failure_reason(error)})
    return Analysis(
        result.row, result.frames if options.frames else {}, result.cycles if options.cycles else {}
    )


def _write_picture(path: Path, result: Analysis, sound: Sound, rate: int, name: str) -> None:
    from glottalml.report.style import figure_bytes
    from glottalml.report.voice_picture import plot_analysis

    write_bytes(path, figure_bytes(plot_analysis(result, sound, rate, name), "png"))


def _distinct_stems(recordings: Sequence[Recording]) -> list[str]:
    """Each file's own name, or where names clash its folder's and its row's number as well."""
    uses = Counter(each.file.stem.casefold() for each in recordings)
    return [
        each.file.stem
        if uses[each.file.stem.casefold()] == 1
        else f"{each.file.parent.name}-{each.file.stem}-row{row}"
        for row, each in enumerate(recordings, 1)
    ]
