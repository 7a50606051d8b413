"""Jinja for a stranger's template: no files, no network, and only so much time and memory."""

from collections.abc import Iterable, Sized
from typing import Any

import jinja2
import jinja2.sandbox
from jinja2 import nodes
from jinja2.visitor import NodeTransformer

from llmkit.core.engine.deadline import cpu_deadline, is_past_deadline

MAX_SECONDS = 5
MAX_LENGTH = 2**28  # Four times the largest input.
_MAX_BITS = 2**16


class Sandbox(jinja2.sandbox.ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(["*", "**"])

    @staticmethod
    def concat(parts: Iterable[str]) -> str:
        """Jinja joins the output of every macro and block with this."""
        kept, length = [], 0
        for part in parts:
            length += len(part)
            _require_length(length)
            kept.append(part)
        return "".join(kept)

    def bounded(self, source: str) -> jinja2.Template:
        """A template for `render`."""
        self.filters[_within_limits.__name__] = _within_limits
        tree = _Checkpoints().visit(self.parse(source))
        return self.from_string(tree.set_environment(self))

    def call_binop(self, context: jinja2.runtime.Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
            _require(bits <= _MAX_BITS, "it makes too large a number")
        for items, times in ((left, right), (right, left)):
            if isinstance(items, Sized) and isinstance(times, int):
                _require_length(len(items) * times)
        return super().call_binop(context, operator, left, right)


def render(template: jinja2.Template, **values: Any) -> str:
    with cpu_deadline(MAX_SECONDS):
        return Sandbox.concat(template.generate(**values))


class _Checkpoints(NodeTransformer):
    """Checks the limits at loops and macros, where work can multiply, and wherever a text can double."""

    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        node.iter = _checked(node.iter)
        return node

    def visit_Assign(self, node: nodes.Assign) -> nodes.Node:
        self.generic_visit(node)
        node.node = _checked(node.node)
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        return _checked(self.generic_visit(node))

    def visit_Add(self, node: nodes.Add) -> nodes.Node:
        return _checked(self.generic_visit(node))

    def visit_Macro(self, node: nodes.Macro) -> nodes.Node:
        self.generic_visit(node)
        node.body.insert(0, nodes.ExprStmt(_checked(nodes.Name("messages", "load")), lineno=node.lineno))
        return node


def _checked(value: nodes.Node) -> nodes.Expr:
    return nodes.Filter(value, _within_limits.__name__, [], [], None, None, lineno=value.lineno or 1)


@jinja2.pass_context  # Or else Jinja would call it only once for a constant, while it compiles.
def _within_limits(context: object, value: Any) -> Any:
    _require(not is_past_deadline(), f"it ran for longer than the limit of {MAX_SECONDS} seconds")
    if isinstance(value, str | list):
        _require_length(len(value))
    return value


def _require_length(length: int) -> None:
    _require(length <= MAX_LENGTH, f"it makes a text longer than the limit of {MAX_LENGTH} characters")


def _require(holds: bool, cause: str) -> None:
    if not holds:
        raise jinja2.TemplateError(cause)
