"""What a language's file holds: a class for each section, and a field for each key.

`words/en.toml` says what each key is for.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from inspect import get_annotations
from operator import or_
from typing import Self

from llmkit.core.language.pattern import Pattern
from llmkit.core.language.spelling import stem

Words = frozenset[str]
NO_WORDS: Words = frozenset()
NO_PATTERN = Pattern()


class Section:
    """A frozen value. It is no dataclass, because generating a dozen of those would slow every command's start."""

    def __init__(self, **values: object) -> None:
        vars(self).update(values)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"cannot assign to {name}: a language's words are frozen")

    def __bool__(self) -> bool:
        """Whether the file gives any of its keys."""
        return any(vars(self).values())

    @classmethod
    def key_types(cls) -> dict[str, object]:
        return get_annotations(cls)

    @classmethod
    def pooled(cls, sections: Iterable[Self]) -> Self:
        """One section with the words and patterns of them all."""
        given = list(sections)
        return cls(**{key: reduce(or_, (getattr(section, key) for section in given)) for key in cls.key_types()})


class Signs(Section):
    words: Words = NO_WORDS
    own_words: Words = NO_WORDS
    letters: Pattern = NO_PATTERN


class Anywhere(Section):
    fillers: Pattern = NO_PATTERN
    unspaced_fillers: Pattern = NO_PATTERN
    acronyms: Words = NO_WORDS
    units: Words = NO_WORDS
    blank_audio: Pattern = NO_PATTERN
    abbreviations: Words = NO_WORDS
    one_letter_words: Words = NO_WORDS
    question_particles: Words = NO_WORDS
    topic_openers: Words = NO_WORDS
    plural_endings: Pattern = NO_PATTERN
    state_tags: Pattern = NO_PATTERN
    growth_tags: Pattern = NO_PATTERN
    todo_labels: Pattern = NO_PATTERN
    done_labels: Pattern = NO_PATTERN
    topic_labels: Pattern = NO_PATTERN
    no_task: Pattern = NO_PATTERN
    attendee_labels: Pattern = NO_PATTERN
    other_negations: Pattern = NO_PATTERN
    minutes_titles: Pattern = NO_PATTERN
    other_labels: Pattern = NO_PATTERN
    task_columns: Pattern = NO_PATTERN
    owner_columns: Pattern = NO_PATTERN
    due_columns: Pattern = NO_PATTERN
    status_columns: Pattern = NO_PATTERN
    subject_columns: Pattern = NO_PATTERN
    note_labels: Pattern = NO_PATTERN
    done_cells: Pattern = NO_PATTERN
    blank_cells: Pattern = NO_PATTERN
    done_prefixes: Pattern = NO_PATTERN
    done_suffixes: Pattern = NO_PATTERN
    forward_prefixes: Words = NO_WORDS
    forward_words: Words = NO_WORDS
    list_footer: Pattern = NO_PATTERN


class Grammar(Section):
    articles: Words = NO_WORDS
    prepositions: Words = NO_WORDS
    conjunctions: Words = NO_WORDS
    subjects: Words = NO_WORDS
    auxiliaries: Words = NO_WORDS
    question_words: Words = NO_WORDS
    other_function_words: Words = NO_WORDS
    demonstratives: Words = NO_WORDS
    capital_pronouns: Words = NO_WORDS
    openers: Words = NO_WORDS
    days: Words = NO_WORDS
    months: Words = NO_WORDS
    numbers: Words = NO_WORDS
    number_links: Words = NO_WORDS
    fractions: Words = NO_WORDS
    parts_of_day: Words = NO_WORDS
    negations: Words = NO_WORDS
    negation_endings: tuple[str, ...] = ()
    emphatic: Words = NO_WORDS
    doubled_names: Words = NO_WORDS
    chain_links: Words = NO_WORDS
    list_links: Words = NO_WORDS
    noun_links: Words = NO_WORDS
    clause_starts: Words = NO_WORDS
    clause_ends: Words = NO_WORDS
    never_before_comma: Words = NO_WORDS
    first_words_with_comma: Words = NO_WORDS
    verb_endings: tuple[str, ...] = ()

    @cached_property
    def function_words(self) -> Words:
        classes = (self.prepositions, self.conjunctions, self.subjects, self.auxiliaries, self.question_words)
        return self.articles.union(*classes, self.other_function_words)

    def is_function_word(self, key: str) -> bool:
        return stem(key) in self.function_words and not self.is_negation(key)

    def is_negation(self, key: str) -> bool:
        return key in self.negations or key.endswith(self.negation_endings)

    def is_number(self, key: str) -> bool:
        return key.partition("-")[0] in self.numbers or any(map(str.isdigit, key))


