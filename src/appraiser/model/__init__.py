"""The fitted model that users hold, its file, and the migrations."""

from appraiser.model.model import FILE_NAME, Model, load

__all__ = ["FILE_NAME", "Model", "load"]
