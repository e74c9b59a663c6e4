"""docs/walkthrough.md can be followed, and says what the app shows."""

import re

from simlab import read_metric, read_table
from tests.browser.screenshots import ORCHARD, PICKS, walk_through
from tests.helpers import ROOT


def test_the_walk_through_leads_to_the_model_that_it_describes(visitor):
    pictures = []
    model = walk_through(visitor, lambda name, **_: pictures.append(name))

    manual = (ROOT / "docs" / "walkthrough.md").read_text("utf-8")
    assert pictures == re.findall(r"\(images/(.+)\.png\)", manual)
    assert all(tag in manual for tag in PICKS)
    assert "91.7%" in model.held_out_score_.sentence

    tested = visitor.saved().runs[0].models[0]
    weights = read_metric(tested, read_table(ORCHARD).features).weights(by_column=True)
    ranked = list(weights.index)
    assert (ranked[:2], ranked[-1]) == (["weight (g)", "diameter (cm)"], "sugar (°Bx)")
