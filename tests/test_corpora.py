import io
import tarfile
from collections import Counter

import pytest

import glottalml as gm
from glottalml.io.corpora import read_recordings


@pytest.mark.parametrize(
    ("name", "recordings", "healthy", "pathological"),
    [("svd", 435, 180, 202), ("voiced", 208, 57, 151), ("minsk", 128, 33, 31)],
)
def test_corpora_have_their_published_sizes(data, name, recordings, healthy, pathological):
    listed = read_recordings(data / name)
    speakers = Counter(
        label for _, label in {(each.speaker, each.columns["label"]) for each in listed}
    )
    assert (len(listed), speakers) == (
        recordings,
        {"healthy": healthy, "pathological": pathological},
    )
    assert all(
        5 < float(each.columns["age"]) < 100 and each.columns["sex"] in ("f", "m")
        for each in listed
    )


def test_coswara_has_no_positive_audio_here(data, tmp_path):
    listed = read_recordings(data / "coswara")
    assert {each.columns["vowel"] for each in listed} == {"a", "i", "o"}
    assert len({each.speaker for each in listed}) == 10
    with pytest.raises(gm.InputError, match="too few speakers: the class 'positive' has 0"):
        gm.run_recipe("covid_vowels", data / "coswara", tmp_path / "run")


@pytest.fixture
def coswara(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOTTALML_CACHE", str(tmp_path / "cache"))
    day = tmp_path / "coswara/20200413"
    day.mkdir(parents=True)
    (day.parent / "combined_data.csv").write_text("id,covid_status\nabc,positive_mild\n")
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name in (
            "20200413/abc/vowel-e.wav",
            "20200413/abc/cough-heavy.wav",
            "../../vowel-a.wav",
        ):
            member = tarfile.TarInfo(name)
            member.size = 5
            archive.addfile(member, io.BytesIO(b"sound"))
    (day / "20200413.tar.gz.aa").write_bytes(packed.getvalue()[:60])
    (day / "20200413.tar.gz.ab").write_bytes(packed.getvalue()[60:])
    return day.parent


def test_coswara_split_archives_unpack_only_vowels(coswara, tmp_path):
    (found,) = read_recordings(coswara)
    assert (found.speaker, found.columns["label"], found.columns["vowel"]) == (
        "abc",
        "positive",
        "i",
    )
    assert [file.read_bytes() for file in tmp_path.rglob("*.wav")] == [b"sound"]


def test_coswara_names_a_missing_part(coswara):
    (coswara / "20200413/20200413.tar.gz.ab").unlink()
    assert "a part is missing" in read_recordings(coswara)[0].problem
