import pytest

from brain_pipeline.dream.embedded.editor import EmbeddedEditor
from brain_pipeline.wiki.published import Published
from tests.support import dream


@pytest.fixture
def learn(user):
    """Dream through the real gate, and return the published pages by name."""

    def learn(*sessions):
        dream(user, *sessions, editor=EmbeddedEditor(user))
        return {page.name: page for page in Published(user).pages()}

    return learn
