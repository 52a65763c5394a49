"""New prices: what the file says about each, what they should be, and the file that takes them back to the shop."""
