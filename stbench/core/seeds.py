"""Seeds for each random choice of a run."""

import json

import xxhash


def derived_seed(*names: int | str) -> int:
    """A seed that depends on the names alone, and so not on the order of work."""
    return int(xxhash.xxh3_128_hexdigest(json.dumps(names).encode())[:15], 16)
