"""`llmkit run`: one prompt, or one instruction for many inputs."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import llmkit
from llmkit.cli import output, replies, stdin
from llmkit.cli.options import ModelChoice, Reporting, SamplingChoice
from llmkit.cli.records import Record, RecordFormat
from llmkit.cli.results import Inputs, View, outcomes, print_all


def run(
    *,
    words: Annotated[
        list[str] | None, Argument(metavar="[PROMPT] [-]", help="Piped text follows it. A final - requires that text.")
    ] = None,
    system: Annotated[str | None, Option(metavar="TEXT", help="The system prompt.")] = None,
    raw: Annotated[bool, Option("--raw", help="Continue the prompt as it is, without the chat template.")] = False,
    think: Annotated[bool, Option("--think", help="Let a reasoning model think before it answers.")] = False,
    grammar: Annotated[Path | None, Option(metavar="FILE", help="Hold the reply to a GBNF grammar.")] = None,
    schema: Annotated[str | None, Option(metavar="FILE|JSON", help="Hold the reply to a JSON Schema.")] = None,
    choices: Annotated[str | None, Option(metavar="A,B", help="Answer with the likeliest of these.")] = None,
    chunk: Annotated[bool, Option("--chunk", help="Apply the prompt to each piece of a long input.")] = False,
    no_stdin: Annotated[bool, Option("--no-stdin", help="Never read stdin.")] = False,
    record_format: RecordFormat,
    reporting: Reporting,
    sampling: SamplingChoice,
    choice: ModelChoice,
) -> None:
    """Answer a prompt, or apply it to each line or record of stdin.

    \b
    Examples:
      llmkit run "Why is the sky blue?"
      llmkit run --lines "Translate into French:" < phrases.txt
    """
    words = words or []
    needs_stdin = words[-1:] == ["-"]
    prompt = " ".join(words[:-1] if needs_stdin else words)
    if no_stdin and (needs_stdin or record_format.by_line):
        raise llmkit.UsageError("--no-stdin rules out -, --lines and --jsonl, which read stdin; leave one out")
    if [grammar, schema, choices].count(None) < 2:
        raise llmkit.UsageError("--grammar, --schema and --choices are three ways to shape the reply; choose one")
    if choices is not None and think:
        raise llmkit.UsageError("--choices scores the answers at once, with no room to think; leave out --think")
    job = llmkit.Run(
        prompt,
        chunk=chunk,
        system=system,
        raw=raw,
        think=think,
        sampling=sampling.sampling(),
        grammar=llmkit.read_text(grammar) if grammar else None,
        schema=None if schema is None else _read_schema(schema),
    )

    def fields(completion: llmkit.Completion) -> dict[str, Any]:
        return replies.fields(completion) | ({} if schema is None else {"data": completion.data})

    view = View(fields, lambda completion: completion.text, replies.fault)
    with choice.engine(reporting) as engine:
        if record_format.by_line:
            inputs = Inputs(stdin.ReadAhead(record_format.records(stdin.chunks())), many=True, by_line=True)
        else:
            reads = needs_stdin or (not no_stdin and stdin.is_redirected())
            text = _piped_text(engine, prompt, required=needs_stdin) if reads else ""
            if not (reporting.json or chunk) and choices is None:
                return _stream(engine, job, text, as_markdown=not raw and not grammar and schema is None)
            inputs = Inputs([Record("-", text)])
        if choices is None:
            return print_all(outcomes(job, engine, inputs), inputs, view, reporting)
        choose = llmkit.Choose(prompt, choices.split(","), system=system, raw=raw, chunk=chunk)
        return print_all(outcomes(choose, engine, inputs), inputs, View(_choice_fields, lambda c: c.text), reporting)


def _choice_fields(chosen: "llmkit.Choice") -> dict[str, Any]:
    return {**vars(chosen), "finish_reason": "eos", "generated_tokens": 0}


def _stream(engine: "llmkit.Engine", job: "llmkit.Run", text: str, *, as_markdown: bool) -> None:
    stream = engine.stream(job.prompt(text), **job.options)
    replies.stream(stream, as_markdown=as_markdown)
    if error := replies.fault(stream.completion):
        raise error


def _piped_text(engine: "llmkit.Engine", prompt: str, *, required: bool) -> str:
    optional = bool(prompt.strip()) and not required
    reader = stdin.ReadAhead(stdin.whole("; --no-stdin skips it" if optional else "; the prompt comes from there"))
    if optional:
        engine.load()  # It will be needed whatever comes, so it loads while the writer works.
    (text,) = reader
    if not text.strip():
        if required:
            raise llmkit.InputError("stdin is empty, and - requires it; check the command that writes to it")
        if optional:
            output.notice("stdin is empty, so the prompt runs alone; --no-stdin skips reading it")
    return text


def _read_schema(source: str) -> Any:
    inline = source.lstrip().startswith("{") or source in ("true", "false")
    try:
        schema = json.loads(source if inline else llmkit.read_text(source))
    except (ValueError, RecursionError) as error:
        raise llmkit.UsageError(f"{'--schema' if inline else source} is not JSON: {error}; correct it") from error
    if not isinstance(schema, dict | bool):
        raise llmkit.UsageError(f'{source} is not a JSON Schema; write an object, such as {{"type": "string"}}')
    return schema
