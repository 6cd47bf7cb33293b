import contextlib
import struct

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import glottalml as gm
from glottalml.evaluation.duplicates import similarity
from glottalml.io.atomic import replacing
from glottalml.io.nsp import parse_nsp
from tests.voices import RATE, vowel

SOUND = vowel(wander=0.02)


def nsp_bytes(*chunks, rate=RATE):
    header = b"HEDR" + struct.pack("<I20sIIhh", 32, b"", rate, 0, 0, 0)
    body = header + b"".join(
        name + struct.pack("<I", values.nbytes) + values.tobytes() for name, values in chunks
    )
    return b"FORMDS16" + struct.pack("<I", len(body)) + body


@pytest.mark.parametrize(
    ("name", "subtype", "tolerance"),
    [
        ("a.wav", "PCM_U8", 1e-2),
        ("a.wav", "PCM_16", 1e-4),
        ("a.wav", "PCM_24", 1e-6),
        ("a.wav", "DOUBLE", 0),
        ("a.flac", None, 1e-4),
    ],
)
def test_lossless_formats_keep_the_samples(tmp_path, name, subtype, tolerance):
    soundfile.write(tmp_path / name, SOUND, RATE, subtype)
    samples, rate = gm.load_audio(tmp_path / name)
    assert (rate, samples.dtype) == (RATE, np.float32)
    assert np.abs(samples - SOUND).max() <= tolerance


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("m4a", "aac"), ("webm", "libopus"), ("mp3", "libmp3lame"), ("ogg", "libopus")],
)
def test_lossy_formats_are_read_by_content(tmp_path, suffix, codec):
    path = tmp_path / f"a.{suffix}"
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=RATE, layout="mono", bit_rate=64000)
        frame = av.AudioFrame.from_ndarray(SOUND[None], "fltp", "mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    samples, _ = gm.load_audio(path.rename(tmp_path / "misnamed.wav"), 8000)
    assert similarity(samples, SOUND[::2].copy()) > 0.9


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, -1), (1, 1), (0, 1, -1, 0)])
def test_dead_and_inverted_channels_do_not_ruin_the_mix(tmp_path, gains):
    soundfile.write(tmp_path / "a.wav", np.outer(SOUND, gains), RATE, "FLOAT")
    np.testing.assert_allclose(gm.load_audio(tmp_path / "a.wav")[0], SOUND, atol=1e-6)


def test_two_channel_nsp_is_not_joined_end_to_end(tmp_path):
    first, second = np.arange(100, dtype="<i2"), np.arange(100, 0, -1, dtype="<i2")
    for chunks in (
        [(b"SDA_", first), (b"SD_B", second)],
        [(b"SDAB", np.column_stack([first, second]))],
    ):
        (tmp_path / "a.nsp").write_bytes(nsp_bytes(*chunks))
        np.testing.assert_array_equal(
            gm.load_audio(tmp_path / "a.nsp", channel=2)[0] * 32768, second
        )


@given(st.integers(0, 140), st.binary(max_size=12), st.integers(8, 160))
def test_damaged_nsp_gives_samples_or_an_input_error(at, junk, end):
    whole = nsp_bytes((b"SDA_", np.arange(50, dtype="<i2")))
    with contextlib.suppress(gm.InputError):
        samples, rate = parse_nsp((whole[:at] + junk + whole[at + len(junk) :])[:end])
        assert rate > 0 and np.abs(samples).max(initial=0) <= 1


def test_bad_files_name_the_file_and_the_cause(tmp_path):
    soundfile.write(tmp_path / "whole.wav", SOUND, RATE)
    soundfile.write(tmp_path / "nan.wav", SOUND * np.nan, RATE, "FLOAT")
    (tmp_path / "cut.wav").write_bytes((tmp_path / "whole.wav").read_bytes()[:9000])
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("path,speaker\n" * 50)
    causes = {
        "nan": "NaN",
        "cut": "truncated",
        "empty": "is empty",
        "text": "not a sound file",
        "absent": "no such file",
    }
    for name, cause in causes.items():
        with pytest.raises(gm.InputError, match=rf"{name}\.wav: .*{cause}"):
            gm.load_audio(tmp_path / f"{name}.wav")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "table.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "table.csv") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("table.csv", "old")]


def test_real_nsp_and_wfdb(data):
    speech, rate = gm.load_audio(data / "svd_nsp/1580-a_n.nsp")
    egg, _ = gm.load_audio(data / "svd_nsp/1580-a_n-egg.egg")
    assert rate == 50000
    assert gm.analyze(speech, rate)["f0_hz"] == pytest.approx(
        gm.analyze(egg, rate)["f0_hz"], rel=0.01
    )
    samples, rate = gm.load_audio(data / "voiced/voice001.hea")
    assert (rate, gm.analyze(samples, rate)["status"]) == (8000, "ok")
