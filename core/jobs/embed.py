"""A vector for each input."""

from llmkit.core.engine.engine import Engine
from llmkit.core.inputs.document import Document
from llmkit.core.jobs.job import Job, Steps
from llmkit.core.request import EmbedRequest, Vector


class Embed(Job["Vector | None"]):
    """A blank input has no meaning, and so no vector."""

    uses_language_model = False
    uses_embedding_model = True

    def steps(self, engine: Engine, document: Document) -> Steps["Vector | None"]:
        if not document.text.strip():
            return None
        vectors: list[Vector] = yield [EmbedRequest(document.text)]
        return vectors[0]
