"""Finding a model's files. `python -m gitmcp.embedding.download DIR` copies them to a folder."""

import os
import re
import shutil
import sys
from pathlib import Path

from gitmcp.errors import GitMcpError, ModelUnavailable
from gitmcp.settings import Settings

TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
# The smallest first: on a CPU, int8 weights are the quickest and lose nothing measurable.
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


def model_folder(model: str) -> Path:
    """The folder that the setting names, or the hub model's, downloaded if it is not cached."""
    try:
        return _folder_of(model)
    except (OSError, RuntimeError) as error:
        raise ModelUnavailable(
            f"Cannot read the model folder {model} ({type(error).__name__}). Check GITMCP_MODEL."
        ) from error


def _folder_of(model: str) -> Path:
    folder = Path(model).expanduser()
    if folder.is_dir() or model.startswith(".") or not re.fullmatch(r"[\w.-]+/[\w.-]+", model):
        if weights_in(folder) is None:
            raise ModelUnavailable(
                f"The model folder {model} needs {TOKENIZER} and one of {', '.join(WEIGHTS)}. "
                "Set GITMCP_MODEL to such a folder or to a hub name."
            )
        return folder
    return _from_hub(model)


def weights_in(folder: Path) -> Path | None:
    if not (folder / TOKENIZER).is_file():
        return None
    return next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)


def _from_hub(model: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    import huggingface_hub as hub

    try:
        # A cached model is used as it is, so that a start needs no network and vectors stay valid.
        cached = hub.try_to_load_from_cache(model, TOKENIZER)
        if isinstance(cached, str) and weights_in(Path(cached).parent):
            return Path(cached).parent
        offered = hub.model_info(model, timeout=15)
        names = {file.rfilename for file in offered.siblings or ()}
        weights = next((name for name in WEIGHTS if name in names), None)
        if weights is None or TOKENIZER not in names:
            raise ModelUnavailable(
                f"The model {model} has no ONNX weights with a {TOKENIZER}. "
                "Set GITMCP_MODEL to an ONNX export."
            )
        # The tokenizer comes last, since it marks the download as whole.
        for name in (weights, f"{weights}_data", POOLING, TOKENIZER):
            if name in names:
                path = hub.hf_hub_download(model, name)
    except ModelUnavailable:
        raise
    except Exception as error:  # The hub client has no common base for its failures.
        raise ModelUnavailable(
            f"Cannot download the model {model} ({type(error).__name__}). "
            "Check the name and the network, or set GITMCP_MODEL to a folder."
        ) from error
    return Path(path).parent


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        shutil.copytree(model_folder(Settings.load().model), sys.argv[1], dirs_exist_ok=True)
    except (GitMcpError, OSError) as problem:
        sys.exit(str(problem))
