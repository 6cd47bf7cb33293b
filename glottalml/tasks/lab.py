"""From lab recordings of /pV/ strings to vowels with a reference pressure and aligned signals."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from glottalml.dsp.alignment import coarse_offset, fine_offset
from glottalml.dsp.filters import MIN_RATE_HZ, as_signal, highpass, resample
from glottalml.dsp.frames import FRAME_RATE_HZ, cut
from glottalml.errors import InputError
from glottalml.evaluation.columns import as_numbers
from glottalml.io import channels
from glottalml.io.manifest import Recording, locate, read_manifest
from glottalml.measures.syllables import check_pulses, find_syllables
from glottalml.physics.neck_fit import SEGMENT
from glottalml.tasks.parallel import failure_reason, map_jobs
from glottalml.tasks.recipe import Channel, Lab
from glottalml.tasks.run_folder import Skipped

MARGIN = 800  # samples kept on either side of a vowel's steady part
_LEAST_MATCH, _MOST_DRIFT = 0.45, 5e-4


@dataclass(frozen=True)
class Vowel:
    """The signals are at 8 kHz, and hold the vowel's steady part with `MARGIN` on either side."""

    recording: Recording
    time_s: float  # of the steady part's centre
    string: str
    pressure_pa: float
    microphone: np.ndarray  # Pa
    flow: np.ndarray  # mL/s
    acceleration: np.ndarray  # cm/s²

    @property
    def name(self) -> str:
        return _place(self.recording, self.time_s)

    @property
    def quality(self) -> str:
        return self.recording.columns.get("quality", "").casefold()

    @property
    def steady(self) -> slice:
        return slice(MARGIN, len(self.flow) - MARGIN)


@dataclass(frozen=True)
class Session:
    vowels: list[Vowel] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def read_session(manifest: str, lab: Lab, jobs: int | None, speaker: str = "") -> Session:
    """The vowels of a manifest's recordings, or of one speaker's."""
    recordings = read_manifest(manifest, ("speaker",))
    recordings = [
        each for each in recordings if not speaker or each.speaker.casefold() == speaker.casefold()
    ]
    if not recordings:
        raise InputError(f"has no speaker {speaker!r}", manifest)
    session = Session()
    seen: dict[bytes | None, str] = {}
    for recording, part in zip(
        recordings,
        map_jobs(partial(_read, lab), recordings, jobs, "Reading recordings"),
        strict=True,
    ):
        # One string listed twice would be on both sides of a split.
        sound = part.vowels[0].flow.tobytes() if part.vowels else None
        if sound and sound in seen:
            part = Session(
                [], [Skipped(recording.path, f"a duplicate: the same signals as {seen[sound]}")]
            )
        seen.setdefault(sound, recording.path)
        session.vowels.extend(part.vowels)
        session.skipped.extend(part.skipped)
    if not session.vowels:
        raise InputError(
            f"no vowel can be used; {session.skipped[0].path}: {session.skipped[0].reason}",
            manifest,
        )
    return session


def channel_of(recording: Recording, lab: Lab, kind: str) -> tuple[Path, Channel]:
    """The file of one kind of signal, and the channel's settings with the manifest's on top."""
    channel: Channel = getattr(lab, kind)
    source = recording.columns.get(kind) or channel.source
    changes: dict[str, object] = {"unit": recording.columns.get(f"{kind}_unit") or channel.unit}
    for name in ("scale", "rate"):
        if cell := recording.columns.get(f"{kind}_{name}"):
            changes[name] = float(as_numbers([cell])[0])
            if not abs(as_numbers([cell])[0]) > 0:
                raise InputError(f"{kind}_{name} is {cell!r}, which is not a usable number")
    if not source:
        raise InputError(
            f"the {kind} channel is missing; name it in the column {kind!r} or in lab.{kind}.source"
        )
    file, selector = channels.split_source(source)
    return locate(file, recording.folder) if file else recording.file, channel.model_copy(
        update=changes | {"source": selector}
    )


