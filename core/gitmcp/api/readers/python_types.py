"""Python's annotations and parameters, as types and signatures."""

import re

from tree_sitter import Node

from gitmcp.api.readers.syntax import children, field, text
from gitmcp.api.symbols import THIS, Parameter, Passing, Signature, Type, builtin, union, unknown

DOTTED = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*")
_TOKEN = re.compile(r"[\w.]+|[\[\],|]")
_WRAPPERS = {"Optional", "Union", "Annotated", "ClassVar", "Final", "Required", "NotRequired"}
_WRAPPERS |= {"Unpack", "ReadOnly", "InitVar"}
_BUILTIN = frozenset(
    """str bytes int float bool complex list dict set frozenset tuple bytearray List Dict Set Tuple
    FrozenSet Literal LiteralString Sequence Mapping MutableMapping Iterable Iterator Generator
    AsyncIterator AsyncIterable AsyncGenerator Collection AnyStr""".split()  # noqa: SIM905
)
_RESULT_WRAPPER = re.compile(
    r"""["']?(?:\w+\.)*(?:(Awaitable\[|Coroutine\[[^,]*,[^,]*,)|(?:Abstract)?(?:Async)?"""
    r"(?:ContextManager\[|(Iterator\[|Generator\[)))(.*)",
    re.DOTALL,
)
_DEEPEST = 8


def annotated(written: str) -> Type | None:
    """The type of a value with this annotation. Quotes and `None` make no difference."""
    tokens = _TOKEN.findall(written[:2000])[::-1]
    return union(found) if (found := _alternatives(tokens, 0)) else None


def _alternatives(tokens: list[str], depth: int) -> list[Type]:
    found: list[Type] = []
    while tokens and tokens[-1] not in ",]":
        if (name := tokens.pop()) == "|":
            continue
        last, arguments = name.rpartition(".")[2], []
        if name == "[" or (tokens and tokens[-1] == "[" and tokens.pop()):
            if depth > _DEEPEST:
                tokens.clear()
            while tokens:
                arguments.append(_alternatives(tokens, depth + 1))
                if not tokens or tokens.pop() == "]":
                    break
        if last in _WRAPPERS:
            found += [t for each in arguments[: None if last == "Union" else 1] for t in each]
        elif last in ("Any", "object", "type", "Type", "Callable") or not DOTTED.fullmatch(name):
            found.append(unknown("its type is not declared"))
        elif last != "None":
            is_builtin = last in _BUILTIN and name.partition(".")[0] in (last, "t", "typing")
            found.append(THIS if last == "Self" else builtin() if is_builtin else name)
    return found


def signature_of(function: Node, *, is_method: bool, is_context: bool) -> Signature:
    parameters: list[Parameter] = []
    passing, receiver = Passing.EITHER, ""
    for node in children(function.child_by_field_name("parameters")):
        if node.type == "positional_separator":
            for each in parameters:
                each.passing = Passing.POSITION
            continue
        named = node.child_by_field_name("name") or (
            node.named_children[0] if node.type == "typed_parameter" else node
        )
        written, annotation = text(named), field(node, "type")
        if written.startswith("**"):
            declared = annotated(annotation) if "Unpack[" in annotation else None
            parameters.append(Parameter(written[2:], Passing.KEYWORDS, True, declared))
        elif written.startswith("*"):
            parameters += [Parameter(written[1:], Passing.REST, True)] * (written != "*")
            passing = Passing.KEYWORD
        elif is_method and not (receiver or parameters) and passing is Passing.EITHER:
            receiver = annotation.strip("\"'") or written
        else:
            parameters.append(Parameter(written, passing, "default" in node.type))
    result = field(function, "return_type")
    wrapper = "await" if function.children[0].type == "async" else ""
    if (wrapped := _RESULT_WRAPPER.match(result)) and (is_context or not wrapped[2]):
        result, wrapper = wrapped[3], "await" if wrapped[1] else "with"
    name = result.strip("\"'")
    is_receiver = name and receiver in (name, f"type[{name}]", f"Type[{name}]")
    returns = THIS if is_receiver else annotated(result)
    return Signature(parameters, returns, wrapper="with" if is_context else wrapper)