class Fillers(Section):
    sounds: Pattern = NO_PATTERN
    exclamations: Pattern = NO_PATTERN
    asides: Words = NO_WORDS
    explaining_asides: Words = NO_WORDS
    hedges: Words = NO_WORDS
    before_nouns_of_kind: Words = NO_WORDS
    before_asides: Words = NO_WORDS


class Repeats(Section):
    never_doubled: Words = NO_WORDS
    meant_twice: Words = NO_WORDS
    meant_after_comma: Words = NO_WORDS
    meant_before_auxiliary: Words = NO_WORDS
    pronouns: Words = NO_WORDS
    thinking_verbs: Words = NO_WORDS
    copulas: Words = NO_WORDS
    cleft_openers: Words = NO_WORDS


class FalseStarts(Section):
    fragments: Words = NO_WORDS
    articles: Words = NO_WORDS
    also_letters: Words = NO_WORDS
    determiners: Words = NO_WORDS
    speakers: Words = NO_WORDS
    before_speakers: Words = NO_WORDS
    dangling: Words = NO_WORDS


class Cues(Section):
    certain: Words = NO_WORDS
    strong: Words = NO_WORDS
    plain: Words = NO_WORDS
    weak: Words = NO_WORDS
    riders: Words = NO_WORDS
    denying: Words = NO_WORDS
    after_denial: Words = NO_WORDS
    trailing: Words = NO_WORDS
    retracting: Words = NO_WORDS
    retracting_after_cue: Words = NO_WORDS
    explaining: Words = NO_WORDS
    defining: Words = NO_WORDS
    ordinary_before_explaining: Words = NO_WORDS
    ordinary_after_explaining: Words = NO_WORDS
    reporting: Words = NO_WORDS
    negative: Words = NO_WORDS
    ordinary_before_negative: Words = NO_WORDS
    ordinary_after_negative: Words = NO_WORDS
    before_answer: Words = NO_WORDS
    alternative: Words = NO_WORDS
    verbal: Words = NO_WORDS
    ordinary_before_verbal: Words = NO_WORDS
    ordinary_after_verbal: Words = NO_WORDS
    preferring: Words = NO_WORDS
    before_preferring: Words = NO_WORDS
    need_pauses: Words = NO_WORDS
    hedges: Words = NO_WORDS
    hedges_enough_alone: Words = NO_WORDS
    hedges_between_like_words: Words = NO_WORDS
    hedges_beside_filler: Words = NO_WORDS

    @cached_property
    def strengths(self) -> dict[str, float]:
        """How strongly each phrase signals a correction."""
        grades = ((self.weak, 0.5), (self.plain, 1.0), (self.strong, 2.0), (self.certain, 3.0))
        return {phrase: strength for phrases, strength in grades for phrase in phrases}

    @cached_property
    def most_words(self) -> int:
        return max((len(phrase.split()) for phrase in (*self.strengths, *self.riders)), default=0)


class Punctuation(Section):
    always_capital: Words = NO_WORDS
    greetings: Words = NO_WORDS
    initials: Pattern = NO_PATTERN
    mark_after_first_word: bool = False


