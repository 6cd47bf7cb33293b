"""Whatever a file holds, our readers give a result or an `InputError` of one line that names it."""

import io
import struct

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save

import glottalml as gm
from glottalml.errors import blaming
from glottalml.io.manifest import read_manifest
from glottalml.io.model_file import read_model
from glottalml.io.strains import by_element, read_strains
from glottalml.io.trajectories import read_trajectories
from glottalml.tasks.recipe_files import recipe_text

SAMPLES = np.sin(np.arange(300) / 5)


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def strains(path):
    with blaming(path):
        return by_element(read_strains(path).values, (2,))


NSP = (
    b"FORMDS16"
    + struct.pack("<I4sI20sIIhh4sI", 0, b"HEDR", 32, b"", 8000, 8, 1, 1, b"SDAB", 32)
    + bytes(32)
)
MODEL = save({"a": np.ones(2)}, {"format": "glottalml", "format_version": "1", "sha256": "0"})
FILES = {
    "a.nsp": (NSP, gm.load_audio),
    "a.wav": (
        saved(lambda f: soundfile.write(f, SAMPLES[:30], 8000, "FLOAT", format="WAV")),
        gm.load_audio,
    ),
    "a.flac": (saved(lambda f: soundfile.write(f, SAMPLES, 8000, format="FLAC")), gm.load_audio),
    "manifest.csv": (
        b'Title\nPath;Speaker;Label;Sex\n"a b.wav";007;NA;f\n\nc\\d.wav;8;1;m\n',
        read_manifest,
    ),
    "long.csv": (b"frame,element,e1,e2\n1,1,.1,.2\n1,2,.1,0\n2,1,0,0\n2,2,0,.1\n", strains),
    "wide.csv": (b"time;a;b;c;d\n0;0,1;0,2;0;0\n1;0;0;0,1;0\n", strains),
    "strains.npz": (saved(lambda f: np.savez(f, strains=np.zeros((2, 4)), time_s=[0, 1])), strains),
    "edges.csv": (b"time_s,lp,lm,la,rp,rm,ra\n0,1,2,3,4,5,6\n1,1,2,3,4,5,6\n", read_trajectories),
    "edges.npy": (saved(lambda f: np.save(f, np.ones((3, 6)))), read_trajectories),
    "recipe.toml": (recipe_text(gm.load_recipe("pathology")).encode(), gm.load_recipe),
    "a.model": (MODEL, read_model),
}
JUNK = st.binary(max_size=4) | st.sampled_from(
    [
        b"\n",
        b",",
        b";",
        b'"',
        b"nan",
        b"inf",
        b"1e999",
        b"-1",
        b"\xff\xff\xff\x7f",
        bytes(4),
        b"[",
        b"=",
    ]
)


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=200)
@given(
    edits=st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 4, 9999]), JUNK), max_size=4)
)
def test_damage(name, edits, tmp_path_factory):
    (content, read), path = FILES[name], tmp_path_factory.getbasetemp() / name
    for share, lost, junk in edits:
        at = int(share * len(content))
        content = content[:at] + junk + content[at + lost :]
    path.write_bytes(content)
    try:
        read(path)
    except gm.InputError as error:
        assert (edits or name == "a.model") and name in str(error) and "\n" not in str(error)
