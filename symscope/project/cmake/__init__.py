"""CMake projects: what each generator records in the build folder, and what the listfiles say."""
