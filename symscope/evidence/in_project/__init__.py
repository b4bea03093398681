"""The facts that only the user's project can give. Nothing here is imported for a log without one."""
