"""What `llmkit run` is to do, as one value that a TOML file can hold."""

import json
import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from llmkit.core.errors import UsageError
from llmkit.core.files import state_dir
from llmkit.core.inputs.decoding import read_text
from llmkit.core.inputs.examples import as_label, read_choices, read_examples
from llmkit.core.inputs.records import RecordForm
from llmkit.core.jobs.instruction import Run
from llmkit.core.language.dates import DateOrder
from llmkit.core.notices import log
from llmkit.core.request import Schema
from llmkit.core.sampling import Sampling

if TYPE_CHECKING:
    from llmkit.core.jobs.choices.job import Choose
    from llmkit.core.jobs.choices.several import ChooseSeveral
    from llmkit.core.jobs.filter import Filter

FORMAT = 1
_TEXT, _SWITCH = ((str,), "text in quotes"), ((bool,), "true or false")
_WHOLE, _NUMBER, _TEXTS = ((int,), "a whole number"), ((int, float), "a number"), ((list,), "a list of texts")
_SAMPLING_KEYS = {
    **dict.fromkeys(["max_tokens", "top_k", "seed", "think_budget"], _WHOLE),
    **dict.fromkeys(["temperature", "top_p", "min_p", "repeat_penalty", "presence_penalty"], _NUMBER),
    "reasoning_effort": _TEXT,
    "stop": _TEXTS,
}
# Each key of a file, with the types that it takes and how to say so.
_KEYS: Mapping[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(["instruction", "system", "grammar", "model", "embedding_model", "input", "template"], _TEXT),
    "date_order": _TEXT,
    **dict.fromkeys(["quote", "multiple", "raw", "think", "chunk"], _SWITCH),
    "choices": ((list, dict, str), "a list, a table of descriptions, or a file's name"),
    "schema": ((dict, str), "a table, JSON in quotes, or a file's name"),
    "examples": ((list, str), "a file's name, or [[examples]] tables"),
    "min_probability": _NUMBER,
    "keep": _TEXTS,
    **_SAMPLING_KEYS,
}


