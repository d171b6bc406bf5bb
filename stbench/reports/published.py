"""The papers' own figures, with their sources."""

import tomllib
from importlib.resources import files

PUBLISHED = tomllib.loads(files("stbench.reports").joinpath("published.toml").read_text("utf-8"))
