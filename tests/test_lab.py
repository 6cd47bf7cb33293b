"""Reading lab recordings, and the reference pressure of their vowels."""

import numpy as np
import pyabf.abfWriter
import pytest
import soundfile
import soxr
from scipy.io import savemat

import glottalml as gm
from glottalml.physics.lab_session import Speaker, speak_string
from glottalml.tasks.lab import read_session
from glottalml.tasks.recipe import Lab
from tests.voices import write_rows

STRING, OTHER = (
    speak_string(Speaker(), "modal", "a", "comfortable", np.random.default_rng(seed))
    for seed in (0, 3)
)
UNITS = {
    "microphone_unit": "Pa",
    "flow_unit": "mL/s",
    "pressure_unit": "Pa",
    "accelerometer_unit": "cm/s²",
}
ROW = {
    "path": "lab.wav",
    "speaker": "s",
    "microphone": 1,
    "flow": 2,
    "pressure": 3,
    "accelerometer": "neck.wav",
} | UNITS


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(STRING.microphone, STRING.flow, STRING.pressure, STRING.accelerometer)


def write(microphone, flow, pressure, neck):
    soundfile.write("lab.wav", np.column_stack([microphone, flow, pressure]), 20000, "FLOAT")
    soundfile.write("neck.wav", neck, 11025, "FLOAT")


def read(*rows, lab=None):
    return read_session(str(write_rows("m.csv", rows)), lab or Lab(), 1)


def summary(session):
    return np.array(
        [
            [each.pressure_pa, each.time_s, each.flow.std(), each.acceleration.std()]
            for each in session.vowels
        ]
    )


def test_each_vowel_gets_the_mean_of_its_neighbouring_peaks():
    found = summary(read(ROW))
    np.testing.assert_allclose(
        found[:, 0], (STRING.plateaus_pa[1:] + STRING.plateaus_pa[:-1]) / 2, rtol=0.06
    )
    np.testing.assert_allclose(found[:, 1], 0.32 + 0.45 * np.arange(8), atol=0.02)


def test_a_vowel_without_two_pulses_is_left_out():
    pressure = STRING.pressure.copy()
    pressure[26000:31000] = 0
    write(STRING.microphone, STRING.flow, pressure, STRING.accelerometer)
    session = read(ROW)
    assert len(session.vowels) == 6
    assert [each.reason for each in session.skipped] == [
        "no /p/ pulse after the vowel",
        "no /p/ pulse before the vowel",
    ]


def test_a_long_session_with_a_late_drifting_inverted_sensor():
    strings, pause = [STRING, OTHER] * 4, 12
    lab = [
        np.concatenate([np.pad(getattr(each, name), (0, 20000 * pause)) for each in strings])
        for name in ("microphone", "flow", "pressure")
    ]
    neck = np.concatenate(
        [np.pad(each.accelerometer[3459:], (0, 11025 * pause)) for each in strings]
    )
    write(*lab, -soxr.resample(neck, 11025, 11025 * 1.0003)[11025 * 10 :])
    session = read(ROW)
    assert len({each.string for each in session.vowels}) == 7 and len(session.vowels) == 56
    assert all("does not align" in each.reason for each in session.skipped)
    assert (
        np.median(
            [
                gm.fit_neck(each.acceleration[each.steady], each.flow[each.steady]).sign
                for each in session.vowels
            ]
        )
        == -1
    )
    np.testing.assert_allclose(summary(session)[-8:, 3], summary(session)[:8, 3], rtol=0.02)


def test_matlab_files_with_channels_named_in_the_recipe():
    expected = summary(read(ROW))
    variables = {
        "lab": {"data": np.column_stack([STRING.microphone, STRING.flow / 1000]), "Fs": 20000},
        "IOP": STRING.pressure / 98.0665,
    }
    savemat("lab.mat", variables | {"acc": STRING.accelerometer / 100, "acc_rate": 11025})
    settings = {
        "microphone": ("lab.data:1", "Pa"),
        "flow": ("lab.data:2", "L/s"),
        "pressure": ("iop", "cm H2O"),
        "accelerometer": ("acc", "m/s^2"),
    }
    changes = {
        f"lab.{kind}.{key}": value
        for kind, pair in settings.items()
        for key, value in zip(("source", "unit"), pair, strict=True)
    }
    lab = gm.load_recipe("pressure_neck", changes | {"lab.pressure.rate": "20000"}).lab
    np.testing.assert_allclose(
        summary(read({"path": "lab.mat", "speaker": "s"}, lab=lab)), expected, rtol=1e-3
    )


def test_an_abf_file_brings_its_own_unit():
    pyabf.abfWriter.writeABF1(STRING.pressure[None] / 98.0665, "iop.abf", 20000, "cmH2O")
    np.testing.assert_allclose(
        summary(read(ROW | {"pressure": "iop.abf", "pressure_unit": ""})),
        summary(read(ROW)),
        rtol=0.01,
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"flow": ""}, "the flow channel is missing"),
        ({"flow": 7}, "the flow channel, in lab.wav: has no channel '7'"),
        ({"accelerometer": "absent.wav"}, "absent.wav: no such file"),
        ({"flow_unit": ""}, "the flow channel has no unit"),
        ({"pressure_unit": "volts"}, "unknown unit 'volts'"),
        ({"pressure_unit": "cmH2O"}, "check the pressure's unit"),
        ({"pressure_scale": "0,01"}, "check the pressure's unit"),
        ({"flow_unit": "L/s"}, "the flow would vary"),
        ({"accelerometer_unit": "g"}, "the acceleration would be"),
        ({"accelerometer": "other.wav"}, "does not align"),
        ({"pressure": 1}, "/p/ pulse"),
    ],
)
def test_a_faulty_recording_gets_its_cause_and_no_number(changes, cause):
    soundfile.write("other.wav", OTHER.accelerometer, 11025, "FLOAT")
    with pytest.raises(gm.InputError, match=cause):
        read(ROW | changes)


def test_a_bad_or_repeated_row_does_not_end_the_session():
    session = read(ROW | {"path": "absent.wav"}, ROW, ROW)
    assert len(session.vowels) == 8 and [each.reason.split(":")[0] for each in session.skipped][
        1:
    ] == ["a duplicate"]
