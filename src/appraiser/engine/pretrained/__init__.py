"""Pretrained sentence encoders: their files, running them, and the vectors of rows."""
