"""The public functions. `stbench` exports them, and the command line calls them."""
