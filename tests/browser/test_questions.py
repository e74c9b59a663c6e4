"""Answering questions from the keyboard."""

from playwright.sync_api import expect

from simlab import Study

READING = 500  # ms, in which a new question takes no answer
LEFT_CASE = ".simlab-question thead th:nth-of-type(1) span"
PARTS = ".simlab-question, [data-name=taught-plane], [data-name=taught-weights], .simlab-running"
# It presses a key in the very moment that the next question appears.
PRESS_TOO_SOON = """() => new MutationObserver((_, observer) => {
  observer.disconnect();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
}).observe(document.querySelector(".simlab-question .simlab-sheet"), { childList: true })"""


class Link:
    """The page's connection to the server, which can hold back what the page sends."""

    def __init__(self, page):
        self.held = None
        page.route_web_socket("**/_stcore/stream", self._connect)

    def _connect(self, route):
        self._server = route.connect_to_server()
        route.on_message(self._pass_on)

    def _pass_on(self, message):
        if self.held is None:
            self._server.send(message)
        else:
            self.held.append(message)

    def release(self):
        messages, self.held = self.held, None
        for message in messages:
            self._server.send(message)


def has_answers(visitor, number):
    expect(visitor.page.locator(".simlab-question")).to_have_attribute("data-answers", str(number))
    visitor.settle()
    visitor.page.evaluate("new Promise(requestAnimationFrame)")
    visitor.page.wait_for_timeout(READING)


def test_each_press_counts_once_and_only_for_a_question_that_was_seen(visitor, wine):
    page, link = visitor.page, Link(visitor.page)
    page.set_viewport_size({"width": 1280, "height": 720})
    visitor.open("judge", Study(wine))
    visitor.until("taught-weights", "true")
    has_answers(visitor, 0)
    parts = page.locator(PARTS).all()
    places = [part.bounding_box() for part in parts]
    assert len(places) == 4
    assert all(place["y"] + place["height"] <= 720 for place in places)
    expect(page.get_by_test_id("stHeader").get_by_text("Classroom").first).to_be_visible()
    left = page.locator(LEFT_CASE).text_content()

    link.held = []
    page.evaluate(PRESS_TOO_SOON)
    for key in ("ArrowLeft", "ArrowLeft", "ArrowRight", "s"):
        page.keyboard.press(key)
    visitor.sees("Waiting for the server")
    link.release()
    has_answers(visitor, 1)
    visitor.sees("That press was not counted")
    (answer,) = visitor.saved().judging.answers
    assert wine.case_names[answer.rows[1]] == left
    visitor.until("taught-weights", "new Set(plot.data.at(-1).x).size > 1")
    assert [part.bounding_box() for part in parts] == places

    second = page.locator(LEFT_CASE).text_content()
    page.get_by_role("button", name="Can't tell").dblclick()
    has_answers(visitor, 2)
    page.keyboard.press("u")
    has_answers(visitor, 1)
    page.reload()
    expect(page.locator(LEFT_CASE)).to_have_text(second)
    assert visitor.saved().judging.answers == (answer,)
