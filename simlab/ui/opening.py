"""Opening a saved study in the app."""

from streamlit.runtime.uploaded_file_manager import UploadedFile

from simlab.study.study import Study
from simlab.ui import session


def open_study(study: Study) -> None:
    """Make it the visitor's study, under a new link. The one that they leave stays as it is."""
    store = session.store()
    session.switch_to(store.add(study))
    store.save(session.kept())


def open_file(file: UploadedFile) -> None:
    if found := session.attempt(Study.load_with_losses, file.getvalue()):
        study, losses = found
        open_study(study)
        session.tell(f"Opened {file.name}, under a new link.", "success")
        for loss in losses:
            session.tell(f"{loss} The rest of the study is open.", "warning")