class Commands(Section):
    comma: Words = NO_WORDS
    full_stop: Words = NO_WORDS
    question_mark: Words = NO_WORDS
    exclamation_mark: Words = NO_WORDS
    colon: Words = NO_WORDS
    semicolon: Words = NO_WORDS
    new_line: Words = NO_WORDS
    new_paragraph: Words = NO_WORDS
    bullet: Words = NO_WORDS
    open_quote: Words = NO_WORDS
    close_quote: Words = NO_WORDS
    open_bracket: Words = NO_WORDS
    close_bracket: Words = NO_WORDS
    also_nouns: Words = NO_WORDS
    determiners: Words = NO_WORDS


class SpokenForms(Section):
    range_links: Words = NO_WORDS
    doubling: tuple[str, ...] = ()
    zeros: Words = NO_WORDS
    scales: Words = NO_WORDS
    round_numbers: Words = NO_WORDS
    one: Words = NO_WORDS
    not_numbers: Words = NO_WORDS
    not_decimals: Words = NO_WORDS
    ordinals_that_are_units: Words = NO_WORDS
    halves_of_day: Words = NO_WORDS
    after_hour: Words = NO_WORDS
    before_time: Words = NO_WORDS
    before_late_time: Words = NO_WORDS
    streets: Words = NO_WORDS
    before_year: Words = NO_WORDS
    before_month: Words = NO_WORDS
    months_that_are_verbs: Words = NO_WORDS
    before_label: Words = NO_WORDS
    units: Words = NO_WORDS
    dollars: Words = NO_WORDS
    euros: Words = NO_WORDS
    pounds: Words = NO_WORDS
    percent: Words = NO_WORDS
    cents: Words = NO_WORDS
    dot: Words = NO_WORDS
    slash: Words = NO_WORDS
    dash: Words = NO_WORDS
    underscore: Words = NO_WORDS
    at: Words = NO_WORDS
    domain_endings: Words = NO_WORDS
    before_address: Words = NO_WORDS
    not_users: Words = NO_WORDS


class Tasks(Section):
    lead_in: Pattern = NO_PATTERN
    work: Pattern = NO_PATTERN
    checking: Pattern = NO_PATTERN
    imperative_form: Pattern = NO_PATTERN
    before_imperative: Pattern = NO_PATTERN
    after_noun: Pattern = NO_PATTERN
    not_names: Words = NO_WORDS
    groups: Words = NO_WORDS
    not_minuted: Words = NO_WORDS
    minuted_anyway: Words = NO_WORDS
    name_links: Words = NO_WORDS
    name: Pattern = NO_PATTERN
    team: Pattern = NO_PATTERN
    vocative: Pattern = NO_PATTERN
    greeting: Pattern = NO_PATTERN
    signing_off: Pattern = NO_PATTERN
    not_imperative: Pattern = NO_PATTERN
    forbidding: Pattern = NO_PATTERN
    forbidding_words: tuple[str, ...] = ()
    denial: Pattern = NO_PATTERN
    passive: Pattern = NO_PATTERN
    assignee: Pattern = NO_PATTERN
    assignee_before: Pattern = NO_PATTERN
    assignee_after: Pattern = NO_PATTERN
    courtesy: Pattern = NO_PATTERN
    digression: Pattern = NO_PATTERN
    condition: Pattern = NO_PATTERN
    polite_condition: Pattern = NO_PATTERN
    mock_negation: Pattern = NO_PATTERN
    pointer: Pattern = NO_PATTERN
    vague: Words = NO_WORDS
    next_task: Pattern = NO_PATTERN
    next_item: Pattern = NO_PATTERN
    list_head: Pattern = NO_PATTERN
    acceptance: Pattern = NO_PATTERN
    refusal: Pattern = NO_PATTERN
    correction: Pattern = NO_PATTERN
    slip: Pattern = NO_PATTERN
    denied_date: Pattern = NO_PATTERN
    pleasantry: Pattern = NO_PATTERN
    legal: Pattern = NO_PATTERN
    afterthought: Pattern = NO_PATTERN
    calling_off: Pattern = NO_PATTERN
    only_supposing: Pattern = NO_PATTERN
    before_supposed: Pattern = NO_PATTERN
    around_calling_off: Pattern = NO_PATTERN


