"""The one way to a model, on any OpenAI-compatible endpoint."""

from core.llm.endpoint import NO_MODEL, NoModel, PromptRejected
from core.llm.messages import Reply, Turn, estimate_tokens
from core.llm.model import Budget, Model, ModelSession

__all__ = [
    "NO_MODEL",
    "Budget",
    "Model",
    "ModelSession",
    "NoModel",
    "PromptRejected",
    "Reply",
    "Turn",
    "estimate_tokens",
]
