"""The work that the first page would otherwise wait for. It runs while the browser loads the frontend."""

import gc
import importlib
import os

from featsel_core.cli.initial_table import FILE_VARIABLE
from featsel_core.io.samples import SAMPLES


def preload_modules() -> None:
    # Import-time objects never become garbage, and each full collection of them would pause every session.
    gc.disable()
    try:
        importlib.import_module("pages.shared.navigation")
        if FILE_VARIABLE not in os.environ:
            next(iter(SAMPLES.values())).load()
    finally:
        gc.freeze()
        gc.enable()
