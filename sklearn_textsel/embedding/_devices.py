"""Torch devices and their errors. Importing this module imports torch."""

import torch


def find_device_error(device: str | None) -> str | None:
    """Return why `device` cannot be used in this process, or None if it can. `device=None` is always usable."""
    if device is None:
        return None
    try:
        torch.zeros(1, device=device).cpu()
    except Exception as error:  # Each backend raises another type, including AssertionError.
        reason = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
        return f"The device {device!r} is not available ({reason})."
    return None


def is_out_of_memory(error: Exception) -> bool:
    """Return whether a device ran out of memory. cuBLAS and MPS report that as a plain RuntimeError."""
    return isinstance(error, torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError) and any(text in str(error) for text in ("out of memory", "ALLOC_FAILED"))
    )
