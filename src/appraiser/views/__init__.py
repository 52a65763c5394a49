"""Terminal tables, charts and pages, drawn from plain results."""
