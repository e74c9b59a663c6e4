"""``simlab inspect`` on numbers and grades."""

import json

from tests.test_cli import simlab


def test_inspect_shows_a_range_or_an_order(tmp_path):
    path = tmp_path / "cars.csv"
    rows = (f"{['base', 'club', 'sport'][i % 3]},{i % 7}.5,{1000 + 50 * i}\n" for i in range(21))
    path.write_text("trim,power,price\n" + "".join(rows))
    shown = simlab("inspect", path, "--outcome", "number").stdout
    assert "A number in price: from 1,000 to 2,000, with the median 1,500" in shown
    result = json.loads(simlab("inspect", path, "--label", "price", "--json").stdout)
    assert (result["outcome"], result["classes"], result["range"]["mean"]) == ("number", {}, 1500)

    graded = simlab("inspect", path, "--label", "trim", "--order", "club, base,sport").stdout
    assert "Grades in trim: club (7) < base (7) < sport (7)" in graded
    refused = simlab("inspect", path, "--label", "trim", "--outcome", "ordered")
    assert refused.exit_code
    assert "do not show their order" in refused.output
