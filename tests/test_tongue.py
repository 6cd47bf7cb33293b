"""The tongue's recipes and command. All of it is synthetic."""

import json
from pathlib import Path

import meshio
import numpy as np
import pandas as pd
import pytest

import glottalml as gm
from glottalml.io.strains import by_element, read_strains
from glottalml.physics.tongue_mesh import MUSCLES
from glottalml.tasks.inverse.forward import forward_model
from tests.test_tongue_physics import FLAPPED, MESH, TONGUE
from tests.voices import command, read_rows

QUICK = {"simulations.training": 96, "simulations.held_out": 16, "simulations.further": 0}
LEVELS = np.array([[0] * 6, [0.2, 0.05, 0.3, 0, 0.1, 0.25], [0.05, 0.5, 0.1, 0.2, 0, 0.1]])
STATES = [TONGUE.solve(levels) for levels in LEVELS]
STRAINS = np.array([state.strains for state in STATES]).round(6)
TENSORS = np.array([TONGUE.tensors(state) for state in STATES]).round(6)

pytestmark = pytest.mark.usefixtures("own_folder")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    recipe = gm.load_recipe("tongue_activation", QUICK)
    return gm.run_recipe(recipe, out=tmp_path_factory.mktemp("tongue"), jobs=1)


def levels_in(folder):
    return pd.read_csv(f"{folder}/activation.csv")[list(MUSCLES)].to_numpy()


def test_the_default_beats_the_papers_forest_off_the_lattice(run):
    errors, table = run.metrics["tests"][0]["errors"], pd.read_csv(run.folder / "predictions.csv")
    assert errors["default"] < 5 < errors["the paper's forest"] < errors["a constant guess"]
    assert errors["a forest per element"] < errors["a constant guess"] and run.metrics["synthetic"]
    truth, estimate = (table[name].to_numpy().reshape(16, 6) for name in ("truth", "estimate"))
    relative = np.linalg.norm(estimate - truth, axis=1) / np.linalg.norm(truth, axis=1)
    assert 100 * relative.mean() == pytest.approx(errors["default"])
    assert tuple(table["target"][:6]) == MUSCLES and len(np.unique(truth)) == truth.size


def test_the_lattice_is_drawn_without_repeats():
    points = forward_model("tongue", {}).lattice(range(4096))
    assert len(np.unique(points, axis=0)) == 4096
    assert np.unique(points) == pytest.approx([0, 0.12, 0.24, 0.36])


def test_the_flap_recipe():
    settings = {"flaps.sizes": "8,24", "flaps.noises": "0.01", "flaps.tests": 4}
    command("recipe", "run", "tongue_flaps", "--out", "run", "--jobs", 1, settings=settings)
    table = pd.read_csv("run/comparison.csv").fillna("").query("flaps == 'focused'")
    removed = table.set_index(["method", "schedule", "size"])["removed_percent"]
    assert removed["direct", "", 0] > 70 and removed["forest", "control", 24] < 2
    assert removed["ridge", "random, focused", 24] > max(10, removed["ridge", "random, focused", 8])
    assert len(read_rows("run/predictions.csv")) == 4 * 262 and table["synthetic"].all()
    assert "--flap" in command("train", "tongue_flaps", "--out", "model").stderr


def test_the_command_gives_activation_over_time(run):
    np.savez("strains.npz", strains=TENSORS, time_s=[0, 0.04, 0.08])
    result = command("tongue", run.folder / "inverse.model", "strains.npz", "--out", "out")
    rows, metrics = (
        read_rows("out/activation.csv"),
        json.loads(Path("out/metrics.json").read_bytes()),
    )
    assert "no real scan" in result.stdout and levels_in("out") == pytest.approx(LEVELS, abs=1e-3)
    assert metrics["calibration"]["scale"] == pytest.approx(1, abs=1e-3)
    assert rows[0]["strain_error_percent"] == "" and float(rows[1]["strain_error_percent"]) < 0.2
    written = meshio.read("out/vtk/frame_0003.vtu")
    assert written.points == pytest.approx(STATES[2].nodes, abs=0.05)
    assert written.cell_data["activation"][0].max() == pytest.approx(0.5, abs=1e-3)
    assert 'timestep="0.08" file="vtk/frame_0003.vtu"' in Path("out/tongue.pvd").read_text()


def test_the_model_is_not_replaced_by_its_results(run):
    np.save("strains.npy", STRAINS)
    model = run.folder / "inverse.model"
    result = command("tongue", model, "strains.npy", "--out", run.folder, "--overwrite")
    assert "is also an input" in result.stderr and model.exists()


def test_a_stored_model_keeps_its_estimates():
    model = gm.load_model(Path(__file__).parent / "stored/tongue_activation-1.model")
    assert model.unrefined(STRAINS[1:2])[0] == pytest.approx(LEVELS[1], abs=0.03)
    row = gm.estimate_tongue(model, STRAINS[1]).rows[0]
    assert [row[name] for name in MUSCLES] == pytest.approx(LEVELS[1], abs=1e-3)


