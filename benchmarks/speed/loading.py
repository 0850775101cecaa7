"""Loading the pack, in a process of its own in which ComfyUI has just loaded its own nodes."""

import asyncio
import importlib
import json
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from harness.install import ROOT, comfyui_path

if TYPE_CHECKING:
    from .measuring import Bench, Row

# ComfyUI imports some of these itself, cv2 for SAM 3. They are barred while the pack loads, so that this hides nothing.
HEAVY = ("accelerate", "cv2", "llguidance", "peft", "torch_geometric")


def measure_loading(cpu_time: bool = False) -> dict[str, Any]:
    command = [sys.executable, "-m", __name__, "process_time" if cpu_time else "perf_counter"]
    finished = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, errors="replace")
    if finished.returncode:
        raise ValueError(f"The pack did not load without {', '.join(HEAVY)}:\n{finished.stderr[-2000:]}")
    return json.loads(finished.stdout.splitlines()[-1])


def rows(bench: "Bench") -> Iterator["Row"]:
    from .measuring import Record, row

    if cases := [case for case in ("load", "load/first") if bench.wants(case)]:
        found = measure_loading(bench.cpu_time)
        for case in cases:
            yield row(
                case, f"new packages: {', '.join(found['packages']) or 'none'}", Record(found["peak"], found[case])
            )


async def _load_repeatedly(clock: Any, home: str) -> dict[str, Any]:
    sys.path.insert(0, str(comfyui_path()))
    importlib.import_module("comfy.options").enable_args_parsing()
    sys.argv = ["comfyui", "--cpu", "--base-directory", home]
    nodes = importlib.import_module("nodes")
    importlib.import_module("server").PromptServer(asyncio.get_running_loop())
    await nodes.init_extra_nodes(init_custom_nodes=False, init_api_nodes=False)
    sys.modules.update(dict.fromkeys(HEAVY))  # type: ignore[arg-type]
    before = set(sys.modules)
    sys.pycache_prefix, sys.dont_write_bytecode = home, False  # so the first load compiles, as after an install

    async def load() -> float:
        for name in set(sys.modules) - before:
            del sys.modules[name]
        start = clock()
        if not await nodes.load_custom_node(str(ROOT)):
            sys.exit(1)
        return clock() - start

    seconds = [await load() for _ in range(6)]
    tracemalloc.start()
    await load()
    pack = nodes.NODE_CLASS_MAPPINGS["StagewrightPreview"].__module__
    new, old = ({name.partition(".")[0] for name in names} for names in (sys.modules, {pack, *before}))
    packages, peak = sorted(new - old - sys.stdlib_module_names), tracemalloc.get_traced_memory()[1]
    return {"load/first": seconds[:1], "load": seconds[1:], "packages": packages, "peak": peak}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        print(json.dumps(asyncio.run(_load_repeatedly(getattr(time, sys.argv[1]), folder))))
