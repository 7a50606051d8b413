from llmkit import Engine
from llmkit.core.jobs.job import gather, run_steps
from llmkit.core.jobs.tasks import resemblance
from llmkit.core.jobs.tasks.phrasing import Phrasing

TASKS = ["I'll write to the orchard's owner after the call.", "Please review the fire plan by next week."]
TALK = ["I'll put my camera on, one moment.", "The orchard was lovely in the spring."]


def test_tasks_outscore_talk_by_their_phrases():
    tasks, talk = ([resemblance.phrase_score(text, Phrasing.of(text)) for text in texts] for texts in (TASKS, TALK))
    assert min(tasks) > max(talk)


def test_tasks_outscore_talk_by_their_meaning(minilm):
    with Engine("absent.gguf") as engine:
        assert resemblance.can_score_meaning(engine)
        tasks, talk = (run_steps(engine, gather(map(resemblance.meaning_score, texts))) for texts in (TASKS, TALK))
    assert min(tasks) > max(talk)


def test_without_the_embedding_model_meaning_is_not_scored():
    assert not resemblance.can_score_meaning(Engine("absent.gguf", embedding_model=None))


def test_what_a_sentence_is_about_is_in_no_phrase():
    one, other = (
        resemblance.phrases(text, Phrasing.of(text), {"the"}) for text in ("Fix the gate", "Paint the old shed")
    )
    assert one == other
