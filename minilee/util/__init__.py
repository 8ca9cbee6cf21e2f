"""Plumbing: files, threads, progress and printing. A user's text stays text in all output."""
