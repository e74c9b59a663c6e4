"""The pages on a phone."""

from playwright.sync_api import expect

from simlab import Study


def test_every_tool_is_in_view_and_the_curves_stand_one_above_the_other(visitor, wine):
    page, study = visitor.page, Study(wine)
    study.train(epochs=5).wait()
    page.set_viewport_size({"width": 400, "height": 1800})
    visitor.open("references", study)
    expect(page.get_by_role("button", name="Reset view")).to_be_in_viewport(ratio=1)

    visitor.open("train", study)
    visitor.until("curves", "plot.layout.yaxis2.domain[1] < plot.layout.yaxis.domain[0]")
    expect(page.locator("[data-name=curves] .simlab-downloads")).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 1440, "height": 1000})
    visitor.until("curves", "plot.layout.xaxis.domain[1] < plot.layout.xaxis2.domain[0]")


def test_the_curves_follow_the_start_button_and_the_settings_come_after_them(visitor, wine):
    page = visitor.page
    page.set_viewport_size({"width": 400, "height": 850})
    visitor.open("train", Study(wine))
    visitor.until("curves", "plot.layout.yaxis2.domain[1] < plot.layout.yaxis.domain[0]")
    start = page.get_by_role("button", name="Start training")
    curves = page.locator("[data-name=curves]")
    expect(start).to_be_in_viewport(ratio=1)
    expect(curves).to_be_in_viewport()
    settings = page.locator(".st-key-later-settings")
    assert start.bounding_box()["y"] < curves.bounding_box()["y"] < settings.bounding_box()["y"]
    assert settings.bounding_box()["width"] == start.bounding_box()["width"]
