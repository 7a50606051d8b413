"""Made-up corrections in real sentences. Disfl-QA has only questions, and a memo is mostly statements and orders."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from llmkit.core.language import lexicon

_CUES = """no wait|no, wait|no wait|sorry|sorry|I mean|I mean|sorry, I mean|no, sorry|no|no|wait, no|actually, no
or rather|make that|no, make that|actually, make that|actually, make it|sorry, make that|oops|I meant|no, I mean
scratch that|correction|hang on|or actually|excuse me|wait|oh, no|um, no|uh, sorry|actually|no, actually"""
CUES = re.split(r"[|\n]", _CUES)
LATE_CUES = [cue for cue in CUES if cue not in ("actually", "wait", "excuse me", "or actually")]
SUBJECTS = ("i", "we", "you", "they", "he", "she")
HELPING_VERBS = ("should", "can", "will", "could", "need to", "want to", "have to", "would like to", "might", "have")
GRAMMAR = lexicon.fallback().grammar
SMALL_NUMBERS = "two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty".split()


class Slips:
    def __init__(self, sentences: Iterable[str]) -> None:
        self.random = random.Random(0)
        self.sentences = [each.split() for each in sentences if re.fullmatch(r"[A-Z][\w' ,]+[.?]", each)]
        self.sentences = [each for each in self.sentences if 4 < len(each) < 22]
        self.after: dict[str, list[list[str]]] = defaultdict(list)
        """For each word, the runs of three that follow it somewhere."""
        self.names: list[str] = []
        for words in self.sentences:
            for at in range(1, len(words)):
                self.after[words[at - 1].lower()].append([word.strip(".,?") for word in words[at : at + 3]])
            self.names += [word.strip(".,?") for word in words[1:] if word.istitle() and word[:2] not in ("I", "I'")]

    def pair(self) -> tuple[str, str]:
        """What was said and what was meant, often with a sentence on either side."""
        kinds: list[Callable[[list[str]], str | None]] = [self.at_once] * 4
        kinds += [self.late] * 3
        kinds += [self.false_start, self.restart, self.restart, self.new_verb]
        kinds += [self.hesitation] * 4
        while not (said := self.random.choice(kinds)(words := self.random.choice(self.sentences))):
            pass
        before, after = (" ".join(self.random.choice(self.sentences)) * (self.random.random() < 0.5) for _ in "ab")
        return f"{before} {said} {after}".strip(), f"{before} {' '.join(words)} {after}".strip()

    def at_once(self, words: list[str]) -> str | None:
        """ "Take the train, no wait, the bus to the airport." """
        details = [at for at in range(1, len(words)) if self.other_detail(words, at)]
        at = self.random.choice(details if details and self.random.random() < 0.5 else range(1, len(words)))
        if not (wrong := self.wrong(words, at)):
            return None
        again = self.random.choice((0, 0, 1, 1, 2)) if GRAMMAR.is_function_word(words[at - 1].lower()) else 0
        repair = " ".join(words[max(at - again, 0) :])
        return self.joined(" ".join(words[:at] + wrong), repair, is_late=len(words) - at < 3)

    def late(self, words: list[str]) -> str | None:
        """ "Meet on Monday at noon. Actually, make that Friday." """
        places = [at for at in range(1, len(words) - 1) if self.other_detail(words, at)]
        if not places or self.random.random() < 0.15:
            places = [at for at in range(1, len(words) - 1) if words[at - 1] in ("the", "a", "my")]
        if not places or not (wrong := self.wrong(words, at := self.random.choice(places))):
            return None
        start = at - (GRAMMAR.is_function_word(words[at - 1].lower()) and self.random.random() < 0.4)
        end = at + 1 + (GRAMMAR.is_number(words[at]) and self.random.random() < 0.3)
        said = " ".join([*words[:at], wrong[0], *words[at + 1 :]])
        return self.joined(said[:-1], " ".join(words[start:end]).strip(".,?") + ".", is_late=True, mark=said[-1])

    def false_start(self, words: list[str]) -> str:
        """ "Send it to, no wait, call the bank first." """
        other = self.random.choice(self.sentences)
        alike = [each for each in self.random.sample(self.sentences, 200) if each[:2] == words[:2] and each != words]
        start = (alike[0] if alike else other)[: self.random.randint(2, 9 if alike else 4)]
        return self.joined(" ".join(start).strip(".,?"), self.small(" ".join(words)), is_late=False)

    def restart(self, words: list[str]) -> str | None:
        """ "We need to find a, we'd like to find a partner." """
        end = self.random.randint(2, min(len(words) - 1, 9))
        start = self.random.choice((0, self.random.randint(max(0, end - 4), end - 1)))
        given_up = [word.strip(",") for word in words[start:end]]
        if len(given_up) > 1 and (other := self.after[given_up[0].lower()]):
            changed = self.random.randint(1, len(given_up) - 1)
            given_up[changed : changed + 1] = self.random.choice(self.after[given_up[changed - 1].lower()] or other)[:1]
        if not GRAMMAR.is_function_word(given_up[-1].lower()):
            return None
        return f"{' '.join(words[:start] + given_up)}{self.pause()} {self.small(' '.join(words[start:]))}"

    def new_verb(self, words: list[str]) -> str | None:
        """ "She should, um, she needs to tell them." """
        subjects = [at for at, word in enumerate(words[:-3]) if word.lower().partition("'")[0] in SUBJECTS]
        if not subjects:
            return None
        start, verb = self.random.choice(subjects), self.random.choice(HELPING_VERBS)
        rest = [word.strip(",") for word in words[start + 1 : start + 8]]
        while rest and (GRAMMAR.is_function_word(rest[0].lower()) or rest[1:2] == ["to"]):
            rest.pop(0)
        ends = [end for end in range(1, len(rest)) if rest[end - 1] in GRAMMAR.articles | GRAMMAR.prepositions]
        given_up = [words[start].partition("'")[0], verb, *rest[: self.random.choice([0, *ends[:2]])]]
        return f"{' '.join(words[:start] + given_up)}{self.pause()} {self.small(' '.join(words[start:]))}"

    def pause(self) -> str:
        return self.random.choice((",", ",", ", uh,", ", um,", "-", "..."))

    def hesitation(self, words: list[str]) -> str:
        """A filler that corrects nothing."""
        return with_filler(words, self.random)

    def wrong(self, words: list[str], at: int) -> list[str] | None:
        if detail := self.other_detail(words, at):
            return [detail]
        if GRAMMAR.is_function_word(words[at].lower()) and self.random.random() < 0.8:
            return None
        other = self.random.choice(self.after[words[at - 1].lower()])[: self.random.choice((1, 1, 1, 2, 3))]
        is_alike = GRAMMAR.is_function_word(other[0].lower()) == GRAMMAR.is_function_word(words[at].lower())
        return other if is_alike and other[0] != words[at].strip(".,?") else None

    def other_detail(self, words: list[str], at: int) -> str | None:
        word = words[at].strip(".,?")
        if word.lower() in GRAMMAR.days:
            return self.random.choice(sorted(GRAMMAR.days - {word.lower(), "today", "tonight"})).title()
        if word.lower() in GRAMMAR.months and word.istitle():
            return self.random.choice(sorted(GRAMMAR.months - {word.lower()})).title()
        if word.isdigit() or word in SMALL_NUMBERS:
            return str(int(word) + self.random.randint(1, 9)) if word.isdigit() else self.random.choice(SMALL_NUMBERS)
        return self.random.choice(self.names) if word.istitle() and word[:2] not in ("I", "I'") else None

    def joined(self, said: str, repair: str, *, is_late: bool, mark: str = ".") -> str:
        if is_late and self.random.random() < 0.6:
            cue = self.random.choice(LATE_CUES)
            cue = cue[0].upper() + cue[1:] + ("" if cue.endswith(("make that", "make it", "mean", "meant")) else ",")
            return f"{said}{mark} {cue} {repair}"
        cue = self.random.choice(CUES)
        is_verb = cue.endswith(("make that", "make it", "mean", "meant", "rather")) and self.random.random() < 0.7
        return f"{said}, {cue}{'' if is_verb else ','} {repair}"

    def small(self, text: str) -> str:
        return text if text.split()[0].partition("'")[0] == "I" else text[0].lower() + text[1:]


def with_filler(words: list[str], chance: random.Random) -> str:
    at, filler = chance.randint(1, len(words) - 1), chance.choice(("uh", "um", "er", "uh, um"))
    if words[at - 1].endswith(",") or chance.random() < 0.6:
        return f"{' '.join(words[:at]).rstrip(',')}, {filler}, {' '.join(words[at:])}"
    return f"{' '.join(words[:at])} {filler.replace(',', '')} {' '.join(words[at:])}"
