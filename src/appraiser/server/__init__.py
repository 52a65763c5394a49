"""A saved model behind an HTTP API and a page. Needs the `serve` extra."""
