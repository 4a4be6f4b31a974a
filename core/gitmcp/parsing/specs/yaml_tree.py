"""Where each value of a YAML or JSON file stands in its text."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import yaml

from gitmcp.text.lines import Lines

_DEEPEST = 200
# libyaml refuses these, or counts them as line ends. Each is replaced by one character.
_AWKWARD = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|\\\\(?=u[dD][89a-fA-F])"
)


@dataclass(slots=True)
class Node:
    """A value, from the start of its key to its own end. A list's items are keyed by number."""

    start: int
    end: int
    text: str = ""
    children: dict[str, "Node"] = field(default_factory=dict)
    is_list: bool = False

    def at(self, pointer: str) -> "Node | None":
        """By a JSON pointer, as it is written in a URL."""
        node: Node | None = self
        for step in unquote(pointer).split("/")[1:] if pointer.strip("/") else ():
            node = node and node.children.get(step.replace("~1", "/").replace("~0", "~"))
        return node

    def text_at(self, key: str) -> str:
        return self.children[key].text if key in self.children else ""


def read_tree(lines: Lines) -> Node:
    """The first document. Raises ValueError, with the cause, for a file that is not valid."""
    text = _AWKWARD.sub("?", lines.text)
    if text.lstrip().startswith("{"):
        text = text.replace("\t", " ")
    try:
        return _built(text, lines)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"not valid YAML or JSON{line}") from None


def _built(text: str, lines: Lines) -> Node:
    """From events: the library's own composer recurses, and a deep file would crash it."""

    def offset(mark: Any) -> int:
        return min(lines.start(min(mark.line, len(lines))) + mark.column, len(text))

    top = Node(0, 0, is_list=True)
    open_nodes, key, end = [top], None, 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionEndEvent):
            if offset(event.end_mark) > offset(event.start_mark):  # A bracket.
                end = offset(event.end_mark)
            open_nodes.pop().end, key = end, None
        elif isinstance(event, yaml.NodeEvent):
            parent, start, end = open_nodes[-1], offset(event.start_mark), offset(event.end_mark)
            node = Node(start, end, getattr(event, "value", ""))
            if parent.is_list:
                parent.children[str(len(parent.children))] = node
            elif key is None:
                key = node
            else:
                node.start, parent.children[key.text], key = key.start, node, None
            if isinstance(event, yaml.CollectionStartEvent):
                node.is_list, key = isinstance(event, yaml.SequenceStartEvent), None
                open_nodes.append(node)
                if len(open_nodes) > _DEEPEST:
                    raise ValueError("nested too deeply")
        elif isinstance(event, yaml.DocumentEndEvent):
            break
    return top.children.get("0", top)
