"""Listings as text for others to use: recipes, prompts, balancing, export and the Hub."""
