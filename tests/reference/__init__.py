"""Plain twins of the kernels: slow, short and written from the definitions."""
