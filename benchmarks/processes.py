"""What a process and its children have used, as Linux tells it."""

import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path


def cpu_seconds(pid: int) -> float:
    """Of the process itself, with all its threads."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def machine_ticks() -> Counter[str]:
    """`stolen` is time that a virtual machine wanted and its host gave to others."""
    ticks = [int(each) for each in Path("/proc/stat").read_text().split()[1:9]]
    idle, stolen = ticks[3] + ticks[4], ticks[7]
    return Counter(busy=sum(ticks) - idle - stolen, idle=idle, stolen=stolen)


def megabytes(pid: int, *, children: bool = True) -> float:
    """Resident now, children included. Shared pages count for each, so it errs high."""
    total = 0.0
    with suppress(OSError):  # A worker may end while it is being read.
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        total += pages * os.sysconf("SC_PAGE_SIZE") / 1e6
        total += sum(map(megabytes, _children(pid))) if children else 0
    return total


def shared_out_megabytes(pid: int) -> float:
    """The same with each shared page divided among those that share it."""
    with suppress(OSError, TypeError):
        own = re.search(r"Pss:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())
        return int(own[1]) / 1000 + sum(map(shared_out_megabytes, _children(pid)))
    return 0


def _children(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for each in lists for child in each.read_text().split()]


def private_megabytes(pid: int) -> float:
    """Without mapped files, which the kernel takes back before it enforces a memory limit."""
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1000
