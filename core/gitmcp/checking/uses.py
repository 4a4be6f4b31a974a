"""What a piece of code does with the names that it imports."""

from enum import StrEnum

from msgspec import Struct

NOTHING = -1
"""In place of a step, for a value that is not known to come from a library."""


class Op(StrEnum):
    """What a step does to the value of an earlier one."""

    IMPORT = "import"
    FREE = "free"
    """A name that the code never binds, as in a snippet without its imports."""
    MEMBER = "member"
    TYPE = "type"
    """A member that is named as a type, where TypeScript tells the two apart."""
    CALL = "call"
    INSTANCE = "instance"
    """A value that is annotated with it."""
    SUBCLASS = "subclass"
    """A class that extends it. The step's keywords are the members that it declares."""
    AWAIT = "await"
    ENTER = "with"
    SAME = "same"


class Keyword(Struct, array_like=True):
    """A keyword argument, or a key of an object that is the argument at `position`."""

    name: str
    line: int
    position: int = 0
    keys: "list[Keyword]" = []


class Step(Struct, array_like=True):
    """One operation. `of` is the number of the step that it works on."""

    op: Op
    of: int = NOTHING
    name: str = ""
    line: int = 0
    is_guarded: bool = False
    """The code expects that it may fail."""
    keywords: list[Keyword] = []
    positional: int = 0
    """How many arguments go by position. Negative if some are unpacked."""


class Uses(Struct):
    """Those of one file."""

    language: str
    steps: list[Step] = []
    added: list[str] = []
    """Members that the code itself adds to other things."""
    declared: list[str] = []
    """Members of its own classes, which may extend a library's."""
    unparsed: list[int] = []
    """The lines at which its syntax is wrong."""
    ignored: list[int] = []
