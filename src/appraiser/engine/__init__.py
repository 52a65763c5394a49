"""The strong model."""
