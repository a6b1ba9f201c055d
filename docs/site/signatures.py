"""Adds to the API reference what a reader of the source would see."""

from itertools import takewhile

import griffe

from fpad_bench.runs.spec import RunSpec


class FieldComments(griffe.Extension):
    """The `#:` comment above a field is its docstring."""

    def on_attribute_instance(
        self, *, attr: griffe.Attribute, agent: griffe.Visitor, **_: object
    ) -> None:
        above = (line.strip() for line in reversed(agent.code.split("\n")[: attr.lineno - 1]))
        if comment := list(takewhile(lambda line: line.startswith("#:"), above)):
            text = " ".join(line.removeprefix("#: ") for line in reversed(comment))
            attr.docstring = griffe.Docstring(text, parent=attr)


class PlainDefaults(griffe.Extension):
    """A default such as `RunSpec.seed` shows as its value."""

    def on_function_instance(self, *, func: griffe.Function, **_: object) -> None:
        for parameter in func.parameters:
            owner, _dot, option = str(parameter.default).partition(".")
            if owner in (one.__name__ for one in RunSpec.__mro__):
                parameter.default = repr(getattr(RunSpec, option))
