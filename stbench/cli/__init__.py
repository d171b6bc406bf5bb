"""Arguments and configs to calls. Each command is a module with `add_arguments` and `main`."""
