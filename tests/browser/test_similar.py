"""Finding similar cases with the mouse, and teaching by feedback on them."""

import json

import pandas as pd
from playwright.sync_api import expect

from simlab import Study, Table, load_dataset
from tests.browser.overflow import wait_until_drawn

SPOT = """{
  const { x, y, customdata } = plot.data[0], { xaxis, yaxis } = plot._fullLayout;
  const area = plot.querySelector(".nsewdrag").getBoundingClientRect();
  const i = y.indexOf(Math.min(...y));
  return [customdata[i], area.left + xaxis.d2p(x[i]), area.top + yaxis.d2p(y[i])];
}"""


def test_click_a_case_give_feedback_reload_and_download(visitor):
    page = visitor.page
    visitor.open("similar", Study(Table(load_dataset("iris").features, name="flowers")))
    visitor.until("matches", "plot.data.some(({ name }) => name === 'query')")
    row, x, y = visitor.chart("matches", SPOT)
    page.mouse.click(x, y)
    visitor.sees(f"5 cases most like row {row + 1}")
    visitor.settle()
    first, second = pd.read_csv(visitor.download("Download"))["case"][:2]

    visitor.press("Should rank above")
    page.get_by_role("menuitem").click()
    visitor.sees(f"row {row + 1} is more like {second} than like {first}")
    page.reload()
    visitor.sees("Taught by 1 judgement")
    expect(page.get_by_role("combobox", name="Case")).to_have_value(f"row {row + 1}")

    page.get_by_text("Use this metric elsewhere").click()
    visitor.sees("Download as JSON")
    visitor.settle()
    wait_until_drawn(page)  # a click misses a button that is still sliding into place
    form = json.loads(visitor.download("Download as JSON").read_text())
    weights = {column["column"]: round(column["weight"], 6) for column in form["columns"]}
    assert weights == visitor.saved().taught.learner_.weights_.round(6).to_dict()
