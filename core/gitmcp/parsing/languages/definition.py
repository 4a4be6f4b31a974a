"""A name that a source file defines."""

from dataclasses import dataclass, field


@dataclass
class Definition:
    """Lines count from 0, and ranges leave out their end."""

    name: str
    owner: str
    """A type that the definition names as its own, as a Go method does its receiver."""
    first: int
    """Where it starts, with its comments and decorators."""
    end: int
    line: int
    """Where its signature starts."""
    signature: str
    header_end: int
    """Where its signature and documentation end."""
    documentation: str
    node_type: str
    exported: bool
    restricted: bool = False
    """Whether something outside its signature makes it private, such as a label in Ruby or C++."""
    children: list["Definition"] = field(default_factory=list)
    is_value: bool = False
    """Whether it is a property, field, constant or enum member."""
    has_doc_comment: bool = False
    """Whether its documentation has the form that the language's documentation tools read."""
    is_extension: bool = False
    """Whether it adds to something that is defined elsewhere, as a Rust `impl` block does."""
    embedded: bool = False
    """Whether it is declared within its owner's signature or constructor."""
    arities: range = range(0)
    """The numbers of arguments that it takes, where these are part of a name, as in Elixir."""
