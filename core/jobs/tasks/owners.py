"""Who is to do a task. An owner is always a name that the document itself has."""

from collections.abc import Sequence

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.job import Steps
from llmkit.core.jobs.judging.question import Question, scale
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.jobs.tasks.replies import agreeing
from llmkit.core.jobs.tasks.small_print import signatures
from llmkit.core.language.spelling import keys

_IS_PERSON = Question("person_or_not")
_SIGNATURE_SENTENCES = 12


def is_named(owner: str | None, name: str) -> bool:
    """Whether `name` is whole words of the owner: "ann" of "Ann Lee", and of "Ann and Bo"."""
    wanted = set(keys(name.replace("_", " ")))
    return bool(wanted) and wanted <= set(keys((owner or "").replace("_", " ")))


class Owners:
    def __init__(self, engine: Engine, found: Sequence[Candidate]) -> None:
        self._engine, self._found = engine, found
        people = (name for each in found for name in (each.passage.speaker, each.passage.addressee))
        self._people = list(dict.fromkeys(filter(None, people)))
        self._greeted: dict[str | None, str] = {}
        for candidate in found:
            greeting = None if candidate.is_spoken else candidate.phrasing.words.greeting.match(candidate.tidy)
            if greeting:
                is_name = candidate.phrasing.may_be_name(greeting["name"])
                self._greeted.setdefault(candidate.passage.speaker, greeting["name"] if is_name else "")

        self._signer = _signer(found, is_letter=bool(self._greeted))

    def author(self, candidate: Candidate) -> str | None:
        """Who its "I" is."""
        return candidate.passage.speaker or self._signer

    def owner(self, index: int) -> Steps[str | None]:
        candidate = self._found[index]
        directive, passage = candidate.directive, candidate.passage
        if candidate.fields and candidate.fields.owner:
            return candidate.fields.owner.lstrip("@")
        if candidate.assignee:
            return self.full_name(candidate.assignee.name.lstrip("@"))
        if tagged := candidate.phrasing.tagged_owner(candidate.tidy):
            return tagged
        if directive and directive.name:
            return (yield from self._person(directive.name, candidate))
        if directive and directive.is_speakers:
            return None if candidate.topic else self.author(candidate)
        if candidate.labelled_speaker and passage.kind == "item":
            return candidate.labelled_speaker if candidate.marked else None
        if candidate.head_owner:
            return candidate.head_owner
        if not directive or not (directive.is_listeners or directive.is_bare):
            return None
        if name := _addressed(candidate):
            return (yield from self._person(name, candidate))
        # A bare "yeah" after a statement only shows that someone is listening.
        reply = agreeing(self._found, index)
        if reply is not None and ("?" in candidate.text or self._found[reply].directive):
            return self._found[reply].passage.speaker
        name = self._greeted.get(passage.speaker, passage.addressee)
        return self.full_name(name) if name else None

    def full_name(self, name: str) -> str:
        """As the speaker's label or the mail's header has it, if only one of them fits."""
        fitting = [person for person in self._people if is_named(person, name)]
        return fitting[0] if len(fitting) == 1 else name

    def _person(self, name: str, candidate: Candidate) -> Steps[str | None]:
        """Any word has a capital at the start of a sentence, so the model says whether it is someone's name."""
        is_known = any(is_named(person, name) for person in self._people) or f"@{name}" in candidate.text
        is_plain = candidate.phrasing.words.team.fullmatch(name) or not candidate.phrasing.language.task_features
        if candidate.marked or is_known or is_plain:
            return None if candidate.marked and not candidate.is_name(name) else self.full_name(name)
        margin = yield from _IS_PERSON.margin(name)
        return name if scale(self._engine, _IS_PERSON.name).evidence(margin) >= 0 else None


def _addressed(candidate: Candidate) -> str | None:
    """The name that is called in this sentence."""
    phrasing = candidate.phrasing
    names = (called["name"] or called["last"] for called in phrasing.words.vocative.matches(candidate.tidy))
    return next((name for name in names if phrasing.may_be_name(name) and not phrasing.is_work(name)), None)


def _signer(found: Sequence[Candidate], *, is_letter: bool) -> str | None:
    """The name under a mail that was pasted without its headers. None if there are several."""
    passages = list({id(each.passage): each.passage for each in found[-_SIGNATURE_SENTENCES:]}.values())
    names = [name for _, name in signatures(passages, found[0].phrasing, is_letter=is_letter)] if found else []
    return names[0] if len(names) == 1 and found[-1].is_name(names[0]) else None
