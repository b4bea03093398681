"""Carries out edits in a project's own build files, as its maintainer would write them. Nothing here writes to disk."""
