"""How many workers the machine, container or cluster job has room for."""

import os
from contextlib import suppress
from pathlib import Path

WORKER_BYTES = 2**30


def default_worker_count() -> int:
    import joblib  # slow to import, and one video needs no workers

    cores = joblib.cpu_count()  # within CPU affinity and the container's quota
    with suppress(KeyError, ValueError):
        cores = min(cores, int(os.environ["SLURM_CPUS_PER_TASK"]))
    return max(min(cores, memory_limit() // WORKER_BYTES), 1)


def memory_limit(
    groups: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")
) -> int:
    """In bytes: the least of the machine's memory and the limits of the enclosing cgroups."""
    import psutil

    limits = [psutil.virtual_memory().total]
    for line in membership.read_text().splitlines() if membership.exists() else []:
        own = Path(line.split(":", 2)[2].lstrip("/"))
        for group in (own, *own.parents):
            for file in (group / "memory.max", "memory" / group / "memory.limit_in_bytes"):
                with suppress(OSError, ValueError):  # absent, or "max"
                    limits.append(int((groups / file).read_text()))
    with suppress(KeyError, ValueError):
        limits.append(int(os.environ["SLURM_MEM_PER_NODE"]) * 2**20 or limits[0])
    return min(limits)
