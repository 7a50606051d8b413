"""The network that ranks corrections. At each break, the right readings bring a text nearest to what was meant."""

import multiprocessing
import random
import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from rapidfuzz.distance.Levenshtein import distance
from torch import nn

from corpora.clones import Clones
from llmkit.core.jobs.cleanup import corrections, evidence, rules
from llmkit.core.jobs.cleanup.breaks import break_at
from llmkit.core.jobs.cleanup.cues import cue_at
from llmkit.core.jobs.cleanup.punctuation import mark_bare_words
from llmkit.core.jobs.cleanup.repairs import KEEP, readings
from llmkit.core.jobs.cleanup.words import split_words
from llmkit.core.language import lexicon
from llmkit.core.language.sentences import sentences
from llmkit.core.learning.networks import save_network
from llmkit.core.request import Vector
from training.cleanup import slips, speech
from training.cleanup.passages import punctuated, questions
from training.cleanup.speech import Pair

Break = tuple[str, list[str], list[bool]]
"""Its own features, those of each reading, and which readings are right."""

ENGLISH = lexicon.fallback()
HIDDEN, EPOCHS, BATCH, LEAST_USES = 96, 10, 128, 20
NETWORKS = 2
SLIPS, FLUENT, FLUENT_WITH_CUE = 18000, 5000, 6000
# How much a break counts. The calls are few, and the only speech that is punctuated as recognisers do it.
COUNTS = {
    "questions": 2,
    "hesitant questions": 2,
    "clean questions": 6,
    "slips": 1,
    "fluent": 1.5,
    "meetings": 0.7,
    "calls": 3,
}
HAS_CUE = re.compile(r"\b(?:no|sorry|wait|i mean|i meant|rather|actually|make (?:that|it)|hold on|instead)\b", re.I)


def pairs(clones: Clones) -> dict[str, list[Pair]]:
    chance = random.Random(0)
    asked = [row for row in questions(clones) if len(row["disfluent"].split()) > 3]
    fluent = [row["original"].strip() for row in asked if len(row["original"].split()) > 3]
    sources = punctuated(clones)
    passages = [*sources["mail"], *sources["requests"][::12], *sources["podcasts"][::30], *sources["calls"][::40]]
    maker = slips.Slips(sentence.strip() for passage in passages for sentence in sentences(passage))
    runs = [run for name in ("mail", "requests", "podcasts") for text in sources[name] for run in in_twos(text)]
    clean = chance.sample(runs, FLUENT) + chance.sample(list(filter(HAS_CUE.search, runs)), FLUENT_WITH_CUE)
    return {
        "questions": [(row["disfluent"], row["original"]) for row in asked],
        "hesitant questions": [(slips.with_filler(text.split(), chance), text) for text in fluent],
        "clean questions": [(text, text) for text in fluent],
        "slips": [maker.pair() for _ in range(SLIPS)],
        "fluent": [(text, text) for text in clean],
        "meetings": list(speech.meetings(clones)),
        "calls": list(speech.calls(clones)),
    }


def in_twos(text: str) -> list[str]:
    parts = re.split(r"(?<=[.?]) ", text)
    return [run for at in range(0, len(parts), 2) if 4 < len((run := " ".join(parts[at : at + 2])).split()) < 50]


