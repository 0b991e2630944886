"""Every use of unicorn's private names, which is why pyproject.toml pins its version.

Both functions go around the Python binding to the C library, because a check calls them many thousand times a second
and the binding's conversions cost more than the work.
"""

import ctypes
from collections.abc import Callable
from functools import partial

import unicorn
from unicorn.unicorn_py3.unicorn import Uc, UcError, uclib

__all__ = ["Uc", "UcError", "log_stores", "starter"]  # the classes are public, but have types only at this path

# unicorn passes three more arguments after the address. Converting them would only cost time.
_StoreHook = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.c_int, ctypes.c_uint64)
_AllowingHook = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p)


def starter(engine: Uc, address: int) -> Callable[[], int]:
    """A function that runs the engine from `address` until it halts, and gives unicorn's status."""
    # A function pointer of our own has no argument types, so ctypes passes these ready-made values as they are.
    arguments = map(ctypes.c_void_p.from_param, (engine._uch.value, address, 0, 0, 0))
    return partial(uclib["uc_emu_start"], *arguments)


def log_stores(engine: Uc, pages: range, log: list[int]) -> object:
    """Logs each store to these pages, and lets it through. Keep the result alive for as long as the engine.

    They must be mapped read-only. A hook on stores as such would put every load and store on unicorn's slow path.
    """
    append = log.append
    # The second runs no Python, so it allows the store even if a signal handler has raised in the first.
    hooks = _StoreHook(lambda engine, access, address: append(address) or True), _AllowingHook(bool)
    for hook in hooks:
        handle, kind = ctypes.c_size_t(), unicorn.UC_HOOK_MEM_WRITE_PROT
        if status := uclib.uc_hook_add(engine._uch, ctypes.byref(handle), kind, hook, None, pages[0], pages[-1]):
            raise UcError(status)
    return hooks
