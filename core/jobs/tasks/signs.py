"""What speaks for or against a task in a sentence's wording, and in the talk around it. No model is asked here."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from llmkit.core.jobs.tasks import dates
from llmkit.core.jobs.tasks.candidates import Candidate

Signs = dict[str, float]
_LEAST_MEETING_SENTENCES = 4
_SHORT_WORDS, _LONG_WORDS = 5, 30
_NEIGHBOURS = 4
_REPLY_SENTENCES = 3
# Anything shorter is taken for an excerpt, whose end is not that of its meeting.
_WHOLE_MEETING_WORDS = 600
_CLOSING_WORDS, _LAST_WORDS = 400, 70
_INTERJECTION_WORDS = 2
_INTERJECTION_SHARES = (0.22, 0.34)
_PLANS = ("promise", "shared_plan", "asking", "order", "others_plan", "later", "naming_tasks", "ongoing_work")
_ORDERS = ("order", "ongoing_work", "others_plan")
_ANNOUNCEMENTS = ("later", "naming_tasks", "winding_up")
# These signs count differently in an excerpt and in lively talk, and have a second weight for each.
_VARYING = """always closing closing_plans plans_around order ongoing_work addressing vague promise shared_plan
    offer possibility past your_duty asking chair announced orders_around sharing_out last_words""".split()


def is_meeting(found: Sequence[Candidate]) -> bool:
    spoken = [candidate for candidate in found if candidate.is_spoken and candidate.passage.speaker]
    is_recording = any(candidate.passage.kind == "speech" for candidate in found)
    is_long_recording = is_recording and sum(len(each.text.split()) for each in found) > _WHOLE_MEETING_WORDS
    return is_long_recording or len(spoken) >= max(_LEAST_MEETING_SENTENCES, len(found) / 2)


def reply_to(found: Sequence[Candidate], index: int) -> int | None:
    """Where another speaker answers, if that is soon after."""
    speaker = found[index].passage.speaker
    for later in range(index + 1, min(index + 1 + _REPLY_SENTENCES, len(found))):
        if found[later].is_spoken and found[later].passage.speaker not in (speaker, None):
            return later
    return None


def signs(found: Sequence[Candidate], *, in_meeting: bool) -> list[Signs]:
    """For each candidate, the signs that it shows. Most are 1, and one that is absent is left out."""
    own = list(map(_own_signs, found))
    if not in_meeting:
        return own
    shown = [each | _signs_around(found, own, index) for index, each in enumerate(own)]
    words_so_far = list(accumulate(len(candidate.text.split()) for candidate in found))
    if words_so_far[-1] < _WHOLE_MEETING_WORDS:
        return [each | {f"excerpt_{name}": each[name] for name in _VARYING if name in each} for each in shown]
    liveliness, chair = _liveliness(found), _chair(found)
    for candidate, each, words in zip(found, shown, words_so_far, strict=True):
        each["closing"] = math.exp((words - words_so_far[-1]) / _CLOSING_WORDS)
        each["last_words"] = math.exp((words - words_so_far[-1]) / _LAST_WORDS)
        each["closing_plans"] = each["closing"] * each["plans_around"]
        each["chair"] = float(candidate.passage.speaker == chair)
        if liveliness and not ("lead_in_to_work" in each and "date" in each):  # Work with a date is a task in any talk.
            each |= {f"lively_{name}": liveliness * each[name] for name in _VARYING if name in each}
    return shown


def _signs_around(found: Sequence[Candidate], own: list[Signs], index: int) -> Signs:
    """Tasks come in runs, which are often announced: "So, before next time"."""

    def showing(names: tuple[str, ...], distance: int) -> list[int]:
        around = range(max(0, index - distance), min(index + distance + 1, len(found)))
        return [other for other in around if other != index and not own[other].keys().isdisjoint(names)]

    speaker = found[index].passage.speaker
    plans = [other for other in showing(_PLANS, _NEIGHBOURS) if "winding_up" not in own[other]]
    reply = reply_to(found, index) if "asking" in own[index] or "order" in own[index] else None
    return {
        "plans_around": min(sum(found[other].passage.speaker == speaker for other in plans) / _NEIGHBOURS, 1),
        "orders_around": len(showing(_ORDERS, 2 * _NEIGHBOURS)) / _NEIGHBOURS,
        "announced": float(bool(showing(_ANNOUNCEMENTS, 2 * _NEIGHBOURS))),
        "accepted": float(reply is not None and bool(found[reply].phrasing.words.acceptance.match(found[reply].tidy))),
    }


def _chair(found: Sequence[Candidate]) -> str | None:
    """Whoever says the most in the first and the last tenth."""
    tenth = len(found) // 10 + 1
    words: Counter[str | None] = Counter()
    for candidate in (*found[:tenth], *found[-tenth:]):
        words[candidate.passage.speaker] += len(candidate.tidy.split())
    return words.most_common(1)[0][0]


def orderliness(found: Sequence[Candidate]) -> float:
    """From 0 for an excerpt or for lively talk to 1 for a whole meeting in which people report in turn."""
    is_whole = sum(len(candidate.text.split()) for candidate in found) >= _WHOLE_MEETING_WORDS
    return 1 - _liveliness(found) if is_whole else 0


def _liveliness(found: Sequence[Candidate]) -> float:
    """From 0 where people report in turn to 1 where they work something out together, and keep interjecting.

    In such talk "I'll draw it" is mostly done on the spot, and the work for afterwards is shared out at the end.
    """
    share = sum(len(candidate.tidy.split()) <= _INTERJECTION_WORDS for candidate in found) / len(found)
    calm, lively = _INTERJECTION_SHARES
    return min(max((share - calm) / (lively - calm), 0), 1)


def _own_signs(candidate: Candidate) -> Signs:
    text, phrasing, directive = candidate.tidy, candidate.phrasing, candidate.directive
    patterns = phrasing.language.task_signs
    shown = {name: bool(getattr(patterns, name).search(text)) for name in patterns.key_types()}
    shown |= {
        "always": True,
        "short": len(text.split()) < _SHORT_WORDS,
        "long": len(text.split()) > _LONG_WORDS,
        "question": text.endswith("?"),
        "broken_off": text.endswith(("…", "...", ",")),
        "date": dates.find_due(text, phrasing.language) is not None,
        "vague": len(phrasing.subject(directive.action if directive else text)) < 2,
    }
    if directive:
        is_work = phrasing.is_work(directive.action)
        shown |= {
            "imperative": directive.is_bare,
            "lead_in": not directive.is_bare,
            "lead_in_to_work": is_work and not directive.is_bare,
            "own_work": is_work and directive.is_speakers,
            "named": directive.name is not None,
        }
    return {name: 1.0 for name, is_shown in shown.items() if is_shown}
