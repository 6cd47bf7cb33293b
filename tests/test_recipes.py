import subprocess
import sys
import tomllib

import pytest

import glottalml as gm
from glottalml.tasks.recipe_files import recipe_names
from tests.voices import command


def test_list_names_every_recipe():
    assert [line.split()[0] for line in command("recipe", "list").stdout.splitlines()] == [
        "attention_ablation",
        "covid_vowels",
        "pathology",
        "pressure_attention",
        "pressure_neck",
        "pressure_voice",
        "pressure_voice_shipped",
        "six_mass",
        "six_mass_shipped",
        "tongue_activation",
        "tongue_flaps",
    ]


@pytest.mark.parametrize("name", recipe_names())
def test_what_show_prints_is_the_recipe(name, tmp_path):
    (tmp_path / "copy.toml").write_text(command("recipe", "show", name).stdout, encoding="utf-8")
    assert gm.load_recipe(tmp_path / "copy.toml") == gm.load_recipe(name)


def test_settings_as_a_shell_passes_them():
    settings = {
        "training.epochs": "3",
        "data.positive": "1,ALS",
        "frames.streams": "[speech,residual]",
        "data.vowels": '["a"]',
        "report.audio": "True",
    }
    shown = tomllib.loads(command("recipe", "show", "covid_vowels", settings=settings).stdout)
    values = [shown[key.split(".")[0]][key.split(".")[1]] for key in settings]
    assert values == [3, ["1", "ALS"], ["speech", "residual"], ["a"], True]


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("training.epoch", 3, "did you mean 'training.epochs'"),
        ("trainig.epochs", 3, "did you mean 'training.epochs'"),
        ("folds", 3, "did you mean 'evaluation.folds'"),
        ("network.kernel", 4, "network.kernel = '4': must be odd"),
        ("detector", "best", "'attention' or 'evidence'"),
        ("data.classes", "a,b,c", "set detector=evidence"),
    ],
)
def test_a_bad_setting_gets_one_helpful_line(key, value, message):
    result = command("recipe", "run", "covid_vowels", settings={key: value})
    assert result.exit_code == 1 and message in result.stderr and result.stderr.count("\n") == 1


def test_recipe_files(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('[data]\npath = "m.csv"\n')
    assert gm.load_recipe(path).data.path == str(tmp_path / "m.csv")
    for text, message in {
        "[network]\nfliters = 3": "network.filters",
        "format_version = 2": "newer",
        "[[": "TOML",
    }.items():
        path.write_text(text)
        with pytest.raises(gm.InputError, match=message):
            gm.load_recipe(path)
    with pytest.raises(gm.InputError, match="did you mean covid_vowels"):
        gm.load_recipe("covid-vowel")


def test_help_loads_no_numerical_library():
    script = (
        "import sys, glottalml.cli.main; print({'numpy', 'torch', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_every_public_name_loads():
    assert all(getattr(gm, name) is not None for name in gm.__all__)
