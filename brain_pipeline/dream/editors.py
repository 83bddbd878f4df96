"""Which editor a user's Dream runs with."""

from brain_pipeline.dream.editor import Editor
from brain_pipeline.dream.embedded.editor import EmbeddedEditor
from brain_pipeline.home import User
from brain_pipeline.models.language import configured_model


def choose_editor(user: User, run: str | None = None) -> Editor:
    """Only brain.toml chooses a model. A key in the environment is not consent."""
    if model := configured_model(user, run):
        from brain_pipeline.dream.model.editor import ModelEditor

        return ModelEditor(user, model)
    return EmbeddedEditor(user)
