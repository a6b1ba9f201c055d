"""Lets the API reference show the `#:` comment above a field as that field's docstring."""

from itertools import takewhile

import griffe


class FieldComments(griffe.Extension):
    def on_attribute_instance(
        self, *, attr: griffe.Attribute, agent: griffe.Visitor, **_: object
    ) -> None:
        above = (line.strip() for line in reversed(agent.code.split("\n")[: attr.lineno - 1]))
        if comment := list(takewhile(lambda line: line.startswith("#:"), above)):
            text = " ".join(line.removeprefix("#: ") for line in reversed(comment))
            attr.docstring = griffe.Docstring(text, parent=attr)
