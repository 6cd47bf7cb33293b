import os
from pathlib import Path

import pytest
from hypothesis import settings

import glottalml as gm
from glottalml.tasks.synthetic import write_lab
from tests.voices import SMALL, command, person, speaker_voice, write_corpus

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLOTTALML_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GLOTTALML_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("GLOTTALML_DATA", "nowhere"))
    if not folder.is_dir():
        pytest.skip("GLOTTALML_DATA does not name the folder of real recordings")
    return folder


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """The manifest of 24 speakers with two vowels each. Odd speakers are rough."""
    recordings = [
        (
            speaker_voice(k, k % 2, name),
            person(k, k % 2, vowel=name, age=30 + k, sex="fm"[k // 2 % 2]),
        )
        for k in range(24)
        for name in "ai"
    ]
    return write_corpus(tmp_path_factory.mktemp("corpus"), recordings)


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """The manifest of three synthetic speakers' lab sessions."""
    return write_lab(tmp_path_factory.mktemp("lab"), 3, seed=5, jobs=1)


@pytest.fixture(scope="session")
def calibration(lab, tmp_path_factory):
    """The saved neck model of that lab's first speaker."""
    path = tmp_path_factory.mktemp("neck") / "model"
    command(
        "train",
        "pressure_neck",
        "--data",
        lab,
        "--out",
        path,
        settings={"data.speaker": "synthetic001"},
    )
    return path


@pytest.fixture(scope="session")
def models(corpus, tmp_path_factory):
    """A saved model of each recipe."""
    folder = tmp_path_factory.mktemp("models")
    for name in ("covid_vowels", "pathology"):
        gm.train(gm.load_recipe(name, SMALL), corpus, jobs=1).save(folder / name)
    return folder
