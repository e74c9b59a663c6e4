"""The pictures in the docs, taken in the real app. ``make screenshots`` writes them.

``walk_through`` takes the steps of docs/walkthrough.md, and fails if a figure or a button that
the text quotes is not on the page.
"""

import io
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from simlab import Model, Study, load_dataset
from tests.browser.conftest import BROWSERS
from tests.browser.driving import Server, Visitor
from tests.helpers import ROOT

WIDTH, HEIGHT = 1280, 800
STICKY_BARS = 160  # pixels that the navigation and the epoch slider cover on a scrolled page
ORCHARD = ROOT / "data" / "examples" / "orchard.csv"
PICKS = ("F-016", "F-038", "F-030", "F-032", "F-041", "F-066")
NEW_FRUIT = {"weight (g)": "170", "diameter (cm)": "6.5", "sugar (°Bx)": "14", "firmness": "6"}

CHARTS_ARE_DRAWN = """() => [...document.querySelectorAll(".simlab-plot")].every(
  (plot) => !plot.checkVisibility() || plot.querySelector(".main-svg"))"""
SCROLL_TO = """(element, margin) => {
  element.style.scrollMarginTop = `${margin}px`;
  element.scrollIntoView({ block: "start", behavior: "instant" });
}"""


def photograph(visitor, folder, name, height=HEIGHT, start=None):
    """Save a palette PNG of the page, from its top or from the element ``start``."""
    page, hidden = visitor.page, 0 if start is None else STICKY_BARS
    page.set_viewport_size({"width": WIDTH, "height": hidden + height})
    page.mouse.move(0, height)
    visitor.settle()
    expect(page.get_by_test_id("stSkeleton").filter(visible=True)).to_have_count(0)
    expect(page.get_by_text("Loading the chart").filter(visible=True)).to_have_count(0)
    page.wait_for_function(CHARTS_ARE_DRAWN)
    if start is None:
        page.locator("h1").evaluate(SCROLL_TO, height)
    else:
        start.evaluate(SCROLL_TO, hidden + 16)
    picture = Image.open(io.BytesIO(still_picture(page))).convert("RGB")
    picture = picture.crop((0, hidden, WIDTH, hidden + height))
    # The octree keeps the colours of small marks, which the median cut gives away to greys.
    picture.quantize(256, Image.Quantize.FASTOCTREE).save(folder / f"{name}.png", optimize=True)
    page.set_viewport_size({"width": WIDTH, "height": HEIGHT})


def still_picture(page):
    """A screenshot taken once the page has stopped changing."""
    earlier = None
    for _ in range(30):
        page.wait_for_timeout(700)
        picture = page.screenshot(animations="disabled")
        if picture == earlier:
            return picture
        earlier = picture
    raise TimeoutError(f"{page.url} keeps changing")


def quoted(visitor, *texts):
    """Check that the walk-through and the page both have each of these texts."""
    manual = " ".join((ROOT / "docs" / "walkthrough.md").read_text("utf-8").split())
    for text in texts:
        visitor.sees(text)
        assert text in manual, f"The walk-through does not quote {text!r}"


def row_tagged(visitor, tag):
    """The row whose mark shows this tag when the mouse points at it."""
    (row,) = visitor.chart(
        "reference-set",
        """plot.data.slice(0, 3).flatMap(({ customdata, hovertext }) =>
          customdata.filter((_, i) => hovertext[i].includes(argument)))""",
        tag,
    )
    return row


def click_rows(visitor, rows):
    places = {row: (x, y) for trace in range(3) for row, x, y in visitor.cases(trace)}
    for row in rows:
        visitor.page.mouse.click(*places[row])
    visitor.counts(len(rows))
    visitor.sees("Random draw")  # the last of the scores to arrive


def walk_through(visitor, take):
    """Go from the spreadsheet to a saved model, and return it. ``take`` takes each picture."""
    page = visitor.page
    visitor.open()
    visitor.upload(ORCHARD)
    quoted(visitor, "120 rows (3 unlabelled) · 5 features · 3 classes", "How the file was read")
    quoted(visitor, "78 training, 18 validation and 24 test rows", "Column to predict")
    take("walkthrough-data", height=780)

    visitor.go("Reference set")
    click_rows(visitor, [row_tagged(visitor, tag) for tag in PICKS])
    quoted(visitor, "15 of 18 validation rows")
    take("walkthrough-pick")

    visitor.go("Train")
    quoted(visitor, "Learn from my picks", "Find the most accurate metric", "Test on")
    visitor.press("Start training")
    visitor.sees("Finished at epoch 50")
    take("walkthrough-train", height=640)

    visitor.go("Results")
    expect(page.get_by_test_id("stMetricValue")).to_have_text(["91.7%", "87.5%", "87.5%", "33.3%"])
    quoted(visitor, "91.7%", "87.5%", "33.3%", "22 of 24", "What was learned")
    quoted(visitor, "74.2% to 97.7%")
    take("walkthrough-score", height=490)
    weights = page.get_by_text("Feature weights", exact=True)
    take("walkthrough-weights", height=370, start=weights)

    visitor.go("Predict")
    for column, value in NEW_FRUIT.items():
        page.get_by_role("spinbutton", name=column).fill(value)
        page.keyboard.press("Enter")
        visitor.settle()
    visitor.choose("skin", "green")
    quoted(visitor, "Predicted: pear", "F-032", "Type a case", "Upload cases")
    take("walkthrough-predict", height=840)

    visitor.go("Results")
    quoted(visitor, "Refit on all rows")
    visitor.press("Refit on all rows")
    visitor.sees("Download this model")
    visitor.go("Save and export")
    quoted(visitor, "Download the study", "Download a report")
    model = Model.load(visitor.download("Model"))
    take("walkthrough-save")
    return model


def wine_pictures(light, dark, folder):
    """The README's pictures: six picks on Wine, and the metric that they teach."""
    study = Study(load_dataset("wine"))
    study.generate("medoids", per_class=2)
    light.open("references")
    click_rows(light, study.references.ids)
    photograph(light, folder, "picking")

    study.train().wait()
    dark.open("results", study)
    dark.until("matrix-M", "true")
    photograph(dark, folder, "results", height=870, start=dark.page.locator("#learned"))


def playground_picture(visitor, folder):
    visitor.open("playground?frame=22")
    visitor.sees("Epoch 22 of")
    photograph(visitor, folder, "playground", height=815)


def main(folder):
    chromium = next(filter(None, map(shutil.which, BROWSERS)), None)
    if chromium is None:
        sys.exit("There is no Chromium on PATH.")
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--enable-unsafe-swiftshader", "--disable-lcd-text"]
        )
        server = Server(Path(home))

        def arrive(theme="light"):
            window = {"width": WIDTH, "height": HEIGHT}
            return Visitor(browser.new_page(viewport=window, color_scheme=theme), server)

        server.start()
        try:
            visitor = arrive()
            walk_through(visitor, partial(photograph, visitor, folder))
            wine_pictures(arrive(), arrive("dark"), folder)
            playground_picture(arrive(), folder)
        finally:
            server.kill()


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs" / "images")
