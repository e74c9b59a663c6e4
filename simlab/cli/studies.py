"""``simlab studies``."""

from simlab.cli.options import (
    Json,
)
from simlab.cli.output import finish, reporting


def studies(as_json: Json = False) -> None:
    """List the studies that the app has saved on this machine."""
    from simlab.study.store import Store

    with reporting(as_json):
        store = Store()
        found = store.listing()
    lines = [
        f"/?study={s['key']}  {s['changed']}  {s['megabytes']:7.1f} MB  {s['name']}" for s in found
    ]
    finish(
        as_json,
        {"folder": str(store.folder), "studies": found},
        [f"In {store.folder}:", *lines],
        [],
        [],
    )