def breaks(pair: Pair) -> list[Break]:
    said, meant = pair
    words, wanted, found = split_words(said), speech.plain(rules.tidied(meant)), []
    rules.drop_fillers(words, ENGLISH)
    mark_bare_words(words, needs_end=True, language=ENGLISH)
    rules.drop_stutters(words, ENGLISH)
    spelt = {word: speech.plain(word.key) for word in words}
    at = 1
    while at < len(words):
        cue = break_at(words, cue_at(words, at, ENGLISH), ENGLISH)
        if not cue or not (cuts := list(readings(words, cue, ENGLISH.grammar))):
            at += 1
            continue
        possible = [KEEP, *cuts]
        errors = [
            distance([key for word in each.result(words, cue, 0, len(words)) for key in spelt[word]], wanted)
            for each in possible
        ]
        is_right = [count == min(errors) and (errors[0] > count or not index) for index, count in enumerate(errors)]
        own = [evidence.reading_features(words, cue, each, ENGLISH.grammar) for each in possible]
        found.append((evidence.break_features(words, cue, ENGLISH.grammar), own, is_right))
        if (best := possible[is_right.index(True)]) == KEEP:
            at = cue.end + 1 if cue.strength else at + 1
        else:
            corrections.apply(words, cue, best, ENGLISH)
            spelt |= {word: speech.plain(word.key) for word in words if word.replaced}
            at = best.start + 1
    return [(" ".join(shared), [" ".join(each) for each in own], right) for shared, own, right in found]


def fit(counted: Sequence[tuple[Break, float]], numbers: Mapping[str, int]) -> dict[str, Vector]:
    def ids(features: str) -> Vector:
        return np.array([numbers[name] for name in features.split() if name in numbers], np.int64)

    def summed(bags: Sequence[Vector]) -> torch.Tensor:
        offsets = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0)
        return table(torch.from_numpy(np.concatenate(bags)), offsets)

    rows = [(ids(shared), list(map(ids, own)), right, count) for (shared, own, right), count in counted]
    table, output = nn.EmbeddingBag(len(numbers), HIDDEN, mode="sum"), nn.Linear(HIDDEN, 1, bias=False)
    nn.init.normal_(table.weight, std=0.05)
    optimiser = torch.optim.AdamW([*table.parameters(), *output.parameters()], weight_decay=0.1)
    steps = -(-len(rows) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.006, total_steps=EPOCHS * steps)
    for epoch in range(EPOCHS):
        random.shuffle(rows)
        total = 0
        for start in range(0, len(rows), BATCH):
            shared, own, right, counts = zip(*rows[start : start + BATCH], strict=True)
            owner = torch.repeat_interleave(torch.tensor(list(map(len, own))))
            hidden = (summed(shared)[owner] + summed([bag for bags in own for bag in bags])).relu()
            odds = output(nn.functional.dropout(hidden, 0.1))[:, 0].clamp(-30, 30).exp()
            is_right = torch.tensor([flag for flags in right for flag in flags])
            of_all, of_right = (torch.zeros(len(own)).index_add(0, owner, each) for each in (odds, odds * is_right))
            loss = ((of_all.log() - of_right.log()) * torch.tensor(counts)).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch}: loss {total / steps:.3f}", flush=True)
    return {"features": table.weight.detach().numpy(), "output": output.weight.detach().numpy()[0]}


def averaged(networks: Sequence[Mapping[str, Vector]]) -> dict[str, Vector]:
    """One wider network whose score is the mean of theirs, and so depends less on the seed."""
    return {
        "features": np.hstack([network["features"] for network in networks]),
        "output": np.hstack([network["output"] for network in networks]) / len(networks),
    }


def train(clones: Clones) -> None:
    random.seed(0)
    torch.manual_seed(0)
    rows = []
    with multiprocessing.Pool() as pool:
        for name, own in pairs(clones).items():
            own += [(speech.bare(said), meant) for said, meant in own[:: 1 if name == "calls" else 2]]
            found = [(example, float(COUNTS[name])) for each in pool.imap(breaks, own, 200) for example in each]
            print(f"{name}: {len(found)} breaks", flush=True)
            rows += found
    uses = Counter(name for (shared, own, _), _ in rows for name in {*shared.split(), *" ".join(own).split()})
    features = sorted(name for name, count in uses.items() if count >= LEAST_USES)
    numbers = {name: at for at, name in enumerate(features)}
    save_network(evidence.WEIGHTS_FILE, averaged([fit(rows, numbers) for _ in range(NETWORKS)]), features)
