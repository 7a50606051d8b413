"""Jinja for a stranger's template: no files, no network, and only so much time and memory."""

import time
from collections.abc import Sized
from contextvars import ContextVar
from typing import Any

import jinja2
import jinja2.sandbox
from jinja2 import nodes
from jinja2.visitor import NodeTransformer

MAX_SECONDS = 5
MAX_LENGTH = 2**28  # Four times the largest input.
_MAX_BITS = 2**16

_deadline: ContextVar[float] = ContextVar("deadline", default=float("inf"))


class Sandbox(jinja2.sandbox.ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(["*", "**"])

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
    started = _deadline.set(time.thread_time() + MAX_SECONDS)
    try:
        parts, length = [], 0
        for part in template.generate(**values):
            parts.append(part)
            _require_length(length := length + len(part))
        return "".join(parts)
    finally:
        _deadline.reset(started)


class _Checkpoints(NodeTransformer):
    """Work can multiply only through loops and calls, and a text can double only through a variable."""

    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        node.iter = _checked(node.iter)
        return node

    def visit_Assign(self, node: nodes.Assign) -> nodes.Node:
        self.generic_visit(node)
        node.node = _checked(node.node)
        return node

    def visit_Macro(self, node: nodes.Macro) -> nodes.Node:
        self.generic_visit(node)
        node.body.insert(0, nodes.ExprStmt(_checked(nodes.Name("messages", "load")), lineno=node.lineno))
        return node


def _checked(value: nodes.Node) -> nodes.Expr:
    return nodes.Filter(value, _within_limits.__name__, [], [], None, None, lineno=value.lineno or 1)


@jinja2.pass_context  # Or else Jinja would call it only once for a constant, while it compiles.
def _within_limits(context: object, value: Any) -> Any:
    _require(time.thread_time() < _deadline.get(), f"it ran for longer than the limit of {MAX_SECONDS} seconds")
    if isinstance(value, str | list):
        _require_length(len(value))
    return value


def _require_length(length: int) -> None:
    _require(length <= MAX_LENGTH, f"it makes a text longer than the limit of {MAX_LENGTH} characters")


def _require(holds: bool, cause: str) -> None:
    if not holds:
        raise jinja2.TemplateError(cause)
