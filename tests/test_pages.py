"""The report and the explanation, in a real browser."""

import shutil

import numpy as np
import pytest
import soundfile
from playwright.sync_api import sync_playwright

import glottalml as gm
from tests.voices import RATE, SMALL, command, read_rows, speaker_voice, write_rows

MARKUP = "<img src=x onerror=alert(1)></script>$\\frac$ 声"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )


@pytest.fixture
def open_page(browser):
    """Opens a file, and fails the test on any script error, dialog or outside request."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on(
        "request",
        lambda request: (
            request.is_navigation_request()
            or request.url.startswith("data:")
            or faults.append(request.url)
        ),
    )

    def opened(path):
        page.goto(path.as_uri())
        for width in (360, 1200):
            page.set_viewport_size({"width": width, "height": 900})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    yield opened
    assert faults == []


@pytest.mark.parametrize(("name", "audio"), [("covid_vowels", False), ("pathology", True)])
def test_the_report_works_offline_and_keeps_text_as_text(open_page, corpus, tmp_path, name, audio):
    rows = [
        {
            "path": corpus.parent / row["path"],
            "speaker": MARKUP + row["speaker"],
            "label": row["label"].replace("positive", MARKUP),
            MARKUP: row["age"],
        }
        for row in read_rows(corpus)
    ]
    manifest = write_rows(tmp_path / "m.csv", [*rows, rows[0] | {"path": MARKUP}])
    recipe = gm.load_recipe(name, SMALL | {"data.positive": [MARKUP], "report.audio": audio})
    run = gm.run_recipe(recipe, manifest, tmp_path / "run", jobs=1)
    page = open_page(run.folder / "report.html")
    assert page.inner_text("main > :first-child") == run.metrics["finding"]
    assert MARKUP in page.inner_text("#skipped") and MARKUP in page.inner_text(".case")
    assert page.locator("audio").count() == audio * page.locator(".case").count()
    assert page.locator(".case img").count() >= 3 or page.locator("#families tr").count() == 4


def test_choosing_a_frame_shows_its_panels(open_page, models, tmp_path):
    sound = np.concatenate([speaker_voice(50), speaker_voice(51, rough=True)])
    soundfile.write(tmp_path / "<b>a.wav", sound, RATE, "FLOAT")
    command(
        "explain",
        models / "covid_vowels",
        tmp_path / "<b>a.wav",
        "--out",
        tmp_path / "page.html",
        "--gradients",
    )
    expected = gm.load_model(models / "covid_vowels").explain(sound, RATE)
    page = open_page(tmp_path / "page.html")
    assert "<b>a.wav" in page.inner_text("main") and page.locator("audio").count() == 0
    assert int(page.input_value("#frame")) == expected.panels.most_decisive
    for share in (0.2, 0.8):
        page.click(
            "#timeline",
            position={"x": share * page.locator("#timeline").bounding_box()["width"], "y": 20},
        )
        frame = int(page.input_value("#frame"))
        assert expected.times[frame] == pytest.approx(1.6 * share, abs=0.02)
        assert float(page.inner_text("#decision")) == pytest.approx(
            expected.panels.score[frame], abs=0.006
        )
        drawn = [
            -float(point.split(",")[1])
            for point in page.get_attribute("#streams polyline", "points").split()
        ]
        assert np.corrcoef(drawn, expected.panels.streams[frame, 0])[0, 1] > 0.999
    assert page.locator("#timeAttention polyline").count() == 2


def test_the_evidence_detector_explains_itself(open_page, models, tmp_path):
    soundfile.write(tmp_path / "a.wav", speaker_voice(51, rough=True), RATE)
    command(
        "explain",
        models / "pathology",
        tmp_path / "a.wav",
        "--out",
        tmp_path / "page.html",
        "--audio",
    )
    page = open_page(tmp_path / "page.html")
    assert "positive" in page.inner_text("h1") and page.locator("#descriptors tr").count() == 13
    assert page.locator("audio").count() == 1


def test_the_pressure_pages(open_page, lab, calibration, tmp_path):
    recipe = gm.load_recipe("pressure_neck", {"data.speaker": "synthetic002"})
    page = open_page(gm.run_recipe(recipe, lab, tmp_path / "run", jobs=1).folder / "report.html")
    assert (
        page.locator("img[alt^='Bland']").count() == 1
        and page.locator("#features tr").count() == 10
    )
    recording = lab.parent / "synthetic001_modal_a_low_neck.flac"
    result = command("pressure", "neck", calibration, recording, "--out", tmp_path / "day.csv")
    assert open_page(tmp_path / "day.html").inner_text("h1") == result.stdout.splitlines()[0]


def test_a_regressor_explains_itself(open_page, corpus, tmp_path):
    command(
        "train",
        "covid_vowels",
        "--data",
        corpus,
        "--out",
        tmp_path / "model",
        settings=SMALL | {"data.target": "age"},
    )
    command("explain", tmp_path / "model", corpus.parent / "0.wav", "--out", tmp_path / "page.html")
    expected = gm.load_model(tmp_path / "model").explain(*gm.load_audio(corpus.parent / "0.wav"))
    page = open_page(tmp_path / "page.html")
    assert page.inner_text("h1") == f"Estimated age: {expected.prediction['score']:.3g}"
    assert float(page.inner_text("#decision")) == pytest.approx(
        expected.panels.score[expected.panels.most_decisive], rel=1e-3
    )


def test_the_video_page(open_page, tmp_path):
    np.save(tmp_path / "<i>a.npy", gm.simulate_folds())
    command(
        "pressure",
        "video",
        tmp_path / "<i>a.npy",
        "--scale-mm",
        1,
        "--frame-rate",
        4000,
        "--out",
        tmp_path / "out",
    )
    page = open_page(tmp_path / "out/report.html")
    assert page.inner_text("h2").endswith("<i>a.npy") and page.locator("img").count() == 1
