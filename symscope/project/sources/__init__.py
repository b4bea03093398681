"""Finds which of a project's source files define or declare a symbol.

`tree` reads each file once, and `prefilter` passes only those that could hold a definition. `statements` cuts such a
file into its statements outside function bodies, `declarators` parses those that have the name, and `definitions`
compares them with the symbol.
"""
