"""What a sentence's own wording says: whether it asks for something, of whom, and in what imperative."""

import re

from llmkit.core.jobs.cleanup.words import capitalised
from llmkit.core.language import lexicon

_ONE_NAME = r"@\w[\w.-]*\w|(?:(?:Mr|Mrs|Ms|Dr)\.? )?[A-ZÀ-Þ][^\W\d_]+(?:[ -][A-ZÀ-Þ][^\W\d_]+)?"
_NAME = rf"(?-i:(?:{_ONE_NAME})(?: and (?:{_ONE_NAME}))?)"
_DUTY = (
    r"needs? to|ha(?:ve|s) (?:got )?to|got to|gotta|must|should|will|shall|(?:am|is|are) (?:going to|gonna)|agreed to"
)
_SHORT_DUTY = r"['’]ll|['’](?:m|re) (?:going to|gonna)|['’]ve got to"
_ADVERBS = r"(?:(?:also|still|really|just|please|kindly|then|definitely|probably) )*"
_OPENERS = r"(?:(?:and|also|then|so|oh|ok|okay|well|now|but|finally|plus|hey|hi|yeah|right),? )*"
_REMINDER = r"remember to|remind me to|do(?:n['’]?t| not) forget to|make sure (?:to|you)|be sure to|need to"
_ASKING = r"(?:can|could|would|will) (?:you|someone|somebody)|please|kindly"
_FORMS = (
    rf"(?:(?P<addressed>{_NAME})(?:[,:] | (?!you)))?(?:{_ASKING}|you(?:{_SHORT_DUTY}| {_ADVERBS}(?:{_DUTY})))",
    rf"(?:(?P<self>i)|we)(?:{_SHORT_DUTY}| {_ADVERBS}(?:{_DUTY}))",
    rf"{_REMINDER}|let['’]?s",
    rf"(?P<named>{_NAME}),? {_ADVERBS}(?:{_DUTY}|(?P<minuted>to))",
)
_LEAD_IN = re.compile(
    rf"(?:^|(?<=[,:;–—-] )){_OPENERS}(?:{'|'.join(_FORMS)}),? {_ADVERBS}"
    rf"(?:(?:{_REMINDER}) )?(?P<action>.+)",
    re.IGNORECASE,
)
_NOT_NAMES = lexicon.FUNCTION_WORDS | lexicon.OPENERS | lexicon.WEEKDAYS
_NOT_NAMES |= set(
    "since once until otherwise meanwhile perhaps hopefully next later all just someone somebody everyone nobody "
    "maybe please today tomorrow remember need".split()
)
_TAKES_TO = set(
    "go talk speak write reply respond listen move switch upgrade migrate try plan learn want have apply "
    "drive fly walk return send add subscribe push deploy commit get time how things happy ready good nice "
    "back going trying hope".split()
)
_PLEASANTRY = re.compile(
    r"\b(?:do(?: not|n['’]t) hesitate|feel free|find (?:the )?(?:attached|enclosed)"
    r"|(?:please|kindly) (?:note|be advised)|consider the environment|(?:if|should) you have any (?:\w+ )?questions)\b",
    re.IGNORECASE,
)
_NOT_NEEDED = re.compile(
    r"\b(?:no need (?:to|for)|no longer (?:need|ha[sv]e?)|(?:\w+n['’]t|not) (?:need|have) to|needn['’]t|never ?mind"
    r"|(?:scratch|cancel|forget|ignore) (?:that|it)\W*(?:$|,)|don['’]t bother|not (?:needed|necessary)"
    r"|(?:is|was|been|['’]s) (?:already |now )?(?:done|cancell?ed|called off)\W*(?:$|,)"
    r"|already (?:did|done|paid|sent|bought|\w+ed))",
    re.IGNORECASE,
)
REMINDER = re.compile(rf"^{_OPENERS}(?:{_REMINDER})\b", re.IGNORECASE)
ASKING = re.compile(rf"\b(?:{_ASKING}|let (?:me|us) know|let['’]?s)\b|\?", re.IGNORECASE)
REQUEST = re.compile(
    rf"\b(?:{_ASKING}|{_REMINDER}|let (?:me|us) know|let['’]?s|(?:i|we|you) {_ADVERBS}(?:have to|must|should)"
    r"|(?:can|could|shall) we|(?:i|we)(?: would|['’]d) (?:like|appreciate|love))\b",
    re.IGNORECASE,
)
FUTURE = re.compile(
    r"\b(?:will|shall|gonna|going to|needs?|ha(?:ve|s) to|got to|should|must|please|let's|(?:can|could|would) you"
    r"|you (?:can|could|get|work)|want you|next (?:meeting|time|week))\b|['’]ll\b",
    re.IGNORECASE,
)


def is_pleasantry(text: str) -> bool:
    return bool(_PLEASANTRY.search(text)) and len(REQUEST.findall(text)) < 2


def calls_off(text: str) -> bool:
    """Whether it says that something is done or no longer wanted, and asks for nothing else."""
    return bool(_NOT_NEEDED.search(text)) and not REQUEST.search(_NOT_NEEDED.sub("", text))


def without_calling_off(text: str) -> str:
    """What a sentence that calls something off is about."""
    return re.sub(rf"(?i)^{_OPENERS}|\b(?:actually|any ?more|after all|sorry|wait|no)\b", "", _NOT_NEEDED.sub("", text))


def imperative(text: str) -> str | None:
    """The words after "please", "I need to" or "Ann will", which are an imperative as they stand."""
    found = _lead_in(text)
    if not found or re.match(r"(?:be|have|not|never|like|mind|i|we|you|the|a)\b", found["action"], re.IGNORECASE):
        return None
    return as_item(found["action"])


def as_item(text: str) -> str:
    bare = re.sub(r"(?:,? (?:please|thanks|thank you))?[\s.,;:!?…]*$", "", " ".join(text.split()), flags=re.IGNORECASE)
    return capitalised(bare) if bare.partition(" ")[0].islower() else bare


def owner(text: str, speaker: str | None) -> str | None:
    """Who is to do it, if the text says so. "I" is the speaker, where a label or a mail's header names one."""
    if found := _lead_in(text):
        if found["named"] and re.match(r"be \w+(?:ed|en|t)\b", found["action"]):
            return None  # "Lunch will be served."
        return speaker if found["self"] else (found["addressed"] or found["named"] or "").lstrip("@") or None
    tagged = re.search(rf"(?<!\S)@(\w[\w.-]*\w)|\b(?:owner|assigned to|assignee):? ({_NAME})", text, re.IGNORECASE)
    return tagged and (tagged[1] or tagged[2])


def _lead_in(text: str) -> re.Match[str] | None:
    for found in _LEAD_IN.finditer(text):
        name = found["addressed"] or found["named"] or ""
        # "Ann to send the notes" is how minutes are written, and "Talk to Ann" or "Go to the bank" is not that.
        after = found["action"].split()[0]
        is_phrase = found["minuted"] and (
            name.lower() in _TAKES_TO or not after.islower() or lexicon.is_function_word(after)
        )
        if not is_phrase and not _NOT_NAMES & set(name.lower().replace(" and ", " ").split()):
            return found
    return None
