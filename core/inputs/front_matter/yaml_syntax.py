"""YAML front matter, and JSON, which is YAML too. The parser's positions say where to splice."""

import json
import re
from collections.abc import Iterator, Sequence

import yaml

from llmkit.core.inputs.front_matter.splice import Item, Splice, after_last, insertion, scalar_separator, split_scalar

_PLAIN = re.compile(r"[^\W\d_][\w/.+-]*(?: [\w/.+-]+)*")
_NOT_TEXT = {"y", "n", "yes", "no", "true", "false", "on", "off", "null"}
_NULL = "tag:yaml.org,2002:null"


class YamlMatter:
    def __init__(self, source: str) -> None:
        # Other parsers allow a tab after a colon. A space in its place keeps every position.
        self._source = source = re.sub(r"(?m)(?<=\S)[ \t]+|^[ \t]+(?=\r?$)", lambda gap: " " * len(gap[0]), source)
        try:
            root = yaml.compose(source, yaml.SafeLoader)
            events = list(yaml.parse(source, yaml.SafeLoader))
        except yaml.MarkedYAMLError as error:
            line = f" in its line {error.problem_mark.line + 1}" if error.problem_mark else ""
            raise ValueError(f"{error.problem}{line}") from error
        except yaml.YAMLError as error:
            raise ValueError(str(error).splitlines()[0]) from error
        if root is not None and not isinstance(root, yaml.MappingNode):
            raise ValueError("it is not a list of keys and values")
        self._root = root
        self._pairs: list[tuple[yaml.Node, yaml.Node]] = root.value if root else []
        named = [(str(key.value).lower(), key, value) for key, value in self._pairs if isinstance(key, yaml.ScalarNode)]
        # Jekyll reads `tag` if it has a value, and then ignores `tags`.
        found = [(key, value) for name, key, value in named if name == "tags"]
        found = found or [(key, value) for name, key, value in named if name == "tag" and value.tag != _NULL]
        if len(found) > 1 or (not found and any(name == "<<" for name, _, _ in named)):
            raise ValueError("it gives its tags twice, or merges them in from elsewhere")
        self._key: yaml.Node | None = found[0][0] if found else None
        self._value: yaml.Node | None = found[0][1] if found else None
        self.title = next((v.value for name, _, v in named if name == "title" and isinstance(v.value, str)), "")
        self.tags = self._tags()
        self.rest = self._rest(events)

    def additions(self, tags: Sequence[str], newline: str) -> Iterator[list[Splice]]:
        key, value, source = self._key, self._value, self._source
        if not key or not value:
            yield from self._new_key(tags, newline)
        elif isinstance(value, yaml.SequenceNode):
            items = [Item(node.start_mark.index, node.end_mark.index) for node in value.value]
            spelled = [self._spelled(tag, source[items[-1].start] if items else "") for tag in tags]
            if value.flow_style:
                yield [after_last(source, source.index("[", value.start_mark.index) + 1, items, spelled, newline)]
            else:
                dashes = re.findall(
                    r"(?m)^ *-(?: +|$)", source[source.rfind("\n", 0, value.start_mark.index) + 1 : items[-1].end]
                )
                yield [
                    self._lines(
                        items[-1].end - 1, [(dashes or ["- "])[0].rstrip(" ") + f" {tag}" for tag in spelled], newline
                    )
                ]
        else:
            yield from self._scalar_additions(key, value, tags, newline)

    def _scalar_additions(
        self, key: yaml.Node, value: yaml.Node, tags: Sequence[str], newline: str
    ) -> Iterator[list[Splice]]:
        start, end = value.start_mark.index, value.end_mark.index
        quote = self._source[start] if self._source[start:end][:1] in ("'", '"') else ""
        spelled = [self._spelled(tag, quote) for tag in tags]
        if start == end:
            yield [self._lines(end, [f"{' ' * key.start_mark.column}  - {tag}" for tag in spelled], newline)]
        elif not self.tags:
            yield [Splice(start, end, f"[{', '.join(spelled)}]")]
        elif len(self.tags) > 1 and (separator := scalar_separator(value.value)):
            yield [insertion(end - len(quote), "".join(separator + tag for tag in tags))]
        if len(self.tags) == 1:  # A list means the same to every tool, and two words in one string do not.
            yield [insertion(start, "["), insertion(end, "".join(f", {tag}" for tag in spelled) + "]")]
        if self.tags:
            yield [Splice(start, end, f"[{', '.join(self._spelled(tag, quote) for tag in (*self.tags, *tags))}]")]

    def _new_key(self, tags: Sequence[str], newline: str) -> Iterator[list[Splice]]:
        spelled = [self._spelled(tag, "") for tag in tags]
        if self._root and self._root.flow_style:
            pairs = [Item(key.start_mark.index, value.end_mark.index) for key, value in self._pairs]
            quoted = ", ".join(self._spelled(tag, '"') for tag in tags)
            yield [after_last(self._source, self._root.start_mark.index + 1, pairs, [f'"tags": [{quoted}]'], newline)]
            return
        indent = " " * (self._pairs[0][0].start_mark.column if self._pairs else 0)
        lists = [value for _, value in self._pairs if isinstance(value, yaml.SequenceNode)]
        if lists and all(value.flow_style for value in lists):
            text = f"{indent}tags: [{', '.join(spelled)}]{newline}"
        else:
            column = next((value.start_mark.column for value in lists if not value.flow_style), len(indent) + 2)
            text = f"{indent}tags:{newline}" + "".join(f"{' ' * column}- {tag}{newline}" for tag in spelled)
        yield [insertion(len(self._source), text)]

    def _lines(self, within: int, lines: list[str], newline: str) -> Splice:
        """New lines after the one that holds the position `within`."""
        return insertion(
            self._source.find("\n", within) + 1 or len(self._source), "".join(line + newline for line in lines)
        )

    def _spelled(self, tag: str, quote: str) -> str:
        if quote == "'" and tag.isprintable():
            return "'" + tag.replace("'", "''") + "'"
        is_plain = _PLAIN.fullmatch(tag) and tag.lower() not in _NOT_TEXT and not (self._root and self._root.flow_style)
        return tag if is_plain and quote != '"' else json.dumps(tag, ensure_ascii=False)

    def _tags(self) -> list[str]:
        value = self._value
        if not self._key or not value or value.tag == _NULL:
            return []
        if isinstance(value, yaml.ScalarNode):
            return split_scalar(value.value)
        if not all(isinstance(item, yaml.ScalarNode) for item in value.value):
            raise ValueError("its tags are not a list of words")
        return [item.value for item in value.value if item.tag != _NULL]

    def _rest(self, events: list[yaml.Event]) -> object:
        """The parser's events outside the tags. Unlike loaded values, they cannot fail on a date or explode in size."""
        starts = (yaml.MappingStartEvent, yaml.SequenceStartEvent)
        ends = (yaml.MappingEndEvent, yaml.SequenceEndEvent)
        nodes: list[list[yaml.Event]] = []
        depth = 0
        for event in events:
            if depth == 1 and not isinstance(event, ends):
                nodes.append([])
            depth -= isinstance(event, ends)
            if depth >= 1:
                nodes[-1].append(event)
            depth += isinstance(event, starts)
        rest = []
        for (key, _), key_events, value_events in zip(self._pairs, nodes[::2], nodes[1::2], strict=True):
            if key is not self._key:
                rest += [
                    (type(e), *(getattr(e, a, None) for a in ("value", "tag", "anchor")))
                    for e in key_events + value_events
                ]
            elif any(getattr(event, "anchor", None) for event in value_events):
                raise ValueError("its tags are shared with another key through an anchor")
        return rest


class JsonMatter(YamlMatter):
    def __init__(self, source: str) -> None:
        json.loads(source)
        super().__init__(source.replace("\t", " "))
        self._source = source
