"""Which of a Python release's files is read."""


def preference(filename: str) -> tuple[bool, bool, bool, bool, str]:
    """The least is best: a pure wheel, a wheel for common Linux, any wheel, then the sources."""
    return (
        not filename.endswith(".whl"),
        not filename.endswith("-none-any.whl"),
        not ("manylinux" in filename and "x86_64" in filename),
        not filename.endswith(".tar.gz"),
        filename,
    )
