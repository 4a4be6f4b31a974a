"""Text to vectors, by a local ONNX model or an OpenAI-compatible endpoint.

A model is optional: without one, search uses keywords alone. Vectors compare only when their
fingerprints are equal. Code is never embedded.
"""

import os

# Both libraries report home by default, and read these when they are first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
