"""Options that several commands share, declared once as a dataclass and passed to the command as one value.

`--help` lists a dataclass's options under its `HEADING`, or among the command's own if it has none. An inherited option
keeps the heading of the class that declares it, and a single option can name another with `rich_help_panel`.
"""

import copy
import functools
import inspect
from collections import defaultdict
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Annotated, Any, get_args, get_origin

from typer.core import TyperCommand
from typer.models import OptionInfo

_FIRST_HEADINGS = ("Arguments", "Options")
_LAST_HEADINGS = ("Input", "Output", "Sampling", "Model", "Engine")


class GroupedCommand(TyperCommand):
    """Headings in plain-text help. Typer shows them only through Rich, which is slow to import."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                default = "Arguments" if parameter.param_type_name == "argument" else "Options"
                sections[getattr(parameter, "rich_help_panel", None) or default].append(row)
        # Any other heading is particular to this command, so it comes before those that the commands share.
        particular = [heading for heading in sections if heading not in _FIRST_HEADINGS + _LAST_HEADINGS]
        for heading in (*_FIRST_HEADINGS, *particular, *_LAST_HEADINGS):
            if heading in sections:
                with formatter.section(heading):
                    formatter.write_dl(sections[heading])


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a dataclass parameter as a parameter of its own."""
    groups: dict[str, tuple[type, list[str]]] = {}
    flat: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        group = parameter.annotation
        if isinstance(group, type) and is_dataclass(group):
            members = inspect.signature(group).parameters
            groups[parameter.name] = group, list(members)
            flat += [_with_heading(member, group) for member in members.values()]
        else:
            flat.append(parameter)

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        built = {}
        for name, (group, field_names) in groups.items():
            built[name] = group(**{field_name: values.pop(field_name) for field_name in field_names})
        command(**values, **built)

    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in flat]
    expanded.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return expanded


def _with_heading(member: inspect.Parameter, group: type) -> inspect.Parameter:
    if get_origin(member.annotation) is not Annotated:
        return member
    value_type, option = get_args(member.annotation)
    if not isinstance(option, OptionInfo) or option.rich_help_panel:
        return member
    declaring_class = next(base for base in group.__mro__ if member.name in inspect.get_annotations(base))
    option = copy.copy(option)  # An alias such as `Offline` is shared with commands that list it as their own.
    option.rich_help_panel = getattr(declaring_class, "HEADING", None)
    return member.replace(annotation=Annotated[value_type, option])
