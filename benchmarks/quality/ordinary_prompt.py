"""What the jobs are compared with."""

import llmkit


class OrdinaryPrompt(llmkit.Run):
    """One request with the instruction, any schema, any examples and the text, to which the model replies freely.

    `Run` itself would not do, since it has a method of its own for a schema whose fields may be null.
    """

    def steps(self, engine: llmkit.Engine, document: llmkit.Document) -> llmkit.Steps[llmkit.Completion]:
        replies: list[llmkit.Completion] = yield [self.request(document.text)]
        return replies[0]
