"""Input widgets that show a value kept elsewhere, and report only the user's own edits.

The browser sends every widget's value with every rerun, and Streamlit takes any that differs for
an edit. Three rules keep that from changing a study:

- The value goes out as the widget's default. One that is set through the session state is sent
  once, and a widget whose script loads later then reports its minimum, or nothing, as an edit.
- A widget gets a new key whenever its value changes by other means, so the browser's old value
  belongs to a widget that no longer exists.
- Streamlit still calls such a widget's callback if its old value arrives late, so a value counts as
  an edit only if it differs from the one that the widget is known to hold.

Options are a sequence, or a mapping from each option to its title.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from simlab.ui import session

_NONE = "the option None"


@dataclass(frozen=True)
class Binding:
    """A widget's name, the value that it shows, and the function that takes an edit."""

    name: str
    value: Any
    change: Callable[[Any], Any]


@dataclass(frozen=True)
class _Drawn:
    """What a widget showed when it was last drawn."""

    name: str
    version: int
    value: Any
    titles: dict[Any, str]

    @property
    def key(self) -> str:
        return f"{self.name}~{self.version}" if self.version else self.name


def bound(name: str, value: Any, change: Callable[[Any], Any]) -> Binding:
    """For a value of the study's. An edit that ``change`` refuses is explained and undone."""
    return Binding(name, value, change)


def remembered(name: str, default: Any, options: Collection[Any] | None = None) -> Binding:
    """For a choice of view, which outlives a page switch but is not part of the study."""
    value = st.session_state.get(name, default)
    if options is not None and value not in options:
        value = default
    return Binding(f"{name}-widget", value, lambda new: st.session_state.update({name: new}))


def latest(name: str, default: Any) -> Any:
    """A `remembered` value as the browser has it, for a callback that may run before its own."""
    drawn = st.session_state.get("drawn-widgets", {}).get(f"{name}-widget")
    if drawn is not None and drawn.key in st.session_state:
        return st.session_state[drawn.key]
    return st.session_state.get(name, default)


def selectbox(label: str, options: Collection[Any], binding: Binding, **style: Any) -> Any:
    """A value that is not among the options leaves the box empty."""
    titles = _titles(options)
    if None in titles:  # to Streamlit, None means that nothing is chosen
        titles = {_NONE if option is None else option: title for option, title in titles.items()}
        renamed = Binding(
            binding.name,
            _NONE if binding.value is None else binding.value,
            lambda new: binding.change(None if new == _NONE else new),
        )
        selectbox(label, titles, renamed, **style)
        return binding.value
    index = list(titles).index(binding.value) if binding.value in titles else None
    open_ended = style.get("accept_new_options", False)
    link = _link(binding, titles, lambda new: open_ended or new in titles)
    st.selectbox(label, list(titles), index, _title_of(titles), **link, **style)
    return binding.value


def segmented_control(label: str, options: Collection[Any], binding: Binding, **style: Any) -> Any:
    titles = _titles(options)
    st.segmented_control(
        label,
        list(titles),
        default=binding.value,
        format_func=_title_of(titles),
        required=True,
        **_link(binding, titles, lambda new: new in titles),
        **style,
    )
    return binding.value


def radio(label: str, options: Collection[Any], binding: Binding, **style: Any) -> Any:
    """A value that is not among the options leaves them all unmarked."""
    titles = _titles(options)
    index = list(titles).index(binding.value) if binding.value in titles else None
    link = _link(binding, titles, lambda new: new in titles)
    st.radio(label, list(titles), index, _title_of(titles), **link, **style)
    return binding.value


def select_slider(label: str, options: Collection[Any], binding: Binding, **style: Any) -> Any:
    titles = _titles(options)
    link = _link(binding, titles, lambda new: new in titles)
    st.select_slider(label, list(titles), binding.value, _title_of(titles), **link, **style)
    return binding.value


def pills(label: str, options: Collection[Any], binding: Binding, **style: Any) -> list[Any]:
    """Any number of the options, as buttons."""
    return _several(st.pills, label, options, binding, selection_mode="multi", **style)


def multiselect(label: str, options: Collection[Any], binding: Binding, **style: Any) -> list[Any]:
    return _several(st.multiselect, label, options, binding, **style)


def slider(label: str, low: Any, high: Any, binding: Binding, **style: Any) -> Any:
    st.slider(label, low, high, binding.value, **_link(binding), **style)
    return binding.value


def number_input(
    label: str, low: Any, high: Any, binding: Binding, *, emptied: Any = None, **style: Any
) -> Any:
    """Emptying the box gives ``emptied``, if there is one, and otherwise changes nothing."""
    link = _link(binding)
    default = binding.value if emptied is None else emptied
    if default != binding.value and link["key"] not in st.session_state:
        # Only the user's own edit gives such a value, so this browser has the widget's script.
        st.session_state[link["key"]] = binding.value
    st.number_input(label, low, high, default, **link, **style)
    return binding.value


def toggle(label: str, binding: Binding, **style: Any) -> bool:
    st.toggle(label, binding.value, **_link(binding), **style)
    return binding.value


def text_input(label: str, binding: Binding, **style: Any) -> str:
    st.text_input(label, binding.value, **_link(binding), **style)
    return binding.value


def text_area(label: str, binding: Binding, **style: Any) -> str:
    st.text_area(label, binding.value, **_link(binding), **style)
    return binding.value


def _several(
    draw: Callable[..., Any], label: str, options: Collection[Any], binding: Binding, **style: Any
) -> list[Any]:
    titles = _titles(options)
    chosen = [option for option in binding.value if option in titles]
    link = _link(Binding(binding.name, chosen, binding.change), titles)
    draw(label, list(titles), default=chosen, format_func=_title_of(titles), **link, **style)
    return chosen


def _titles(options: Collection[Any]) -> dict[Any, str]:
    """A different title for each option, since the browser names an option by its title."""
    titles: dict[Any, str] = {}
    taken: set[str] = set()
    for option in options:
        plain_title = str(options[option] if isinstance(options, Mapping) else option)
        title, number = plain_title, 1
        while title in taken:
            number += 1
            title = f"{plain_title} ({number})"
        titles[option] = title
        taken.add(title)
    return titles


def _title_of(titles: dict[Any, str]) -> Callable[[Any], str]:
    return lambda option: titles.get(option, str(option))


def _link(
    binding: Binding,
    titles: dict[Any, str] | None = None,
    is_valid: Callable[[Any], bool] = lambda new: True,
) -> dict[str, Any]:
    """The widget's key and callback."""
    titles = titles or {}
    widgets = st.session_state.setdefault("drawn-widgets", {})
    version = 0
    if (before := widgets.get(binding.name)) is not None:
        in_browser = st.session_state.get(before.key, before.value)
        version = before.version
        if _shown(in_browser, before.titles) != _shown(binding.value, titles):
            version += 1
    drawn = widgets[binding.name] = _Drawn(binding.name, version, binding.value, titles)

    last_heard = binding.value

    def pass_on() -> None:
        nonlocal last_heard
        new = st.session_state[drawn.key]
        if _shown(new, titles) != _shown(last_heard, titles):
            last_heard = new
            if is_valid(new):
                session.attempt(binding.change, new)

    return {"key": drawn.key, "on_change": pass_on}


def _shown(value: Any, titles: dict[Any, str]) -> Any:
    """A value as the browser holds it: a number, a title, or titles in no order."""
    if isinstance(value, list):
        return {titles.get(option, option) for option in value}
    return titles.get(value, value)
