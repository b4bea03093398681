"""Reads plain Makefiles, and runs nothing."""
