"""Starting the app, and doing in a browser what a user does."""

import os
import shlex
import socket
import subprocess
import sys
from contextlib import suppress
from urllib.parse import parse_qs, urlparse

from playwright.sync_api import expect

from simlab.archive import SavedFileError
from simlab.study.store import Store
from simlab.ui.navigation import MENUS
from tests.helpers import ROOT, wait_until

SCROLL_AND_WAIT = """async (element) => {
  element.scrollIntoView({ block: "center" });
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
}"""


class Server:
    """``streamlit run app.py``, or SIMLAB_TEST_COMMAND from a folder of its own."""

    def __init__(self, folder):
        self.folder, self.log = folder, folder / "log.txt"
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        command = [
            sys.executable,
            "-m",
            "streamlit",
            "run",
            "app.py",
            "--server.headless=true",
            f"--server.port={self.port}",
        ]
        if installed := os.environ.get("SIMLAB_TEST_COMMAND"):
            command = [*shlex.split(installed), "--headless", f"--port={self.port}"]
        environment = {**os.environ, "SIMLAB_HOME": str(self.folder)}
        environment.pop("SIMLAB_DATA", None)
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command,
                cwd=self.folder if installed else ROOT,
                env=environment,
                stdout=log,
                stderr=log,
            )
        wait_until(self._listening, 120)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _listening(self):
        assert self.process.poll() is None, self.log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Visitor:
    """One browser tab. ``faults`` collects script errors and requests to anywhere else."""

    def __init__(self, page, server):
        self.page, self.server, self.faults = page, server, []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.route(
            lambda url: url.startswith("http") and not url.startswith(server.url), self._refuse
        )

    def _refuse(self, route):
        self.faults.append(route.request.url)
        route.abort()

    def open(self, path="", study=None):
        """Open a page, on a copy of the study if one is given."""
        if study:
            store = Store(self.server.folder)
            kept = store.add(study)
            store.save(kept)
            path += f"?study={kept.key}"
        self.page.goto(f"{self.server.url}/{path}")
        expect(self.page.locator("h1")).to_be_visible()
        self.settle()

    def go(self, title, heading=None):
        """Go to a page through the top bar, opening its menu if it is in one."""
        menu = next(name for name, pages in MENUS.items() if title in dict(pages.values()))
        if menu:
            self.page.locator("[data-testid=stTopNavSection]:visible", has_text=menu).click()
            self.page.get_by_test_id("stTopNavPopover").get_by_text(title).click()
        else:
            self.page.locator("[data-testid=stTopNavLink]:visible", has_text=title).click()
        expect(self.page.get_by_role("heading", name=heading or title, level=1)).to_be_visible()
        self.settle()

    def settle(self):
        expect(self.page.get_by_test_id("stApp")).to_have_attribute(
            "data-test-script-state", "notRunning"
        )

    @property
    def key(self):
        return parse_qs(urlparse(self.page.url).query)["study"][0]

    def saved(self):
        """The study as it is on disk. A save in the background can remove a part as it is read."""
        for _ in range(5):
            with suppress(SavedFileError):
                return Store(self.server.folder).get(self.key).study
        return Store(self.server.folder).get(self.key).study

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def press(self, name):
        self.page.get_by_role("button", name=name).filter(visible=True).first.click()

    def choose(self, label, option):
        # Scrolling closes a list, and the event of a scroll made by the click would come too late.
        box = self.page.get_by_role("combobox", name=label)
        box.evaluate(SCROLL_AND_WAIT)
        box.click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def upload(self, path):
        self.page.locator("input[type=file]").set_input_files(path)

    def download(self, name, within=None):
        with self.page.expect_download() as download:
            (within or self.page).get_by_role("button", name=name).first.click()
        return download.value.path()

    def chart(self, name, expression, argument=None):
        """Evaluate JavaScript on a drawn chart's element, which is called ``plot``."""
        plot = self.page.locator(f"[data-name='{name}'] .simlab-plot:has(.nsewdrag)")
        return plot.evaluate(f"(plot, argument) => {expression}", argument)

    def until(self, name, condition):
        plot = f"document.querySelector(\"[data-name='{name}'] .simlab-plot\")"
        self.page.wait_for_function(
            f"() => {{ const plot = {plot}; return plot?.data && {condition}; }}"
        )

    def cases(self, trace):
        """The id and screen position, as Plotly has it, of each case in a trace of the picker."""
        return self.chart(
            "reference-set",
            """{
              const { x, y, customdata } = plot.data[argument], { xaxis, yaxis } = plot._fullLayout;
              const area = plot.querySelector(".nsewdrag").getBoundingClientRect();
              return customdata.map((id, i) =>
                [id, area.left + xaxis.d2p(x[i]), area.top + yaxis.d2p(y[i])]);
            }""",
            trace,
        )

    def pick(self, per_class, classes=3):
        """Click cases of each class as fast as the mouse goes, and return their ids."""
        cases = [case for trace in range(classes) for case in self.cases(trace)[:per_class]]
        for _, x, y in cases:
            self.page.mouse.click(x, y)
        self.counts(len(cases))
        return sorted(case[0] for case in cases)

    def counts(self, total):
        expect(self.page.get_by_role("heading", level=3).first).to_have_text(
            f"{total:,} reference case{'s' * (total != 1)}"
        )
        self.settle()

    def drag(self, *points):
        self.page.mouse.move(*points[0])
        self.page.mouse.down()
        for point in points[1:]:
            self.page.mouse.move(*point, steps=5)
        self.page.mouse.up()
