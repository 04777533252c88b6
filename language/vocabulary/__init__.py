"""Every law, set and function of the language. Each module in this folder adds its own."""

import importlib
import pkgutil

from asymptotica.language.vocabulary.declaration import VOCABULARY, Declaration

_CORE = ("laws", "scalars", "arrays", "spiked")  # listed first in help and docs

for _name in (*_CORE, *(module.name for module in pkgutil.iter_modules(__path__))):
    importlib.import_module(f"{__name__}.{_name}")

__all__ = ["VOCABULARY", "Declaration"]
