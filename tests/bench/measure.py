"""Time, memory and disk usage, measured from outside a process. Linux only."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path

IDLE_POLL_SECONDS = 1.0


@dataclass
class Usage:
    seconds: float
    peak_bytes: int
    output: str


def measure_command(
    argv: list[str], env: dict[str, str], cwd: Path | None = None, expected_statuses: Container[int] = (0,)
) -> Usage:
    """Run `argv` to its end. Exits if its status is not in `expected_statuses`."""
    with tempfile.TemporaryFile("w+") as output:
        start_time = time.perf_counter()
        child = subprocess.Popen(argv, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start_time
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if child.returncode not in expected_statuses:
        sys.exit(f"{' '.join(argv)} exited with {child.returncode}, expected {expected_statuses}:\n{text[-2000:]}")
    return Usage(seconds, usage.ru_maxrss * 1024, text)


def time_call(function: Callable[..., object], *arguments: object) -> float:
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time


def read_memory_bytes(pid: int, field: str) -> int:
    """`field` is `VmHWM` for the peak so far, or `VmRSS` for what is resident now."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024


def read_cpu_seconds(pid: int) -> float:
    user_ticks, system_ticks = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
    return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")


def wait_until_idle(pid: int, poll_seconds: float = IDLE_POLL_SECONDS) -> None:
    """Wait until `pid` uses no CPU for `poll_seconds`, so that background work does not overlap the next timing."""
    previous_seconds = None
    while (cpu_seconds := read_cpu_seconds(pid)) != previous_seconds:
        previous_seconds = cpu_seconds
        time.sleep(poll_seconds)


def measure_disk_bytes(directory: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in directory.rglob("*"))


def format_quantity(value: float, unit: str) -> str:
    if unit == "bytes":
        return f"{value / 1e6:,.0f} MB"
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.1f} ms"
