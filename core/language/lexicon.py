"""The words that the rules know, and how the language of a passage is told."""

import re
from collections.abc import Iterable


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words("a an the my our your their its")
PREPOSITIONS = _words(
    "of to for with from at into as than in on by about over under through between during after before without"
)
CONJUNCTIONS = _words("and but or if because so when while although though unless whether which then")
SUBJECTS = _words("i we he she they it you there that this")
AUXILIARIES = _words(
    "am is are was were be been have has had do does did will would can could should shall may might must"
)
QUESTION_WORDS = _words("what who whom whose which when where why how")
FUNCTION_WORDS = ARTICLES | PREPOSITIONS | CONJUNCTIONS | SUBJECTS | AUXILIARIES | QUESTION_WORDS
FUNCTION_WORDS |= _words("these those his her some any me him us them")
OPENERS = _words("so well yes yeah no okay ok now however also again anyway right oh hi hello thanks first finally")
WEEKDAYS = _words("monday tuesday wednesday thursday friday saturday sunday")
MONTHS = _words("january february march april may june july august september october november december")
_NUMBERS = _words(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion noon"
)

_NEGATIONS = _words("not no never cannot nothing nobody none dont without")
_SIGNS = {
    "en": _words("the and is are was of to we i you it that this with for what have not will need my they be on"),
    "de": _words(
        "der die das und ist ich wir nicht mit ein eine zu auf für sie es den hat kommt uhr äh ähm sind bitte"
    ),
    "nl": _words("het een en ik wij niet zijn van dat voor met er geen nog veel"),
    "pt": _words(
        "não uma é eu você com para os que de por tem tenho muito mais em da um quero ele ela está o obrigado"
    ),
    "es": _words("el los las una es yo que de con para por y pero muy está tengo"),
    "fr": _words("le les une est je nous vous et pas des pour avec dans euh que de il"),
    "it": _words("il gli una è io che non per con di sono e"),
    "nordic": _words("jeg ikke og det er en på til har ég ekki að"),
}
_AMBIGUOUS = _words("um er")
_FILLER = re.compile(
    r"u+h+m*|um{2,}|e+rm+|eh+m+|hm+|[äö]+h+m*|ähem|euh+|э+м*(?:-э+)*|хм+|嗯+|呃+|え[ーえ]+っ?と|えっと|えー+|あのー+|うーん|음+"
)
_ENGLISH_FILLER = re.compile("um|er|a+h+|eh+|m{3,}|ooh|ugh")
# Doubling one of these is never grammatical, unlike German "die die" or French "nous nous".
NEVER_DOUBLED = {
    "en": ARTICLES
    | _words("i we he she they and but or if because of with from at into than are am were will would can"),
    "de": _words("ich wir und aber ein eine mit dass weil"),
    "nl": _words("ik wij en maar een"),
    "pt": _words("eu e mas uma um com de"),
    "es": _words("yo y pero el una con de"),
    "fr": _words("je et mais une un avec de"),
    "it": _words("io e ma il una con di"),
}


def keys(text: str) -> list[str]:
    """The words of a text, spelled as the lists here spell them."""
    return re.findall(r"[\w']+", text.lower().replace("’", "'"))


def language(keys: Iterable[str], default: str = "en") -> str:
    """The language whose common words occur most. "um" and "er" are no sign of any."""
    known = [key for key in keys if key not in _AMBIGUOUS]
    counts = {name: sum(key in signs for key in known) for name, signs in _SIGNS.items()}
    if not any(counts.values()):
        return "other" if sum(not key.isascii() for key in known) * 2 > len(known) else default
    return max(counts, key=lambda name: (counts[name], name == default))


def is_filler(key: str, language: str) -> bool:
    return bool(_FILLER.fullmatch(key) or (language == "en" and _ENGLISH_FILLER.fullmatch(key)))


def is_number(key: str) -> bool:
    return key.partition("-")[0] in _NUMBERS or any(map(str.isdigit, key))


def is_negation(key: str) -> bool:
    return key.endswith("n't") or key in _NEGATIONS


def is_function_word(key: str) -> bool:
    return key.partition("'")[0] in FUNCTION_WORDS and not is_negation(key)
