"""A later clause that gives a task another day or owner."""

from dataclasses import replace
from datetime import date

from llmkit.core.jobs.tasks import dates
from llmkit.core.jobs.tasks.owners import Owners, is_named
from llmkit.core.jobs.tasks.reference import Clause, References, naming_words
from llmkit.core.jobs.tasks.standing import Entry
from llmkit.core.language.spelling import stem


class Changes:
    """Each public method changes the task that the clause means, and returns it. It returns None if there is none."""

    def __init__(self, references: References, owners: Owners, today: date) -> None:
        self._references, self._owners, self._today = references, owners, today

    def move(self, clause: Clause) -> Entry | None:
        """A clause that sets a day, and says nothing else: "So push that to Thursday"."""
        phrasing, words, later = clause.phrasing, clause.phrasing.words, clause.phrasing.later
        text = words.denied_date.removed_from(clause.text)
        due = dates.find_due(text, phrasing.language, is_deadline=True)
        # Where someone can answer, a question only proposes.
        if not due or phrasing.negations(text) or (clause.is_question and not later.asking_instead.search(clause.text)):
            return None
        if not later.new_day.search(clause.text.replace(due.text, "_")):
            return None
        about = later.around_new_day.removed_from(text.replace(due.text, ""))
        entry = self._references.task_meant(clause, about, past_reasons=True) or self._owned_by(clause, about)
        if not entry or (clause.sentence.is_spoken and entry not in self._references.recent(clause)):
            return None
        entry.task = dates.with_due(entry.task, due, clause.sentence.day(self._today))
        return entry

    def hand_over(self, clause: Clause) -> Entry | None:
        """A clause that says who does it, and nothing else: "So Aisha is doing it instead"."""
        phrasing, later, sentence = clause.phrasing, clause.phrasing.later, clause.sentence
        text = dates.without_due(clause.text, phrasing.language)
        found = later.new_owner.match(text)
        if not found or phrasing.negations(text) or (clause.is_question and not found["asked"]):
            return None
        name = found["named"] or found["asked"] or found["given_to"]
        if name and not (sentence.is_name(name) and phrasing.may_be_name(name)):
            return None
        owner = self._owners.full_name(name) if name else self._owners.author(sentence)
        about = later.around_new_owner.removed_from(found["work"] or found["given"] or "")
        entry = self._references.task_meant(clause, about, past_reasons=True)
        if not entry or entry not in self._references.recent(clause) or not owner or is_named(entry.task.owner, owner):
            return None
        verb, _, after_verb = (found["work"] or "").partition(" ")
        if verb and not (after_verb and (later.taking_on.fullmatch(verb) or entry.has_verb(verb))):
            return None
        # After "Ann will draft it", "Bo will send it" is further work, and so is "I can take it" after "I'll pack it".
        is_promise = entry.directive and entry.directive.is_speakers
        is_volunteer = found["offer"] and not is_promise and not clause.is_in_voice_of(entry)
        if not (is_volunteer or later.in_their_place.search(clause.text)):
            return None
        entry.task = replace(entry.task, owner=owner)
        return entry

    def _owned_by(self, clause: Clause, words: str) -> Entry | None:
        """The one task of the person that the words name, and no more: "So Ann will go on Friday instead"."""
        name = " ".join(map(stem, naming_words(words, clause.phrasing)))
        owned = [entry for entry in self._references.recent(clause) if is_named(entry.task.owner, name)]
        return owned[0] if len(owned) == 1 else None
