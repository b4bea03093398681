"""Runs the user's command and, for `--fix`, patches the project until it passes. `job.py` is the place to start.

This is the only code that changes a project's files, and the typed command is the only one that it runs.
"""
