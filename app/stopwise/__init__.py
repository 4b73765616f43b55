"""Pick which item to label next, and stop when labels no longer pay."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stopwise.client import Client
    from stopwise.exports.model import load_model

__all__ = ["Client", "load_model"]

# Imported on first use, so that the command and the client do not pay for the models' libraries.
_HOMES = {"Client": "stopwise.client", "load_model": "stopwise.exports.model"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stopwise' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
