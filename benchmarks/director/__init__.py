"""How often the director's plans are right, and how long one takes beside MOVi's frame-by-frame format."""

import argparse
import json
import random
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from stagewright.director import METHODS, Brief, direct, open_llm
from stagewright.director.builtin import LocalModel
from stagewright.director.chat import Llm
from stagewright.director.profiles import default_path
from stagewright.errors import StagewrightError
from stagewright.formats import import_scene
from stagewright.scene import Scene, solve

from . import facts, lvd

Row = dict[str, Any]
PARTS = ("lvd", "development", "held_out", "time")
_FRAMES, _TIMED_PROMPTS = 25, 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, help="LVD's cache of GPT-3.5 replies, or its folder; else LVD is left out")
    parser.add_argument("--llm", default="smollm2-360m", help="a built-in model or a profile")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--method", choices=METHODS, default=METHODS[0], help="the planner to score")
    parser.add_argument("--sample", type=int, help="plan only this many prompts of each set, drawn by the seed")


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    replies = _read_replies(arguments.data) if arguments.data and "lvd" in arguments.parts else {}
    if replies:
        yield from _score_replies(replies)
    with open_llm(arguments.llm, default_path()) as llm:
        if replies:
            yield from _score_lvd(llm, replies, arguments)
        for part in ("development", "held_out"):
            if part in arguments.parts:
                yield _score_free(llm, part, arguments)
        if "time" in arguments.parts:
            yield from _time(llm, arguments.seed)


def _read_replies(path: Path) -> dict[str, list[str]]:
    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    if len(files) != 1:
        raise ValueError(f"--data {path} holds {len(files)} JSON files. Name LVD's cache itself.")
    return json.loads(files[0].read_bytes())


def _plan(llm: Llm, prompt: str, method: str, seed: int) -> Scene:
    """A plan that fails is an empty scene, and so is wrong."""
    try:
        return direct(Brief(prompt, method, seed), lambda: nullcontext(llm))
    except StagewrightError as error:
        print(f"{prompt}: {error}", file=sys.stderr)
        return Scene(objects=())


def _drawn(items: list[Any], arguments: argparse.Namespace) -> list[Any]:
    return random.Random(arguments.seed).sample(items, min(arguments.sample or len(items), len(items)))


def _task_rows(method: str, marks: dict[str, list[bool]]) -> Iterator[Row]:
    rows: list[Row] = [
        {"case": f"lvd/{task}", "method": method, "right": statistics.fmean(marks[task]), "cases": len(marks[task])}
        for task in lvd.TASKS
        if marks[task]
    ]
    yield from rows
    mean = statistics.fmean(row["right"] for row in rows)
    yield {"case": "lvd/mean", "method": method, "right": mean, "cases": sum(map(len, marks.values()))}


def _score_replies(replies: dict[str, list[str]]) -> Iterator[Row]:
    """Checks the importer and the scorer at once: these rows should be the published GPT-3.5 column."""
    marks: dict[str, list[bool]] = defaultdict(list)
    for prompt, texts in replies.items():
        task, is_right = lvd.task_of(prompt)
        marks[task] += [is_right(solve(import_scene(text, lvd.CANVAS, prompt), lvd.FRAMES)) for text in texts]
    yield from _task_rows("gpt-3.5 replies", marks)


def _score_lvd(llm: Llm, replies: dict[str, list[str]], arguments: argparse.Namespace) -> Iterator[Row]:
    """Each prompt is planned once and counts once for each of its replies, as in the published scores."""
    marks: dict[str, list[bool]] = defaultdict(list)
    unasked = []
    for prompt in _drawn(list(replies), arguments):
        task, is_right = lvd.task_of(prompt)
        motion = solve(_plan(llm, prompt, arguments.method, arguments.seed), lvd.FRAMES)
        marks[task] += [is_right(motion)] * len(replies[prompt])
        if task != "visibility":
            unasked.append(not all(facts.in_view(motion, index).all() for index in range(len(motion.boxes))))
        if not marks[task][-1]:
            print(f"wrong: {prompt}", file=sys.stderr)
    *tasks, mean = _task_rows(arguments.method, marks)
    yield from tasks
    yield mean | {"unasked": sum(unasked)}


def _score_free(llm: Llm, part: str, arguments: argparse.Namespace) -> Row:
    found = []
    for prompt, wanted in _drawn(facts.read_prompts(Path(__file__).with_name(f"{part}.txt")), arguments):
        found.append(list(facts.faults(solve(_plan(llm, prompt, arguments.method, arguments.seed), _FRAMES), wanted)))
        if found[-1] and part == "development":  # the other set's faults are not shown, so that none is tuned away
            print(f"wrong: {prompt} ({'; '.join(found[-1])})", file=sys.stderr)
    right, unasked = statistics.fmean(not faults for faults in found), sum(facts.UNASKED in faults for faults in found)
    return {"case": f"free/{part}", "method": arguments.method, "right": right, "cases": len(found), "unasked": unasked}


def _time(llm: Llm, seed: int) -> Iterator[Row]:
    """Interleaved. A first plan also reads its examples, as every run of the node does; a later one has them read."""
    prompts = random.Random(seed).sample(facts.read_prompts(Path(__file__).with_name("held_out.txt")), _TIMED_PROMPTS)
    seconds: dict[tuple[str, str], float] = defaultdict(float)
    for index, (prompt, _) in enumerate(prompts):
        case = "first" if index % 2 == 0 else "later"
        if case == "first" and isinstance(llm, LocalModel):
            llm.memory.clear()
        for method in METHODS:
            started = time.perf_counter()
            _plan(llm, prompt, method, seed)
            seconds[case, method] += (time.perf_counter() - started) / (len(prompts) / 2)
    for (case, method), mean in seconds.items():
        yield {"case": f"time/{case}", "method": method, "seconds": mean, "ratio": mean / seconds[case, "MOVi"]}
