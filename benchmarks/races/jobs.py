"""llmkit's jobs against an ordinary prompt on llama-server. The prompts differ, so the answers are scored too."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.quality.benchmark import object_with
from benchmarks.quality.cleanup import PLAIN_EXAMPLES, PLAIN_INSTRUCTION, word_error_rate
from benchmarks.quality.fields import BOOKING_FIELDS, BOOKING_INSTRUCTION, booking_counts
from benchmarks.quality.figures import Figures, ratio
from benchmarks.quality.labels import ON_REQUESTS, QUESTION, accuracy, verdict_counts
from benchmarks.races.commands import llmkit_command, warm_batch
from benchmarks.races.race import Race, Result, Timed, Track
from benchmarks.races.servers import Turn, peer_batch
from benchmarks.samples.drawing import evenly
from benchmarks.samples.fields import bookings
from benchmarks.samples.intents import BANK_TOPICS, REQUESTS, Labelled
from benchmarks.samples.speech import passages


def cleanup_turns() -> list[Turn]:
    turns: list[Turn] = [("system", PLAIN_INSTRUCTION)]
    for said, meant in PLAIN_EXAMPLES:
        turns += [("user", said), ("assistant", meant)]
    return turns


def _result(job: str, peer: str, sides: Sequence[Timed[Sequence[object]]], scores: Sequence[Figures]) -> Result:
    """The sides are compared by the seconds for a record. Each has one figure in `scores`."""
    ours, theirs = (side.seconds / len(side.output) for side in sides)
    (name,) = scores[0]
    our_score, their_score = (figure.value if (figure := score[name]) else 0.0 for score in scores)
    is_worse = our_score > their_score if name == "word error rate" else our_score < their_score
    details = (
        f"{ours * 1000:,.0f} against {theirs * 1000:,.0f} ms a row; {name} {our_score:.2f} against {their_score:.2f}"
    )
    return Result(job, f"llama-server, {peer}", theirs / ours, details, "its answers were worse" if is_worse else "")


def _one_of(answers: Sequence[str]) -> str:
    return f"root ::= {' | '.join(json.dumps(answer) for answer in answers)}"


def _label(track: Track, job: str, rows: list[Labelled], peer_rows: list[Labelled], *flags: str) -> list[Result]:
    labels = BANK_TOPICS.labels(track.clones)
    command = llmkit_command(track, "run", "--choices", ",".join(labels), *flags, QUESTION)
    turns: list[Turn] = [("system", f"{QUESTION} Reply with one of these topics: {', '.join(labels)}.")]
    sides: tuple[Timed[Any], Timed[Any]] = track.in_turn(
        lambda: warm_batch(command, [row.text for row in rows]),
        lambda: peer_batch(track, turns, [row.text for row in peer_rows], max_tokens=32, grammar=_one_of(labels)),
    )
    scores = accuracy([result.get("text") for result in sides[0].output], rows), accuracy(sides[1].output, peer_rows)
    peer = "under a grammar" + (f", on {len(peer_rows):,} of the rows" if peer_rows != rows else "")
    return [_result(job, peer, sides, scores)]


def _choices(track: Track) -> list[Result]:
    rows = BANK_TOPICS.sample(track.clones, track.records or 48)
    return _label(track, f"`--choices`, {len(rows):,} rows and 77 labels", rows, rows)


def _taught(track: Track) -> list[Result]:
    """On a CPU the peer would need half an hour for all the rows, so it gets only enough to keep its slots full."""
    rows = BANK_TOPICS.sample(track.clones, track.records or 3080)
    lines = (f"{json.dumps(example._asdict())}\n" for example in BANK_TOPICS.examples(track.clones))
    with TemporaryDirectory() as folder:
        examples = Path(folder, "examples.jsonl")
        examples.write_text("".join(lines), encoding="utf-8")
        job = f"`--choices` with `--examples` that were learnt before, {len(rows):,} rows"
        return _label(track, job, rows, evenly(rows, 8 * track.slots), "--examples", str(examples))


def _parsed(reply: str) -> Any:
    """A reply that was cut at the limit has no values."""
    try:
        return json.loads(reply)
    except json.JSONDecodeError:
        return {}


def _fields(track: Track) -> list[Result]:
    rows = bookings(track.clones, track.records or 32)
    texts, schema = [row.text for row in rows], object_with(BOOKING_FIELDS) | {"additionalProperties": False}
    flags = ["--schema", json.dumps(schema), "--quote", "--max-tokens", "128"]
    turns: list[Turn] = [("system", f"{BOOKING_INSTRUCTION} Reply in JSON that fits this schema: {json.dumps(schema)}")]
    sides: tuple[Timed[Any], Timed[Any]] = track.in_turn(
        lambda: warm_batch(llmkit_command(track, "run", *flags, BOOKING_INSTRUCTION), texts),
        lambda: peer_batch(track, turns, texts, max_tokens=128, json_schema=schema),
    )
    found = [result.get("data") or {} for result in sides[0].output], list(map(_parsed, sides[1].output))
    scores = [{"F1": ratio(map(booking_counts, values, (row.values for row in rows)))} for values in found]
    return [_result(f"`--schema --quote`, {len(rows):,} bookings", "under the schema", sides, scores)]


def _filter(track: Track) -> list[Result]:
    rows = REQUESTS.sample(track.clones, track.records or 140)
    texts, (condition, pattern) = [row.text for row in rows], next(iter(ON_REQUESTS.items()))
    turns: list[Turn] = [("system", f"Reply yes if the user's message {condition}, and no if it does not.")]
    sides: tuple[Timed[Any], Timed[Any]] = track.in_turn(
        lambda: warm_batch(llmkit_command(track, "filter", condition), texts),
        # The first token tells the answer, so the peer need not wait for a second.
        lambda: peer_batch(track, turns, texts, max_tokens=1, grammar=_one_of(["yes", "no"])),
    )
    kept = [result.get("match") for result in sides[0].output], [reply.startswith("y") for reply in sides[1].output]
    scores = [{"F1": ratio(verdict_counts(verdicts, pattern, rows))} for verdicts in kept]
    return [_result(f"`filter`, {len(rows):,} short requests", "asked yes or no", sides, scores)]


def _cleanup(track: Track) -> list[Result]:
    """The warm-up is a whole passage, since a short text would not make llmkit load its language model."""
    warm_up, *rows = (row.without_marks() for row in passages(track.clones, (track.records or 8) + 1))
    texts = [row.text for row in rows]
    sides: tuple[Timed[Any], Timed[Any]] = track.in_turn(
        lambda: warm_batch(llmkit_command(track, "cleanup"), texts, warm_up.text),
        lambda: peer_batch(track, cleanup_turns(), texts, max_tokens=320),
    )
    cleaned = [result.get("text") or "" for result in sides[0].output], sides[1].output
    job = f"`cleanup`, {len(rows):,} passages of speech without punctuation"
    return [_result(job, "given examples", sides, [word_error_rate(each, rows) for each in cleaned])]


RACES = [
    Race("choices", "llama-server", _choices),
    Race("taught", "llama-server", _taught),
    Race("fields", "llama-server", _fields),
    Race("filter", "llama-server", _filter),
    Race("cleanup", "llama-server", _cleanup),
]
