"""From a table's cells to weighted sparse rows. `vectorizer` is where to start."""
