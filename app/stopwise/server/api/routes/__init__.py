"""Routes by subject. Each module has a `router`."""

import pkgutil
from importlib import import_module

from fastapi import APIRouter


def routers() -> list[APIRouter]:
    return [import_module(f"{__name__}.{module.name}").router for module in pkgutil.iter_modules(__path__)]