def _place(recording: Recording, time_s: float) -> str:
    return f"{recording.path} at {time_s:.2f} s"


def _read(lab: Lab, recording: Recording) -> Session:
    try:
        if recording.problem:
            raise InputError(recording.problem)
        return _cut_vowels(
            recording, {kind: _signal(recording, lab, kind) for kind in channels.UNITS}, lab
        )
    except Exception as error:
        return Session([], [Skipped(recording.path, failure_reason(error))])


def _signal(recording: Recording, lab: Lab, kind: str) -> np.ndarray:
    file, channel = channel_of(recording, lab, kind)
    try:
        signal = channels.read_channel(file, channel.source, channel.rate)
        # The mouth's pressure is slow, and is often sampled so.
        samples = as_signal(signal.samples, signal.rate, 200 if kind == "pressure" else MIN_RATE_HZ)
        if not np.ptp(samples):
            raise InputError("is flat")
    except InputError as error:
        raise InputError(f"the {kind} channel, in {file.name}: {error.reason}") from error
    factor = channel.scale * channels.unit_factor(kind, channel.unit or signal.unit)
    return resample(samples, signal.rate, FRAME_RATE_HZ) * np.float32(factor)


def _cut_vowels(recording: Recording, signals: dict[str, np.ndarray], lab: Lab) -> Session:
    sensor = signals.pop("accelerometer")
    lengths = [len(signal) for signal in signals.values()]
    if np.ptp(lengths) > 0.05 * FRAME_RATE_HZ:
        raise InputError(
            "the microphone, flow and pressure differ in length, so they cannot be aligned"
        )
    microphone, flow, pressure = (signal[: min(lengths)] for signal in signals.values())
    if not (syllables := find_syllables(microphone, pressure, lab.vowel_range_db)):
        raise InputError("the microphone holds no vowel")
    check_pulses(syllables)
    near, reach, session = (
        coarse_offset(flow, sensor),
        round(400 + _MOST_DRIFT * len(flow)),
        Session(),
    )
    for number, group in groupby(syllables, lambda each: each.string):
        string = list(group)
        span = slice(string[0].start, string[-1].end)
        offset, match = fine_offset(flow, sensor, span, near, reach)
        if match < _LEAST_MATCH:
            reason = f"the accelerometer does not align with the flow (correlation {match:.2f})"
            string = [replace(each, reason=each.reason or reason) for each in string]
        for syllable in string:
            # The last two thirds are steady, once the folds are in full swing.
            duration = syllable.end - syllable.start
            centre, length = (
                syllable.start + round(0.58 * duration),
                min(SEGMENT, round(0.62 * duration)),
            )
            time_s, first = centre / FRAME_RATE_HZ, np.array([centre - length // 2 - MARGIN])
            if syllable.reason:
                session.skipped.append(Skipped(_place(recording, time_s), syllable.reason))
                continue
            parts = (
                cut(signal, first + shift, length + 2 * MARGIN)[0]
                for signal, shift in ((microphone, 0), (flow, 0), (sensor, offset))
            )
            session.vowels.append(
                Vowel(
                    recording,
                    time_s,
                    f"{recording.path}#{number + 1}",
                    syllable.pressure_pa,
                    *parts,
                )
            )
    _check_sizes(session.vowels)
    return session


def _check_sizes(vowels: list[Vowel]) -> None:
    if not vowels:
        return
    levels = [
        [
            highpass(signal, FRAME_RATE_HZ)[each.steady].std()
            for signal in (each.flow, each.acceleration)
        ]
        for each in vowels
    ]
    flow, acceleration = np.median(levels, axis=0)
    if not 3 <= flow <= 3000:
        raise InputError(
            f"the flow would vary by {flow:.3g} mL/s, where a voice has 20 to 500; check its unit "
            f"and scale"
        )
    if not 0.05 <= acceleration / flow <= 40:
        raise InputError(
            f"the acceleration would be {acceleration / flow:.3g} cm/s² per mL/s of flow, where a "
            f"neck gives "
            "about 2; check its unit and scale"
        )
