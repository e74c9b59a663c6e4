"""Labelling rows from the keyboard."""

import pandas as pd
from playwright.sync_api import expect

from simlab import Study, Table

BURST = """(keys) => {
  for (const key of keys) {
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  }
}"""


def test_each_press_counts_once_and_for_the_row_on_screen(visitor, marked_up, tmp_path):
    page = visitor.page
    visitor.open("label", Study(Table(marked_up.features, ids=marked_up.ids)))
    title, given = page.locator(".simlab-label h3"), []

    def label(name, act):
        shown = title.inner_text()
        act()
        expect(title).not_to_have_text(shown)
        given.append((shown, name))

    def name_class(name):
        page.keyboard.type(name)
        page.keyboard.press("Enter")

    expect(page.get_by_role("textbox")).to_be_focused()
    label("pine 2", lambda: name_class("pine 2"))
    page.get_by_role("textbox").click()
    label("<b>ash", lambda: name_class("<b>ash"))
    label("pine 2", lambda: page.keyboard.press("1"))  # it keeps its key, though it now sorts last
    label("<b>ash", lambda: page.evaluate(BURST, ["2", "1", "s", "u"]))
    label("pine 2", page.get_by_role("button", name="pine 2").dblclick)
    label("<b>ash", lambda: page.keyboard.down("2"))
    page.keyboard.down("2")  # held down
    page.keyboard.up("2")
    label("humus", lambda: name_class("humus"))  # though U and S are shortcuts
    label("sugar", lambda: page.evaluate(BURST, ["s", "u"]) or name_class("gar"))
    page.reload()
    visitor.sees("8 labels given")
    expect(title).to_be_visible()
    page.keyboard.press("u")
    expect(title).to_have_text(given.pop()[0])

    saved = visitor.saved()
    assert [(saved.table.case_names[r], name) for r, name in saved.given_labels.items()] == given
    labels = pd.read_csv(visitor.download("Download the table"))["label"]
    assert labels.dropna().to_dict() == saved.given_labels
    batch = pd.read_csv(visitor.download("Download the list"))["case"].str.lstrip("'")
    assert batch.tolist() == saved.table.case_names[saved.propose(20)].tolist()
    filled = pd.read_csv(visitor.download("Download the list")).assign(**{"class": "humus"})
    filled.to_csv(tmp_path / "filled.csv", index=False)
    visitor.upload(tmp_path / "filled.csv")
    visitor.sees("Imported 20 labels.")
    page.get_by_role("link", name="Train with these labels").click()
    expect(page.get_by_role("heading", name="Train", level=1)).to_be_visible()
