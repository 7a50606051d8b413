"""The tagger of marks and capitals: a small bidirectional LSTM."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import nn

from corpora.clones import Clones
from llmkit.core.jobs.cleanup import tagger
from llmkit.core.learning.networks import save_network
from llmkit.core.request import Vector
from training.cleanup.passages import KEPT_BACK, Label, labelled, punctuated

Sources = Mapping[str, list[list[Label]]]
VOCABULARY, WIDTH, STATE, HIDDEN = 5000, 48, 96, 64
# Millions of words that are drawn from each source.
DRAWN = {"podcasts": 13, "calls": 9, "requests": 2, "questions": 0.4, "mail": 0.6}
BATCH, LENGTH = 48, 96
IGNORED = -100


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.endings = nn.Embedding(VOCABULARY + 2, WIDTH), nn.Embedding(tagger.ENDINGS, WIDTH)
        for table in (self.words, self.endings):
            nn.init.normal_(table.weight, std=0.1)
        self.lstm = nn.LSTM(WIDTH, STATE, batch_first=True, bidirectional=True)
        self.hidden = nn.Linear(4 * STATE, HIDDEN)
        self.output = nn.Linear(HIDDEN, len(tagger.MARKS) + len(tagger.CASES))

    def forward(self, words: torch.Tensor, endings: torch.Tensor) -> torch.Tensor:
        states, _ = self.lstm(self.words(words) + self.endings(endings))
        return self.output(self.hidden(torch.cat([states[:, :-1], states[:, 1:]], dim=2)).relu())

    def arrays(self) -> dict[str, Vector]:
        arrays = {"words": self.words.weight, "endings": self.endings.weight}
        for name in ("hidden", "output"):
            arrays |= {name: getattr(self, name).weight, f"{name}_bias": getattr(self, name).bias}
        lstm = self.lstm.state_dict()
        for direction, layer in (("forward", "l0"), ("backward", "l0_reverse")):
            arrays[f"{direction}_input"] = lstm[f"weight_ih_{layer}"]
            arrays[f"{direction}_state"] = lstm[f"weight_hh_{layer}"]
            arrays[f"{direction}_bias"] = lstm[f"bias_ih_{layer}"] + lstm[f"bias_hh_{layer}"]
        return {name: array.detach().numpy() for name, array in arrays.items()}


def common_words(sources: Sources) -> list[str]:
    """By the geometric mean of their counts in the sources, so that no source's own jargon gets in."""
    counts = [Counter(tagger.entry(word[0]) for words in passages for word in words) for passages in sources.values()]
    score = {word: sum(np.log(count[word] + 1) for count in counts) for word in set().union(*counts)}
    return sorted(score, key=lambda word: (-score[word], word))[:VOCABULARY]


def pieces(passages: list[list[Label]], vocabulary: Mapping[str, int]) -> Iterator[Vector]:
    """Arrays with a row for each word, of whole sentences. Each begins with an edge."""
    for words in passages:
        rows, wanted = [], random.choice((1, 30, 80, 200))
        for key, mark, case in words:
            case_label = tagger.CASES.index(case) if case else IGNORED
            rows.append((*tagger.ids(key, vocabulary), tagger.MARKS.index(mark), case_label))
            if mark in (".", "?") and len(rows) >= wanted:
                yield np.array([(tagger.EDGE, 0, IGNORED, IGNORED), *rows], np.int16)
                rows, wanted = [], random.choice((1, 30, 80, 200))
        if rows and tagger.MARKS[rows[-1][2]] in (".", "?"):
            yield np.array([(tagger.EDGE, 0, IGNORED, IGNORED), *rows], np.int16)


def batches(sources: Sources, vocabulary: Mapping[str, int]) -> Vector:
    drawn = []
    for name, passages in sources.items():
        own = list(pieces(passages, vocabulary))
        random.shuffle(own)
        count = round(DRAWN[name] * 1e6 * len(own) / sum(map(len, own)))
        drawn += [own[index % len(own)] for index in range(count)]
    random.shuffle(drawn)
    stream = np.concatenate(drawn)
    lines = stream[: len(stream) // (BATCH * LENGTH) * BATCH * LENGTH].reshape(-1, LENGTH, 4)
    return lines[np.random.default_rng(0).permutation(len(lines))].reshape(-1, BATCH, LENGTH, 4)


def fit(data: Vector) -> Network:
    network = Network()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.008, total_steps=len(data), pct_start=0.05)
    for step, batch in enumerate(data):
        words, endings, marks, cases = torch.from_numpy(batch).long().unbind(2)
        # Hiding some words teaches it to do without those that other subjects will not share.
        hidden = (torch.rand(words.shape) < 0.04) & (words > 300)
        logits = network(words.masked_fill(hidden, tagger.UNKNOWN), endings).transpose(1, 2)
        loss = nn.functional.cross_entropy(logits[:, : len(tagger.MARKS)], marks[:, :-1])
        loss += 0.5 * nn.functional.cross_entropy(logits[:, len(tagger.MARKS) :], cases[:, :-1])
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        if step % 250 == 0:
            print(f"{step} of {len(data)}: loss {loss.item():.3f}", flush=True)
    return network


def train(clones: Clones) -> None:
    random.seed(0)
    torch.manual_seed(0)
    sources = {
        name: [labelled(text) for number, text in enumerate(passages) if number % KEPT_BACK]
        for name, passages in punctuated(clones).items()
    }
    words = common_words(sources)
    network = fit(batches(sources, {word: number for number, word in enumerate(words, tagger.UNKNOWN + 1)}))
    save_network(tagger.WEIGHTS_FILE, network.arrays(), words)
