"""How this package calls Numba, and what it does without it."""

import functools
import pickle
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

try:
    import numba
    from numba.misc.appdirs import user_cache_dir

    COMPILES = not numba.config.DISABLE_JIT
except ImportError:
    COMPILES = False

_INSTALLED = Path(__file__).parents[2].name in ("site-packages", "dist-packages")


def compiled(function: Callable[..., Any]) -> Any:
    """Compile at the first call and keep the result on disk, if any folder is writable."""
    if not COMPILES:
        return function
    options = {"nogil": True, "error_model": "numpy"}
    chosen = numba.config.CACHE_DIR
    if _INSTALLED and not chosen:
        # Beside the source, the cache would outlive `pip uninstall` and pass for an empty package.
        numba.config.CACHE_DIR = user_cache_dir("minilee", appauthor=False)
    try:
        kernel = numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(**options)(function)
    finally:
        numba.config.CACHE_DIR = chosen
    load_or_compile = kernel.compile

    def despite_the_cache(signature: Any) -> Any:
        try:
            return load_or_compile(signature)
        except (EOFError, pickle.UnpicklingError) as error:
            raise OSError(
                f"a file in Numba's cache is damaged: delete the files that end in .nbi and .nbc "
                f"from the folder {kernel.stats.cache_path}, and run again"
            ) from error
        except OSError:
            # The disk is full, or refuses the cache's file. Numba saves a kernel last of all, so it
            # has this one in memory, and returns it when it is asked again.
            return load_or_compile(signature)

    kernel.compile = despite_the_cache
    return kernel


@functools.cache
def say_that_it_will_be_slow() -> None:
    warnings.warn(
        "Numba is missing or switched off, so minilee uses its NumPy engine and will be slow",
        stacklevel=2,
    )
