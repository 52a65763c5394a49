"""Language models as predictors: prompted, with retrieval, and fine-tuned.

Nothing here runs, or sends any text anywhere, unless the user names a model.
"""

from appraiser.llm.replies import read_label, read_number, read_price
from appraiser.llm.settings import Settings, Tuning

__all__ = ["Settings", "Tuning", "read_label", "read_number", "read_price"]