def test_a_flap_is_found_without_knowing_the_activation(run):
    np.save(
        "flap.npy", TONGUE.solve(FLAPPED).strains + np.random.default_rng(0).normal(0, 0.01, 524)
    )
    command("tongue", run.folder / "inverse.model", "flap.npy", "--flap", "--out", "out")
    assert (
        (pd.read_csv("out/flap.csv")["loss"] > 0.5) == (FLAPPED[::2] + FLAPPED[1::2] == 0)
    ).all()
    assert levels_in("out")[0] == pytest.approx([0, 0, 0.32, 0.27, 0, 0], abs=0.02)


def test_strains_as_people_save_them():
    frame, element = np.indices((3, 262)).reshape(2, -1)
    long = pd.DataFrame({"Time (s)": frame / 25, "Element": element + 1})
    pairs = long.assign(
        **dict(zip(("Strain 1", "Strain 2"), STRAINS.reshape(-1, 2).T, strict=True))
    )
    pairs.sample(frac=1, random_state=0).to_csv("shuffled.csv", index=False)
    Path("german.csv").write_text("Scan 7\n\n" + pairs.to_csv(sep=";", decimal=",", index=False))
    pairs.to_excel("book.xlsx", index=False)
    np.savetxt("bare.csv", STRAINS, delimiter=",")
    np.savetxt("spaces.txt", STRAINS.T)
    pd.DataFrame(STRAINS).add_prefix("e").to_csv("wide.csv")
    pd.DataFrame(STRAINS).to_csv("numbered.csv", index=False)
    pd.DataFrame(STRAINS).to_csv("indexed.csv")
    places = {
        f"E{'xyz'[i]}{'xyz'[j]}": TENSORS[..., i, j].ravel() for i in range(3) for j in range(i + 1)
    }
    long.assign(**places).to_csv("tensors.tsv", sep="\t", index=False)
    for file in Path().glob("*.*"):
        expected = TENSORS if file.stem == "tensors" else STRAINS.reshape(3, -1, 2)
        assert by_element(read_strains(file).values, (262,)) == pytest.approx(expected), file
    assert read_strains(Path("german.csv")).times_s == pytest.approx([0, 0.04, 0.08])


def test_a_bad_first_row_is_not_taken_for_a_header():
    Path("a.csv").write_text("n/a,0.1,0.2,0.3\n0.1,0.1,0.2,0.3\n")
    with pytest.raises(gm.InputError, match="row 1 has 'n/a', not a number"):
        read_strains(Path("a.csv"))
    Path("a.csv").write_text("element,muscle,e1,e2\n,,1/1,1/1\n2,SL,0.3,0.4\n1,GG,0.1,0.2\n")
    assert read_strains(Path("a.csv")).values.tolist() == [[[0.1, 0.2], [0.3, 0.4]]]


@pytest.mark.parametrize(
    ("strains", "cause"),
    [
        (STRAINS[:, :500], "262 contractile elements"),
        (100 * STRAINS, "percent"),
        (np.sqrt(1 + 2 * STRAINS), "stretches"),
        (np.where(np.arange(524) == 9, np.nan, STRAINS), "frame 1, element 5"),
        (STRAINS[0], "no deformation"),
    ],
)
def test_bad_strains_get_their_cause(run, strains, cause):
    np.save("bad.npy", strains)
    result = command("tongue", run.folder / "inverse.model", "bad.npy", "--out", "out")
    assert result.exit_code == 1 and cause in result.stderr and "bad.npy" in result.stderr
    assert not Path("out").exists()


def test_a_users_mesh_replaces_the_built_in_one():
    kept = MESH.nodes[MESH.cells, 0].max(axis=1) < 13
    fields = {f"Fiber {k + 1}": [3 * MESH.fibres[kept, k]] for k in (0, 1)}
    fields |= {
        f"muscle{k + 1}": [np.where(MESH.labels[kept, k] == 5, 9, MESH.labels[kept, k])]
        for k in (0, 1)
    }

    def write(scale, fixed):
        cells = [("hexahedron", MESH.cells[kept])]
        meshio.Mesh(scale * MESH.nodes, cells, {"fixed": fixed * 1}, fields).write("mine.vtu")
        return command(
            "train", "tongue_activation", "--data", "mine.vtu", "--out", "model", settings=QUICK
        )

    assert "give it in mm" in write(0.001, MESH.fixed).stderr
    assert "held" in write(1, MESH.nodes[:, 0] > 60).stderr
    assert write(1, MESH.fixed).exit_code == 0
    model = gm.load_model("model")
    own = model.forward.tongue
    row = gm.estimate_tongue(model, own.solve([0.1, 0.2, 0.1, 0.05, 0.15, 0.3]).strains).rows[0]
    assert len(own.mesh.contractile) == 60 and row["muscle_9"] == pytest.approx(0.3, abs=1e-3)
    Path("mine.vtu").write_text("not a mesh")
    assert (
        "meshio" in command("train", "tongue_activation", "--data", "mine.vtu", "--out", "x").stderr
    )
