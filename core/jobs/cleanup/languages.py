"""Which language's rules may remove words from a sentence.

A text that shows no language is taken for English elsewhere. That is not enough here: "Er arbeitet heute" and
"Comprei um carro" show none, and English rules would take a word from each.
"""

from llmkit.core.jobs.cleanup.fillers import is_hesitation
from llmkit.core.jobs.cleanup.words import Word
from llmkit.core.jobs.few_shot import FewShot
from llmkit.core.jobs.job import Steps
from llmkit.core.language import lexicon
from llmkit.core.language.language import Language
from llmkit.core.request import Score

_SHOWN_WORDS = 20


def evident_language(sentence: list[Word], around: Language | None) -> Language | None:
    """None if its words leave that open. `around` is the evident language of the text that it stands in."""
    english, keys = lexicon.fallback(), [word.key for word in sentence]
    has_own_word = not english.signs.own_words.isdisjoint(keys)
    likeliest = lexicon.detect(keys, english if has_own_word else around)
    if likeliest is not english:
        return likeliest
    if has_own_word:
        # Where two languages are mixed, the other's rules are the safer ones.
        other = lexicon.detect([key for key in keys if key not in english.signs.words])
        foreign, own = (sum(key in each.signs.words for key in keys) for each in (other, english))
        is_mixed = len(other.signs.words.intersection(keys)) > 1 and 2 * foreign >= own
        return other if is_mixed else english
    # Recognisers put a comma after an English "um" or "er", where other languages have none.
    fillers = [word for at, word in enumerate(sentence) if is_hesitation(sentence, at, english)]
    if not all(word.mark for word in fillers):
        return None
    if around is english or len(english.signs.words.intersection(keys)) > 1:
        return english
    return english if fillers and _are_english([word for word in sentence if word not in fillers]) else None


def _are_english(words: list[Word]) -> bool:
    from llmkit.core.jobs.cleanup import tagger  # It needs numpy, which most texts do not.

    return all(tagger.is_known(word.key) for word in words)


def asked_language(sentence: list[Word]) -> Steps[Language]:
    """English, or else a language for which there are no rules."""
    shown = " ".join(word.text[:40] + word.mark for word in sentence[:_SHOWN_WORDS])
    scores: list[list[Score]] = yield [FewShot.load("english_or_not").score(shown, [" English"])]
    is_english = scores[0][0].logprob > -0.7  # Likelier than all the others together.
    return lexicon.fallback() if is_english else lexicon.UNKNOWN
