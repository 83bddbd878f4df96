"""Which editor a user's Dream runs with."""

from brain_pipeline.dream.editor import Editor
from brain_pipeline.dream.embedded.editor import EmbeddedEditor
from brain_pipeline.home import User


def choose_editor(user: User) -> Editor:
    return EmbeddedEditor(user)
