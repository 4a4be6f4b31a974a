"""Choosing the model that the settings name."""

from gitmcp.embedding.base import Embedder
from gitmcp.settings import Settings


def load_embedder(settings: Settings, patience: float = 30) -> Embedder:
    """`patience` is how many seconds one request for passages may wait for a busy endpoint."""
    if settings.model_url:
        from gitmcp.embedding.endpoint import EndpointEmbedder

        return EndpointEmbedder(settings, patience)
    from gitmcp.embedding.download import model_folder
    from gitmcp.embedding.onnx import OnnxEmbedder

    return OnnxEmbedder(model_folder(settings.model), settings)
