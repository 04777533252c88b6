"""Every law, set and function of the language. Each module in this folder adds its own."""

import importlib
import pkgutil

from asymptotica.language.vocabulary.declaration import VOCABULARY, Declaration

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["VOCABULARY", "Declaration"]
