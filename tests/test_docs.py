import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import glottalml as gm
from glottalml.tasks import recipe_files
from glottalml.tasks.inverse.forward import tongue
from glottalml.tasks.synthetic import write_lab
from tests.test_voice_pressure import TONE, spoken_syllables
from tests.voices import command, read_rows, write_rows

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
REDUCED = {
    "streams": {
        "network": {"filters": 4},
        "training": {"epochs": 1},
        "frames": {"most": 2},
        "evaluation": {"folds": 2, "repeats": 1},
    },
    "neck": {"analysis": {"folds": 2}},
    "inversion": {
        "simulations": {"training": 48, "held_out": 16, "further": 0, "rival_epochs": 0},
        "network": {"bfloat16": False},
        "training": {"epochs": 1},
    },
    "flaps": {"flaps": {"sizes": [4], "noises": [0.01], "tests": 1}},
}


def blocks(language):
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


@pytest.fixture
def users_files(corpus, own_folder, monkeypatch):
    """All that the examples name, and recipes at a small size."""
    read = recipe_files._read

    def reduced(source):
        table = read(source)
        sections = REDUCED[table.get("task", "streams")].items()
        return table | {name: table.get(name, {}) | values for name, values in sections}

    monkeypatch.setattr(recipe_files, "_read", reduced)
    rows = [row | {"severity": k % 7} for k, row in enumerate(read_rows(corpus))][:24]
    write_rows("manifest.csv", rows)
    for row in rows:
        shutil.copy(corpus.parent / row["path"], ".")
    for name in ("one.wav", "recordings/one.wav", "new_recordings/one.wav"):
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy("0.wav", name)


def test_the_python_examples_run(users_files):
    shutil.copy(ROOT / "tests/stored/tongue_activation-1.model", "tongue.model")
    exec(blocks("python"), {})
    assert Path("panels.png").exists() and Path("runs/small/report.html").exists()


def test_the_shell_examples_run(users_files, monkeypatch):
    monkeypatch.setattr(tongue.Forward, "baselines", lambda *_: {})  # 262 forests at any size
    strings = read_rows(write_lab(Path("session"), 2, 0, 1))
    for row in strings:
        row.update({name: f"session/{row[name]}" for name in ("path", "accelerometer")})
    write_rows("lab.csv", strings[::4])
    write_rows("anna.csv", strings[:30:2])
    shutil.copy(strings[0]["accelerometer"], "monday.wav")
    soundfile.write("pa.wav", spoken_syllables(), 20_000, "FLOAT")
    soundfile.write("tone.wav", TONE, 20_000)
    np.savetxt(
        "strains.csv",
        [gm.Tongue().solve([level] * 6).strains for level in (0.1, 0.2)],
        delimiter=",",
    )
    edges = (
        gm.simulate_folds(np.ones((12, 14)), np.random.default_rng(0).uniform(0.1, 0.3, (12, 6)))
        / 0.04
    )
    np.savetxt("larynx.csv", edges[0].T, delimiter=",", header="lp,lm,la,rp,rm,ra", comments="")
    Path("trajectories").mkdir()
    np.save("trajectories/all.npy", edges)
    lines = re.findall(r"^glottalml (.*)", blocks("sh").replace("\\\n", ""), re.MULTILINE)
    assert len(lines) > 25
    for line in lines:
        if "mine.vtu" in line:
            shutil.copy("speech/vtk/rest.vtu", "mine.vtu")
        arguments, _, file = line.partition(" > ")
        result = command(*shlex.split(arguments, comments=True))
        assert result.exit_code == 0, (line, result.stderr)
        if file:
            Path(file).write_text(result.stdout)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