class Later(Section):
    not_naming: Words = NO_WORDS
    verb_endings: tuple[str, ...] = ()
    irregular_pasts: Words = NO_WORDS
    between_clauses: Pattern = NO_PATTERN
    remark: Pattern = NO_PATTERN
    between_parts: Pattern = NO_PATTERN
    after_object: Pattern = NO_PATTERN
    deciding: Pattern = NO_PATTERN
    withdrawing: Pattern = NO_PATTERN
    state: Pattern = NO_PATTERN
    overruling: Pattern = NO_PATTERN
    holding: Pattern = NO_PATTERN
    until: Pattern = NO_PATTERN
    limiting: Pattern = NO_PATTERN
    taking_on: Pattern = NO_PATTERN
    after_limit: Pattern = NO_PATTERN
    new_day: Pattern = NO_PATTERN
    around_new_day: Pattern = NO_PATTERN
    new_owner: Pattern = NO_PATTERN
    around_new_owner: Pattern = NO_PATTERN
    in_their_place: Pattern = NO_PATTERN


class TaskFeatures(Section):
    promise: Pattern = NO_PATTERN
    offer: Pattern = NO_PATTERN
    possibility: Pattern = NO_PATTERN
    shared_plan: Pattern = NO_PATTERN
    duty: Pattern = NO_PATTERN
    advice: Pattern = NO_PATTERN
    asking: Pattern = NO_PATTERN
    wish: Pattern = NO_PATTERN
    order: Pattern = NO_PATTERN
    others_plan: Pattern = NO_PATTERN
    sharing_out: Pattern = NO_PATTERN
    work_ahead: Pattern = NO_PATTERN
    ongoing_work: Pattern = NO_PATTERN
    later: Pattern = NO_PATTERN
    looking_ahead: Pattern = NO_PATTERN
    naming_tasks: Pattern = NO_PATTERN
    meeting_up: Pattern = NO_PATTERN
    question_to_you: Pattern = NO_PATTERN
    running_the_meeting: Pattern = NO_PATTERN
    winding_up: Pattern = NO_PATTERN
    addressing: Pattern = NO_PATTERN
    your_duty: Pattern = NO_PATTERN
    hypothetical: Pattern = NO_PATTERN
    state: Pattern = NO_PATTERN
    past: Pattern = NO_PATTERN
    opinion: Pattern = NO_PATTERN
    negation: Pattern = NO_PATTERN


class Dates(Section):
    due: Pattern = NO_PATTERN
    weekdays: tuple[str, ...] = ()
    before_deadline: Pattern = NO_PATTERN
    needless_preposition: Pattern = NO_PATTERN
    before_numeric: Pattern = NO_PATTERN
    before_other_date: Pattern = NO_PATTERN
    before_waived_date: Pattern = NO_PATTERN
    before_past_date: Pattern = NO_PATTERN


class Intents(Section):
    task: Pattern = NO_PATTERN
    idea: Pattern = NO_PATTERN
    question: Pattern = NO_PATTERN
    not_question: Pattern = NO_PATTERN
    decision: Pattern = NO_PATTERN
    journal: Pattern = NO_PATTERN


@dataclass(frozen=True, eq=False, repr=False)
class Language:
    code: str
    """The name of its file, which is its ISO 639 code."""
    signs: Signs
    anywhere: Anywhere
    grammar: Grammar
    fillers: Fillers
    repeats: Repeats
    false_starts: FalseStarts
    cues: Cues
    punctuation: Punctuation
    commands: Commands
    spoken_forms: SpokenForms
    tasks: Tasks
    later: Later
    task_features: TaskFeatures
    dates: Dates
    intents: Intents

    def __repr__(self) -> str:
        return f"<Language {self.code}>"
