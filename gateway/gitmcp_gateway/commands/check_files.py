"""The files that `gitmcp check` reads."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gitmcp.analysis.skip_rules import SkipRules
from gitmcp.api.languages import language_of
from gitmcp.errors import InvalidInput
from gitmcp.settings import Settings
from gitmcp.sources.working_tree import WorkingTree
from gitmcp.text.decoding import decode

_CHECKED = "python", "typescript"
_RULES = SkipRules([], [], "")


def files_to_check(paths: Sequence[Path], settings: Settings) -> Iterator[Path]:
    """In a folder, those that git does not ignore and that are neither vendored nor built."""
    for path in paths:
        if path.is_dir():
            for name in WorkingTree(path.resolve(), settings).paths():
                if language_of(name) in _CHECKED and not _RULES.by_name(name):
                    yield from [path / name] * (path / name).is_file()
        elif not path.is_file():
            raise InvalidInput(f"No such file or folder: {path}.")
        elif language_of(path.name) in _CHECKED:
            yield path
        else:
            raise InvalidInput(f"{path} is not Python, TypeScript or JavaScript. Leave it out.")


def text_of(path: Path, settings: Settings) -> str:
    try:
        if path.stat().st_size > settings.max_file_bytes:
            raise InvalidInput(
                f"it has more than {settings.max_file_bytes:,} bytes. Raise GITMCP_MAX_FILE_BYTES."
            )
        text = decode(path.read_bytes())
    except OSError as error:
        raise InvalidInput(f"{error.strerror}.") from None
    if text is None:
        raise InvalidInput("it is not text.")
    return text


class OwnModules:
    """Tells the project's Python modules from its dependencies'."""

    def __init__(self, project: Path, files: Iterable[str]) -> None:
        self._project = project
        outermost = (self._packages_above(path)[-1:] for path in files)
        self._packages = {
            each.name for found in outermost for each in found if each.name != "tests"
        }

    def __call__(self, folder: str, name: str) -> bool:
        """A script's own folder is on Python's path, unless it is a package."""
        own = self._project / folder
        roots = [
            self._project,
            self._project / "src",
            *[own] * (not (own / "__init__.py").exists()),
        ]
        files = (root / each for root in roots for each in (f"{name}.py", f"{name}/__init__.py"))
        return name in self._packages or any(each.is_file() for each in files)

    def _packages_above(self, path: str) -> list[Path]:
        folders = (self._project / each for each in Path(path).parents[:-1])
        return [each for each in folders if (each / "__init__.py").is_file()]
