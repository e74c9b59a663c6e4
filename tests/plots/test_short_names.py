"""Long names on axes and in legends."""

import numpy as np
import pandas as pd
import pytest

from simlab.reports.plots.matrices import confusion_figure
from simlab.reports.plots.style import short_names


@pytest.mark.parametrize(
    "pattern",
    [
        "grown on the southern slopes as cultivar {}",
        "laboratory measurement of {} in milligrams per litre",
        "onelongwordwithnogapsinitatallandthensome{}",
        "{} is how this very long name of a column begins",
    ],
)
@pytest.mark.parametrize("most", [12, 22, 32])
def test_long_names_fit_and_stay_apart(pattern, most):
    names = short_names([pattern.format(part) for part in ("1", "2", "ash", "hue")], most)
    assert max(map(len, names)) <= most
    assert len(set(names)) == 4


def test_names_that_fit_are_only_escaped():
    assert short_names(["petal length", "petal <b>", 3]) == ["petal length", "petal &lt;b&gt;", "3"]


def test_a_heatmap_grows_by_the_room_that_its_slanted_names_take():
    brief, wordy = (
        confusion_figure(pd.DataFrame(np.eye(2), names, names)).layout.height
        for names in (["a", "b"], ["a" * 30, "b" * 30])
    )
    assert (brief, wordy) == (320, 420)
