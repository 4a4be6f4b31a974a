"""The local program that takes the place of each image."""

import os
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from support.programs import program

TESTS = Path(__file__).resolve().parents[2]


class Waiting(Exception):
    """The container cannot start yet, for a reason that goes into the Pod's status."""

    def __init__(self, reason, message):
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True)
class Image:
    env: dict[str, str]
    entrypoint: tuple[str, ...] = ()
    moved_ports: dict[str, int] = field(default_factory=dict)
    """By the variable that sets it, where a port goes that the program binds on every address.

    Pods share one network here, so it would otherwise take the port of its own Service.
    """


def _path(*programs):
    return os.pathsep.join([*(str(Path(each).parent) for each in programs), os.defpath])


def pull(reference: str, image_env: dict[str, str], weaviate: str | None = None) -> Image:
    match reference.partition("@")[0].rpartition("/")[2].partition(":")[0]:
        case "gitmcp-platform":
            path = _path(sys.executable, program("ssh"), shutil.which("git"))
            return Image({"PATH": path, "PYTHONUNBUFFERED": "1", **image_env})
        case "redis":
            return Image({"PATH": _path(program("redis-server"))})
        case "weaviate" if weaviate:
            return Image({}, (weaviate,), {"GRPC_PORT": 11_051})
        case "weaviate":
            env = {"PATH": os.defpath, "PYTHONPATH": str(TESTS), "PYTHONUNBUFFERED": "1"}
            return Image(env, (sys.executable, "-m", "standins.weaviate"))
    raise Waiting("ErrImagePull", f"no local program stands in for {reference}")
