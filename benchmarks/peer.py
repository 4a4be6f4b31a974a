"""semble, in an environment of its own, spoken to over MCP on standard input and output."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from benchmarks.stdio import StdioServer
from benchmarks.workspace import Workspace
from gitmcp.embedding.download import TOKENIZER, model_folder
from gitmcp.settings import DEFAULT_MODEL

REQUIREMENTS = "semble[mcp]==0.7.0", "tokenizers<1"

_LOAD_MODEL = "from semble.index.dense import load_model; load_model()"
# A static model's speed depends on its shape, not on its numbers.
_MAKE_STAND_IN = """
import sys, numpy, model2vec, tokenizers
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1])
tokenizer.no_padding(), tokenizer.no_truncation()
shape = tokenizer.get_vocab_size(), 256
vectors = numpy.random.default_rng(0).standard_normal(shape, "float32")
model2vec.StaticModel(vectors, tokenizer, normalize=True).save_pretrained(sys.argv[2])
"""


def prepare(space: Workspace) -> dict[str, str]:
    """Installs it if need be. Returns variables that name a stand-in, if its model is not had."""
    python, uv = space.peer / "bin/python", Path(sys.executable).with_name("uv")
    if not (space.peer / "bin/semble").exists():
        subprocess.run([uv, "venv", "-q", "--python", sys.executable, space.peer], check=True)
        install = [uv, "pip", "install", "-q", "--compile-bytecode", "--python", python]
        subprocess.run([*install, *REQUIREMENTS], check=True)
    if subprocess.run([python, "-c", _LOAD_MODEL], capture_output=True).returncode == 0:
        return {}
    stand_in, tokenizer = space.scratch / "static-model", model_folder(DEFAULT_MODEL) / TOKENIZER
    subprocess.run([python, "-c", _MAKE_STAND_IN, tokenizer, stand_in], check=True)
    return {"SEMBLE_MODEL_NAME": str(stand_in)}


class Semble(StdioServer):
    def __init__(self, space: Workspace, cache: Path, variables: Mapping[str, str]) -> None:
        command = [space.peer / "bin/semble", "--content", "all"]
        super().__init__(command, {**variables, "SEMBLE_CACHE_LOCATION": str(cache)})

    def search(self, folder: Path, query: str) -> str:
        if not (text := self.call("search", query=query, repo=str(folder))).startswith("{"):
            raise RuntimeError(f"semble failed: {text}")
        return text
