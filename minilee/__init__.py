"""Embeddings and optimal scaling for categories with thousands of levels."""

__version__ = "0.1.0"
