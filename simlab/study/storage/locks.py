"""How the processes that share a store take turns, and know which of them are alive."""

import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

POLL_SECONDS = 0.005
_PROCESS = re.compile(r"[0-9a-f]{16}")


class Locks:
    """Lock files in a folder. The system releases a process's locks when it ends, however it ends.

    Attributes
    ----------
    process : str
        What this process calls itself in the manifest, beside the work that it is running.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.process = secrets.token_hex(8)
        self._alive = FileLock(self._sign_of(self.process), thread_local=False)
        self._announcing = threading.Lock()

    @contextmanager
    def hold(self, name: str) -> Iterator[None]:
        """Keep every other thread and process out of the lock with this name."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.folder / f"{name}.lock").acquire(poll_interval=POLL_SECONDS):
            yield

    @contextmanager
    def study(self, key: str) -> Iterator[None]:
        """Be the only one to read or write a study's folder.

        Studies share 256 lock files, which give away no key and never need to be removed.
        """
        with self.hold(key[:2]):
            yield

    def announce(self) -> None:
        """Have `alive` be true of this process from here on."""
        with self._announcing:
            if not self._alive.is_locked:
                for sign in self.folder.glob("*.alive"):
                    self.alive(sign.stem)
                with self.hold("alive"):
                    self._alive.acquire()

    def alive(self, process: object) -> bool:
        """Whether a process that announced itself is still there. If not, remove its lock file."""
        if not (isinstance(process, str) and _PROCESS.fullmatch(process)):
            return False
        sign = self._sign_of(process)
        with self.hold("alive"):  # or one who is only asking would be taken for its owner
            try:
                with FileLock(sign, timeout=0):
                    pass
            except Timeout:
                return True
            sign.unlink(missing_ok=True)
        return False

    def _sign_of(self, process: str) -> Path:
        return self.folder / f"{process}.alive"
