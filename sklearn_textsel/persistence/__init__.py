"""Model files and their migrations."""

from ._conversion import storable_types
from ._files import ModelInfo, load_model, model_info, save_model
from ._migrations import FORMAT_VERSION, MIGRATIONS

__all__ = ["FORMAT_VERSION", "MIGRATIONS", "ModelInfo", "load_model", "model_info", "save_model", "storable_types"]
