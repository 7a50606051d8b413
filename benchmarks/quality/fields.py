"""`run --schema --quote`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import partial
from typing import Any

import llmkit
from benchmarks.quality.benchmark import Benchmark, Trial, object_with
from benchmarks.quality.figures import Counts, Figures, f1_counts, ratio, share
from benchmarks.quality.ordinary_prompt import OrdinaryPrompt
from benchmarks.samples.fields import Form, Sentence, bookings, receipts, sentences_with_names
from benchmarks.words import folded, letters

Values = Mapping[str, Any]
MakeJob = Callable[..., llmkit.Run]
_QUOTING: MakeJob = partial(llmkit.Run, quote=True)


def _optional(description: str, kind: str = "string") -> dict[str, object]:
    return {"type": [kind, "null"], "description": description}


def _list_of(description: str) -> dict[str, object]:
    return {"type": "array", "items": {"type": "string"}, "description": description}


BOOKING_INSTRUCTION = "Extract the details of the table that this guest wants to book."
BOOKING_FIELDS = {
    "date": _optional("on which day"),
    "time": _optional("at what time"),
    "people": _optional("the number of guests"),
    "first_name": _optional("the first name of the guest"),
    "last_name": _optional("the last name of the guest"),
}
_BOOKING_EXAMPLES = {
    "We would be five people, next Thursday if you can.": {"date": "next Thursday", "people": "five people"},
    "Do you have a car park near the entrance?": {},
    "I booked for 8:15 pm under Tomas Reilly.": {"time": "8:15 pm", "first_name": "Tomas", "last_name": "Reilly"},
}
_RECEIPT_FIELDS = {
    "company": _optional("the name of the business that printed the receipt"),
    "address": _optional("the full address of that business"),
    "date": _optional("the date of the sale"),
    "total": _optional("the total that was to be paid", "number"),
}
_NAME_FIELDS = {
    "people": _list_of("each person who is named"),
    "organisations": _list_of("each organisation, party or university that is named"),
    "places": _list_of("each place or country that is named"),
}


def booking_counts(values: Values, wanted: Mapping[str, str]) -> Counts:
    """For the F1. A value is right if it holds the label's words, or the label holds its, with at most two more."""
    given = {name: set(folded(value)) for name, value in values.items() if value}
    right = 0
    for name in given.keys() & wanted.keys():
        ours, theirs = given[name], set(folded(wanted[name]))
        right += bool(ours) and (ours <= theirs or theirs <= ours) and len(ours ^ theirs) <= 2
    return 2 * right, len(given) + len(wanted)


def is_right_on_receipt(name: str, value: Any, wanted: str) -> bool:
    """A date may have the time beside it. A name or an address may differ in a tenth of its letters."""
    if value is None:
        return False
    if name == "total":
        return bool(value == float(re.sub(r"[^-.0-9]", "", wanted)))
    if name == "date":
        return letters(wanted) in letters(value)
    return SequenceMatcher(a=letters(value), b=letters(wanted), autojunk=False).ratio() >= 0.9


def name_counts(values: Values, wanted: Values) -> Counts:
    """For the F1. A name must be in the right list, and may differ only by a leading "the"."""

    def entries(lists: Values) -> set[tuple[str, str]]:
        return {(kind, " ".join(folded(name)).removeprefix("the ")) for kind in lists for name in lists[kind]}

    return f1_counts(entries(values), entries(wanted))


def _extracted(
    make_job: MakeJob,
    trial: Trial,
    instruction: str,
    fields: dict[str, dict[str, object]],
    rows: Iterable[Form | Sentence],
    examples: Iterable[tuple[str, Values]] = (),
) -> list[Values]:
    limit = llmkit.Sampling(max_tokens=256)
    job = make_job(instruction, schema=object_with(fields), examples=examples, sampling=limit)
    return [reply.data if reply else {} for reply in trial.results(job, (row.text for row in rows))]


def _bookings(make_job: MakeJob, trial: Trial, rows: Sequence[Form], *, is_shown: bool = False) -> Figures:
    shown = [(text, dict.fromkeys(BOOKING_FIELDS) | values) for text, values in _BOOKING_EXAMPLES.items() if is_shown]
    found = _extracted(make_job, trial, BOOKING_INSTRUCTION, BOOKING_FIELDS, rows, examples=shown)
    pairs = list(zip(found, rows, strict=True))
    invented = (any(value not in row.text for value in values.values() if value) for values, row in pairs)
    return {
        "F1": ratio(booking_counts(values, row.values) for values, row in pairs),
        "rows with a value that is not in the text": share(invented),
    }


def _receipts(make_job: MakeJob, trial: Trial, rows: Sequence[Form]) -> Figures:
    found = _extracted(make_job, trial, "Extract the details from the text of a receipt.", _RECEIPT_FIELDS, rows)
    marks = [
        {name: is_right_on_receipt(name, values.get(name), row.values[name]) for name in _RECEIPT_FIELDS}
        for values, row in zip(found, rows, strict=True)
    ]
    by_field = {name: share(mark[name] for mark in marks) for name in _RECEIPT_FIELDS}
    return {"fields right": ratio((sum(mark.values()), len(mark)) for mark in marks), **by_field}


def _names(make_job: MakeJob, trial: Trial, rows: Sequence[Sentence]) -> Figures:
    found = _extracted(make_job, trial, "Extract the names that this sentence mentions.", _NAME_FIELDS, rows)
    return {"F1": ratio(name_counts(values, row.names) for values, row in zip(found, rows, strict=True))}


BENCHMARKS: list[Benchmark[Any]] = [
    Benchmark(
        "fields-bookings",
        "`run --schema --quote`",
        "five fields of restaurant bookings (Restaurants-8k)",
        sample=bookings,
        rows=40,
        measure=partial(_bookings, _QUOTING),
        plain=partial(_bookings, OrdinaryPrompt),
    ),
    Benchmark(
        "fields-examples",
        "`run --schema --quote`, with three `--examples`",
        "five fields of restaurant bookings (Restaurants-8k)",
        sample=bookings,
        rows=40,
        measure=partial(_bookings, _QUOTING, is_shown=True),
        plain=partial(_bookings, OrdinaryPrompt, is_shown=True),
    ),
    Benchmark(
        "fields-unquoted",
        "`run --schema`, without `--quote`",
        "five fields of restaurant bookings (Restaurants-8k)",
        sample=bookings,
        rows=20,
        measure=partial(_bookings, llmkit.Run),
    ),
    Benchmark(
        "fields-receipts",
        "`run --schema --quote`",
        "four fields of scanned receipts (SROIE)",
        sample=receipts,
        rows=8,
        measure=partial(_receipts, _QUOTING),
        plain=partial(_receipts, OrdinaryPrompt),
    ),
    Benchmark(
        "fields-names",
        "`run --schema --quote`",
        "lists of names in sentences (CrossNER)",
        sample=sentences_with_names,
        rows=24,
        measure=partial(_names, _QUOTING),
        plain=partial(_names, OrdinaryPrompt),
    ),
]
