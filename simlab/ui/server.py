"""Starting the Streamlit server."""

from streamlit import net_util

from simlab._paths import ROOT


def keep_offline() -> None:
    """Stop Streamlit from asking a web service for this machine's public address.

    It does so on a wildcard address or a foreign origin, and has no setting to prevent it.
    """
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]


def serve(arguments: list[str]) -> None:
    """Run ``streamlit run app.py`` with these extra arguments, from any folder."""
    from streamlit.web import cli

    keep_offline()
    cli.main(["run", str(ROOT / "app.py"), *arguments], prog_name="streamlit")
