import openpyxl
import pytest

import glottalml as gm
from glottalml.evaluation.columns import interpret
from glottalml.io.labels import class_numbers
from glottalml.io.manifest import read_manifest
from glottalml.io.tables import write_table
from tests.voices import read_rows

CLEAN = "path,speaker,label\nv/a.wav,007,yes\nv/b.wav,NA,no\n"


def contents(path):
    return [(each.file, each.speaker, each.columns) for each in read_manifest(path)]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("/", "\\"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Study 4, spring\n\n" + CLEAN.replace("yes\n", "yes\n,,\n\n"),
        CLEAN.replace("path,speaker,label", "File Name,Speaker-ID,LABEL"),
    ],
)
def test_a_manifest_as_people_save_it(tmp_path, text):
    (tmp_path / "m.csv").write_text(text, encoding="utf-8", newline="")
    assert contents(tmp_path / "m.csv") == [
        (tmp_path / "v/a.wav", "007", {"label": "yes"}),
        (tmp_path / "v/b.wav", "NA", {"label": "no"}),
    ]


def test_a_workbook_gives_what_its_csv_does(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["notes"])
    sheet = book.create_sheet()
    for line in CLEAN.splitlines():
        sheet.append(line.split(","))
    book.save(tmp_path / "m.xlsx")
    (tmp_path / "m.csv").write_text(CLEAN)
    assert contents(tmp_path / "m.xlsx") == contents(tmp_path / "m.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,label\na,1\n", "no column 'speaker'"),
        ("path,speaker,label,label\na,b,1,0\n", "more than one column"),
        ("path,speaker,label\na,b,c,d\n", "row 2 has more cells"),
        ("path,speaker,label\n", "lists no recordings"),
    ],
)
def test_an_ambiguous_manifest_names_the_cause(tmp_path, text, cause):
    (tmp_path / "m.csv").write_text(text)
    with pytest.raises(gm.InputError, match=rf"m\.csv: .*{cause}"):
        read_manifest(tmp_path / "m.csv")


def test_text_stays_text_and_a_missing_value_is_empty(tmp_path):
    rows = [{"a": "=1+1", "b": -2.5, "c": float("nan")}]
    for name in ("t.csv", "t.xlsx"):
        write_table(tmp_path / name, "abc", rows)
    assert read_rows(tmp_path / "t.csv") == [{"a": "'=1+1", "b": "-2.5", "c": ""}]
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in cells[:2]] == [("=1+1", "s"), (-2.5, "n")]


def test_labels_are_understood_or_named():
    words = ["positive", "Yes", "1", "1.0", "Healthy", "0", "COVID-negative"]
    assert list(class_numbers(words).values()) == [1, 1, 1, 1, 0, 0, 0]
    with pytest.raises(gm.InputError, match="unknown label 'recovered'"):
        class_numbers(["yes", "recovered"])
    assert class_numbers(["ALS", "hc"], positive=["als"]) == {"ALS": 1, "hc": 0}


@pytest.mark.parametrize(
    "dates",
    [
        ["1970-01-02", "1970-02-13"],
        ["2.1.1970", "13.2.1970"],
        ["1/2/1970", "2/13/1970"],
        ["2 Jan 1970", "February 13, 1970"],
    ],
)
def test_dates_in_any_spelling_are_days(dates):
    assert interpret(dates).tolist() == [1, 43]


def test_numbers_with_commas_and_units():
    assert interpret(["54,5", "61 years", "n/a"]).tolist() == pytest.approx(
        [54.5, 61, float("nan")], nan_ok=True
    )
