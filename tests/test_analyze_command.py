import numpy as np
import parselmouth
import pytest
import soundfile
from parselmouth.praat import call

import glottalml as gm
from glottalml.measures.analysis import COLUMNS, FRAME_COLUMNS
from tests.voices import RATE, command, read_rows, vowel, write_rows


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("one", "двa b"):
        (tmp_path / folder).mkdir()
        soundfile.write(f"{folder}/a.wav", vowel(), RATE, "FLOAT")
    soundfile.write("dead channel.flac", np.outer(vowel(), [0, 1]), RATE)
    soundfile.write("silent.wav", np.zeros(RATE), RATE)
    (tmp_path / "broken.wav").write_text("not sound")


def test_one_bad_file_does_not_end_a_batch():
    result = command(
        "analyze",
        "broken.wav",
        "./one/a.wav",
        "absent.wav",
        "silent.wav",
        "двa b",
        "--out",
        "t.csv",
    )
    rows = read_rows("t.csv")
    assert result.exit_code == 0 and "3 did not" in result.stdout
    assert [row["path"] for row in rows] == [
        "broken.wav",
        "./one/a.wav",
        "absent.wav",
        "silent.wav",
        "двa b/a.wav",
    ]
    assert (
        [row["status"] == "ok" for row in rows]
        == [bool(row["naq"]) for row in rows]
        == [False, True, False, False, True]
    )
    assert command("analyze", "broken.wav", "--out", "t.csv").exit_code == 1


def test_a_file_gives_the_row_of_its_samples():
    command("analyze", "one/a.wav", "dead channel.flac", "--out", "t.csv")
    exact, quantised = ({name: float(row[name]) for name in COLUMNS} for row in read_rows("t.csv"))
    expected = gm.analyze(vowel(), RATE)
    assert exact == pytest.approx({name: expected[name] for name in COLUMNS}, rel=1e-7)
    assert [quantised[name] for name in COLUMNS[:8]] == pytest.approx(
        [exact[name] for name in COLUMNS[:8]], rel=0.01
    )


def test_a_manifest_keeps_its_columns():
    write_rows(
        "m.csv",
        [
            {"path": "one/a.wav", "speaker": "007", "note": "=1", "naq": "old"},
            {"path": "absent.wav", "naq": "old"},
        ],
    )
    command("analyze", "m.csv", "--out", "t.csv")
    good, bad = read_rows("t.csv")
    assert (good["speaker"], good["note"], good["status"], bad["naq"]) == ("007", "'=1", "ok", "")


def test_frames_cycles_textgrids_and_pictures(tmp_path):
    outputs = (
        "--frames",
        "f.csv",
        "--cycles",
        "c.csv",
        "--textgrids",
        "grids",
        "--pictures",
        "pictures",
    )
    command("analyze", "one", "двa b", "silent.wav", "--out", "t.csv", *outputs)
    frames, cycles = (
        [row for row in read_rows(name) if row["path"] == "one/a.wav"]
        for name in ("f.csv", "c.csv")
    )
    assert set(gm.analyze_in_detail(vowel(), RATE).frames) == set(FRAME_COLUMNS)
    assert len(frames) == 77 and np.median(
        [1 / float(row["period_s"]) for row in cycles]
    ) == pytest.approx(140, rel=0.01)
    assert len(list(tmp_path.glob("pictures/*.png"))) == len(list(tmp_path.glob("grids/*"))) == 3
    grid = parselmouth.read("grids/one-a-row1.TextGrid")
    assert call(grid, "Get number of points", 2) == len(gm.find_closures(vowel(), RATE))
    assert (
        call(grid, "Get label of interval", 1, call(grid, "Get interval at time", 1, 0.4))
        == "voiced"
    )


def test_an_input_is_never_overwritten():
    write_rows("m.csv", [{"path": "one/a.wav"}])
    assert "is also an input" in command("analyze", "m.csv", "--out", "m.csv").stderr
    assert "named like a recording" in command("analyze", "--out", "silent.wav", "one").stderr
    assert read_rows("m.csv") == [{"path": "one/a.wav"}]