@dataclass(frozen=True, kw_only=True)
class SavedJob:
    """A `Path` stands for the file that holds the value, which is read by `job`."""

    instruction: str = ""
    system: str | None = None
    choices: Sequence[str] | Mapping[str, str] | Path | None = None
    multiple: bool = False
    schema: Schema | str | Path | None = None
    """Text is the schema as JSON."""
    grammar: Path | None = None
    quote: bool = False
    date_order: DateOrder | None = None
    examples: Sequence[Mapping[str, Any]] | Path | None = None
    min_probability: float | None = None
    raw: bool = False
    think: bool = False
    chunk: bool = False
    sampling: Mapping[str, Any] = field(default_factory=dict)
    """The fields of `Sampling` that differ from their defaults."""
    model: str | None = None
    embedding_model: str | None = None
    input: RecordForm | None = None
    template: str | None = None
    keep: Sequence[str] = ()

    @classmethod
    def load(cls, job: str | PathLike[str]) -> "SavedJob":
        """From a file, or by name from the `jobs` folder beside the settings. Its paths start from its own folder."""
        path = _find(job)
        values = _read(path)
        if isinstance(choices := values.get("choices"), str) and "," in choices:
            values["choices"] = choices.split(",")
        if isinstance(choices, dict) and (misplaced := sorted(choices.keys() & _KEYS.keys())):
            log.warning(
                "'%s' in %s is a choice; if it is meant as an option, put it above [choices]", misplaced[0], path
            )
        for key in ("choices", "schema", "grammar", "examples"):
            if isinstance(value := values.get(key), str):
                is_inline = key == "schema" and value.lstrip().startswith("{")
                values[key] = value if is_inline else _beside(path, value)
        for key in ("model", "embedding_model"):
            if values.get(key, "").lower().endswith(".gguf"):
                values[key] = str(_beside(path, values[key]))
        if isinstance(values.get("choices"), list):
            values["choices"] = list(map(as_label, values["choices"]))
        sampling = {key: values.pop(key) for key in _SAMPLING_KEYS if key in values}
        return cls(**values, sampling=sampling)

    def job(self, *, skip_blank: bool = False) -> "Run | Choose | ChooseSeveral":
        """Examples with labels and no replies make a `Choose` among their labels."""
        if [self.grammar, self.schema, self.choices].count(None) < 2:
            raise UsageError("--grammar, --schema and --choices are three ways to shape the reply; choose one")
        if self.quote and self.schema is None:
            raise UsageError("--quote holds a schema's values to the text; give a --schema too")
        if self.multiple:
            return self._choose_several()
        if self.schema is not None:
            return self._run(self._examples("data"))
        if self.choices is not None:
            return self._choose(self._examples("label"), skip_blank)
        if self.grammar:
            return self._run(self._examples("reply"))
        try:
            replies = self._examples("reply")
        except UsageError:  # If they are no good as labels either, that is the likelier mistake to report.
            return self._choose(self._examples("label"), skip_blank)
        return self._run(replies)

    def filter(self) -> "Filter":
        """Its instruction is the condition."""
        from llmkit.core.jobs.filter import Filter

        if self.schema is not None or self.grammar or self.multiple:
            raise UsageError("the job has a schema, a grammar or several labels, and is no condition; give it to run")
        return Filter(self.instruction, examples=self._examples("label"), min_probability=self._threshold)

    @property
    def _threshold(self) -> float:
        return 0.5 if self.min_probability is None else self.min_probability

    def _choose_several(self) -> "ChooseSeveral":
        from llmkit.core.jobs.choices.several import ChooseSeveral

        if self.schema is not None or self.grammar or (self.choices is None and not self.examples):
            raise UsageError("--multiple gives several labels; give --choices too")
        if self.raw or self.think or self.chunk:
            raise UsageError("--multiple judges each choice at once; leave out --raw, --think and --chunk")
        return ChooseSeveral(
            self.instruction,
            read_choices(self.choices) if isinstance(self.choices, Path) else self.choices,
            system=self.system,
            examples=self._examples("label"),
            min_probability=self._threshold,
        )

    def _run(self, examples: list[tuple[str, Any]]) -> Run:
        if self.min_probability is not None:
            raise UsageError("--min-probability is for labels; give --choices, or leave it out")
        return Run(
            self.instruction,
            chunk=self.chunk,
            quote=self.quote,
            date_order=self.date_order,
            examples=examples,
            system=self.system,
            raw=self.raw,
            think=self.think,
            sampling=Sampling.only(**self.sampling),
            grammar=read_text(self.grammar) if self.grammar else None,
            schema=self._schema(),
        )

    def _schema(self) -> Schema | None:
        if isinstance(self.schema, Path):
            return _parse_schema(read_text(self.schema), self.schema)
        return _parse_schema(self.schema, "--schema") if isinstance(self.schema, str) else self.schema

    def _choose(self, examples: list[tuple[str, Any]], skip_blank: bool) -> "Choose":
        from llmkit.core.jobs.choices.job import Choose

        if self.think:
            raise UsageError("--choices scores the answers at once, with no room to think; leave out --think")
        return Choose(
            self.instruction,
            read_choices(self.choices) if isinstance(self.choices, Path) else self.choices,
            system=self.system,
            raw=self.raw,
            chunk=self.chunk,
            examples=examples,
            min_probability=self.min_probability or 0,
            skip_blank=skip_blank,
        )

    def _examples(self, answer: Literal["label", "data", "reply"]) -> list[tuple[str, Any]]:
        if isinstance(self.examples, Path):
            return read_examples(self.examples, answer, template=self.template)
        pairs = []
        for number, example in enumerate(self.examples or (), 1):
            if not isinstance(example, Mapping) or not isinstance(example.get("text"), str) or answer not in example:
                raise UsageError(f"example {number} of the job is not whole; give it a 'text' and its '{answer}'")
            pairs.append((example["text"], example[answer] if answer == "data" else as_label(example[answer])))
        return pairs


def _parse_schema(source: str, name: object) -> Schema:
    try:
        schema = json.loads(source)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name} is not JSON: {error}; correct it") from error
    if not isinstance(schema, dict | bool):
        raise UsageError(f'{name} is not a JSON Schema; write an object, such as {{"type": "string"}}')
    return schema


def saved_job_files() -> list[Path]:
    """Those that have a name."""
    return sorted(_folder().glob("*.toml"))


def _folder() -> Path:
    return state_dir("config") / "jobs"


def _find(job: str | PathLike[str]) -> Path:
    folder = _folder()
    for path in (Path(job), folder / f"{os.fspath(job)}.toml"):
        if os.path.exists(path) and not os.path.isdir(path):
            return path
    names = ", ".join(path.stem for path in saved_job_files()) or "none"
    raise UsageError(f"there is no job '{job}'; give a TOML file, or the name of one in {folder}, which holds {names}")


def _read(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}; correct it") from error
    if type(version := values.pop("format", None)) is not int or version < 1:
        raise UsageError(f"{path} does not state its format; begin it with the line: format = {FORMAT}")
    if version > FORMAT:
        raise UsageError(f"{path} has format {version}, and this release reads {FORMAT}; upgrade llmkit")
    values = {key.replace("-", "_"): value for key, value in values.items()}  # As the flags spell them.
    for key, value in values.items():
        if key not in _KEYS:
            raise UsageError(f"{path} has the unknown key '{key}'; the keys are: {', '.join(sorted(_KEYS))}")
        types, wanted = _KEYS[key]
        if type(value) not in types or (_KEYS[key] is _TEXTS and not all(isinstance(each, str) for each in value)):
            raise UsageError(f"'{key}' in {path} is {value!r}; give {wanted}")
    if values.get("input", "lines") not in get_args(RecordForm):
        raise UsageError(f"'input' in {path} is {values['input']!r}; give lines, jsonl or csv")
    return values


def _beside(job_path: Path, name: str) -> Path:
    return job_path.parent / os.path.expanduser(name)
