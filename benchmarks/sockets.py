"""Visiting the app through Streamlit's websocket, which is far lighter than a browser."""

from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect


def socket_to(url: str) -> ClientConnection:
    address = url.replace("http", "ws") + "/_stcore/stream"
    return connect(address, max_size=None, open_timeout=300, ping_interval=None, proxy=None)


def redraw(socket: ClientConnection, page: str, query: str, **more: Any) -> tuple[list[Any], float]:
    """Run a page. Returns its elements, and how soon it asks to be drawn again."""
    state = ClientState(query_string=query.removeprefix("?"), page_name=page, **more)
    socket.send(BackMsg(rerun_script=state).SerializeToString())
    elements, period = [], 0.0
    while True:
        message = ForwardMsg.FromString(socket.recv(300))
        elements.append(message.delta.new_element)
        period = message.auto_rerun.interval or period
        ended = message.HasField("script_finished")
        if ended and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
            return elements, period
