"""From the files that people have to one polars table, and back."""

from appraiser.tables.columns import append_columns, concat
from appraiser.tables.frames import as_table
from appraiser.tables.reading import Shard, batches, read, shards
from appraiser.tables.sources import Source, paths
from appraiser.tables.writing import write

__all__ = ["Shard", "Source", "append_columns", "as_table", "batches", "concat", "paths", "read", "shards", "write"]
