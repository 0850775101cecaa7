"""Calls a feature as its users do, by route or by command, and watches the memory that the system gives it."""

import asyncio
import ctypes
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

import psutil
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from server import PromptServer

from harness.install import ROOT

from .measuring import Work


class Finished(NamedTuple):
    peak: int  # the most bytes that the process had resident


def command(name: str, *arguments: object) -> Work:
    """`python -m stagewright NAME ...`, from the start of its process to the end."""

    def run() -> Finished:
        line = [sys.executable, "-m", "stagewright", name, *map(str, arguments)]
        with tempfile.TemporaryFile() as log:
            process = psutil.Popen(line, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=log)
            peak = _most_resident(process, lambda: process.poll() is None)
            if process.wait():
                log.seek(0)
                raise ValueError(f"{name} failed: {log.read().decode(errors='replace')[-2000:]}")
        return Finished(peak)

    return run


def release_free_memory() -> None:
    """glibc keeps what an earlier job freed, and a job that fits in that would seem to need nothing."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def resident_peak(work: Work) -> int:
    """Bytes. A command's whole process, or how far this process grows. It sees numpy's and Pillow's memory too."""
    process, running = psutil.Process(), True
    before = process.memory_info().rss
    with ThreadPoolExecutor(1) as pool:
        watch = pool.submit(_most_resident, process, lambda: running)
        try:
            result = work()
            after = process.memory_info().rss
        finally:
            running = False
    return result.peak if isinstance(result, Finished) else max(watch.result(), after, before) - before


def _most_resident(process: Any, running: Callable[[], bool]) -> int:
    most = 0
    with suppress(psutil.NoSuchProcess):
        while running():
            most = max(most, process.memory_info().rss)
            time.sleep(0.004)
    return most


def post(path: str, body: str) -> Work:
    """A request to one of the pack's routes, which this process serves on loopback, and its answer."""

    async def ask() -> Any:
        application = web.Application()
        application.add_routes(route for route in PromptServer.instance.routes if "/stagewright/" in route.path)
        async with TestClient(TestServer(application), raise_for_status=True) as client:
            answer = await (await client.post(path, data=body)).json()
        if "error" in answer:
            raise ValueError(answer["error"])
        return answer

    return lambda: asyncio.run(ask())
