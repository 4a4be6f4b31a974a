"""Programs that conda-forge lacks, unpacked from Debian's packages with no need for root."""

import shlex
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape


@dataclass(frozen=True)
class DebianProgram:
    packages: tuple[str, ...]
    path: str
    needs_libraries: bool = True


PROGRAMS = {
    "chromium": DebianProgram(("chromium", "fonts-dejavu-core"), "usr/lib/chromium/chromium"),
    "ip": DebianProgram(("iproute2",), "bin/ip"),
    "promtool": DebianProgram(("prometheus",), "usr/bin/promtool", needs_libraries=False),
}


def unpack(name: str, folder: Path) -> None:
    """Leaves `folder/bin/name`, a script that runs the program with the libraries it came with."""
    wanted, root, downloads = PROGRAMS[name], folder / "root", folder / "apt"
    if not shutil.which("apt-get"):
        raise RuntimeError(f"The tests need {name}. Install it, and put it on PATH.")
    shutil.rmtree(folder, ignore_errors=True)
    for part in ("apt/lists/partial", "apt/archives/partial", "root", "bin"):
        (folder / part).mkdir(parents=True)
    _apt(downloads, "update")
    if wanted.needs_libraries:
        only_download = ["--download-only", "--reinstall", "--no-install-recommends"]
        _apt(downloads, "install", "--yes", *only_download, *wanted.packages)
    else:
        _apt(downloads, "download", *wanted.packages)
    for package in downloads.rglob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    shutil.rmtree(downloads)

    found = [path for path in (root / wanted.path, root / "usr" / wanted.path) if path.exists()]
    if not found:
        raise RuntimeError(f"This system's packages lack {name}. Install it, and put it on PATH.")
    script = folder / "launcher"
    script.write_text(_launcher(found[0], root))
    script.chmod(0o755)
    script.replace(folder / "bin" / name)


def _apt(state: Path, *arguments: str) -> None:
    options = {"Dir::State::Lists": state / "lists", "Dir::Cache": state, "Debug::NoLocking": 1}
    command = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in options.items())]
    done = subprocess.run([*command, *arguments], cwd=state, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"apt-get {' '.join(arguments)} failed:\n{done.stderr}")


def _launcher(program: Path, root: Path) -> str:
    platform = sysconfig.get_config_var("MULTIARCH")
    folders = [f"lib/{platform}", f"usr/lib/{platform}", f"usr/lib/{platform}/pulseaudio"]
    fonts = root / "fonts.conf"
    fonts.write_text(
        f"<fontconfig><dir>{escape(str(root))}/usr/share/fonts</dir>"
        f"<cachedir>{escape(str(root))}/font-cache</cachedir></fontconfig>"
    )
    variables = {
        "LD_LIBRARY_PATH": ":".join(str(root / each) for each in folders),
        "FONTCONFIG_FILE": str(fonts),
    }
    exports = " ".join(f"{key}={shlex.quote(value)}" for key, value in variables.items())
    return f'#!/bin/sh\nexport {exports}\nexec {shlex.quote(str(program))} "$@"\n'
