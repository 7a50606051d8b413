"""`llmkit run`: one prompt, or one instruction for many inputs."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import llmkit
from llmkit.cli import output, replies, stdin
from llmkit.cli.batch import Batch
from llmkit.cli.options import SamplingChoice, System, Think
from llmkit.cli.progress import progress_bar
from llmkit.cli.records import RecordFormat
from llmkit.cli.results import View
from llmkit.cli.sources import Sources


def run(
    *,
    words: Annotated[
        list[str] | None, Argument(metavar="[PROMPT] [-]", help="Piped text follows it. A final - requires that text.")
    ] = None,
    system: System = None,
    raw: Annotated[bool, Option("--raw", help="Continue the prompt as it is, without the chat template.")] = False,
    think: Think = False,
    grammar: Annotated[Path | None, Option(metavar="FILE", help="Hold the reply to a GBNF grammar.")] = None,
    schema: Annotated[str | None, Option(metavar="FILE|JSON", help="Hold the reply to a JSON Schema.")] = None,
    choices: Annotated[str | None, Option(metavar="A,B", help="Answer with the likeliest of these.")] = None,
    chunk: Annotated[bool, Option("--chunk", help="Apply the prompt to each piece of a long input.")] = False,
    no_stdin: Annotated[bool, Option("--no-stdin", help="Never read stdin.")] = False,
    form: RecordFormat,
    sampling: SamplingChoice,
    batch: Batch,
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
    if no_stdin and (needs_stdin or form.by_line):
        raise llmkit.UsageError("--no-stdin rules out -, --lines, --jsonl and --csv, which read stdin; leave one out")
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
    reads = needs_stdin or (not no_stdin and stdin.is_redirected())
    text = None if form.by_line else _piped_text(prompt, form.encoding, required=needs_stdin) if reads else ""
    inputs = Sources(text=text, **form.arguments()).inputs()

    def fields(completion: llmkit.Completion) -> dict[str, Any]:
        return replies.fields(completion) | ({} if schema is None else {"data": completion.data})

    if choices is not None:
        choose = llmkit.Choose(prompt, choices.split(","), system=system, raw=raw, chunk=chunk)
        batch.run(choose, inputs, View(_choice_fields, lambda chosen: chosen.text, columns=["probability"]))
    elif text is None or batch.json or chunk or batch.output_file or batch.ray:
        batch.run(job, inputs, View(fields, lambda reply: reply.text, replies.fault, columns=["finish_reason"]))
    else:
        with progress_bar(batch.quiet) as show, batch.engine(show) as engine:
            stream = engine.stream(job.prompt(text), **job.options)
            replies.stream(stream, as_markdown=not raw and not grammar and schema is None)
            if error := replies.fault(stream.completion):
                raise error


def _choice_fields(chosen: "llmkit.Choice") -> dict[str, Any]:
    return {**vars(chosen), "finish_reason": "eos", "generated_tokens": 0}


def _piped_text(prompt: str, encoding: str | None, *, required: bool) -> str:
    optional = bool(prompt.strip()) and not required
    text = stdin.whole("; --no-stdin skips it" if optional else "; the prompt comes from there", encoding)
    if required and not text.strip():
        raise llmkit.InputError("stdin is empty, and - requires it; check the command that writes to it")
    if optional and not text.strip():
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
