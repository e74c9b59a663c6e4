"""What the Playground remembers of a visitor, whose URL is emptied on the way to another page."""

from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

from simlab.teaching.settings import OWN, Settings


def remembered(earlier: Settings, latest: Settings) -> Settings:
    """The latest settings, with the earlier points unless the latest have their own.

    A lesson's link names other data and no points, and must not cost the visitor their drawing.
    """
    if latest.data == OWN or latest.points != Settings.points:
        return latest
    return replace(latest, points=earlier.points)


def as_text(settings: Settings) -> str:
    """The settings as a URL's query, for the browser to keep."""
    return urlencode(settings.to_query())


def from_text(text: str) -> Settings:
    """The settings that `as_text` wrote. What cannot be read takes its default.

    Examples
    --------
    >>> from_text("data=moons&seed=-1") == Settings(data="moons")
    True
    """
    return Settings.from_query(dict(parse_qsl(text)))[0]
