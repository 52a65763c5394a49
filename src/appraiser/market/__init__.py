"""Other shops: finding the same products there, and what their prices say about mine."""
