"""The app behind a real nginx, under a sub-path, configured as docs/hosting.md says."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys

import pytest

from tests.browser.driving import Server
from tests.helpers import ROOT, wait_until

BASE_PATH = "/simlab"
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
# What /etc/nginx/nginx.conf is to a site. One process keeps the rights of the user who starts it.
MAIN = """
daemon off;
master_process off;
pid {folder}/nginx.pid;
error_log {folder}/other.error.log;
events {{}}
http {{
    access_log {folder}/other.access.log;
    {temporary}
    include {folder}/simlab.conf;
}}
"""


def find_nginx():
    """Skips the test if there is none, unless CI is set."""
    path = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if path is None or shutil.which("openssl") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx or openssl is not installed")
    return path


def documented_site(replacements):
    """The nginx block of docs/hosting.md, with this machine's ports and paths."""
    page = (ROOT / "docs" / "hosting.md").read_text("utf-8")
    (site,) = re.findall(r"```nginx\n(.*?)```", page, re.DOTALL)
    for documented, local in replacements.items():
        assert documented in site
        site = site.replace(documented, local)
    return site


class Proxy:
    """nginx in front of a `Server` of its own. A `Visitor` takes it in place of a `Server`.

    ``start`` and ``kill`` act on the app alone, as a crash does; a ``with`` block runs both. The
    certificate is self-signed, so a browser's context needs ``ignore_https_errors=True``.
    """

    def __init__(self, folder):
        self._nginx = find_nginx()
        self.nginx_folder, self.folder = folder / "nginx", folder / "app"
        for each in (self.nginx_folder, self.folder):
            each.mkdir()
        self.app = Server(self.folder)
        self.log = self.app.log

    def __enter__(self):
        try:
            self.start()
            self._start_nginx()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        for process in (getattr(self, "_process", None), getattr(self.app, "process", None)):
            if process:
                process.kill()
                process.wait()

    def start(self):
        command = (
            os.environ.get("SIMLAB_TEST_COMMAND") or f"{shlex.quote(sys.executable)} -m simlab"
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SIMLAB_TEST_COMMAND", f"{command} --base-path {BASE_PATH}")
            self.app.start()

    def kill(self):
        self.app.kill()

    def logged(self, pattern="*.log"):
        """The text of nginx's logs. Those called other.* are for what is outside the sub-path."""
        return "".join(path.read_text() for path in sorted(self.nginx_folder.glob(pattern)))

    def check_logs(self):
        """The app met no error, no request left the sub-path, and no key reached a log."""
        assert "Traceback" not in self.log.read_text()
        assert self.logged("other.access.log") == ""
        assert f"{BASE_PATH}/_stcore/stream" in self.logged()
        assert not re.search("(study|teacher|join)=", self.logged())

    def _start_nginx(self):
        folder = self.nginx_folder
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"https://127.0.0.1:{self.port}{BASE_PATH}"
        certify = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1"
        files = ["-keyout", "example.org.key", "-out", "example.org.pem"]
        subprocess.run([*certify.split(), *files], cwd=folder, check=True, capture_output=True)
        local = {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "127.0.0.1:8501;": f"127.0.0.1:{self.app.port};",
            **dict.fromkeys(("/etc/ssl/certs", "/etc/ssl/private", "/var/log/nginx"), str(folder)),
        }
        (folder / "simlab.conf").write_text(documented_site(local))
        temporary = " ".join(f"{name}_temp_path {folder}/{name};" for name in TEMPORARY)
        (folder / "nginx.conf").write_text(MAIN.format(folder=folder, temporary=temporary))
        self._process = subprocess.Popen(
            [self._nginx, "-p", folder, "-c", "nginx.conf", "-e", "other.error.log"]
        )
        wait_until(self._listening, 60)

    def _listening(self):
        assert self._process.poll() is None, self.logged()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
