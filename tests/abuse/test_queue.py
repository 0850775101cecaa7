"""Many queued workflows, of which some are deleted, some cancelled as they run, and some wrong."""

import random
import time

import psutil
import pytest
from abuse.scenes import pair
from abuse.wiring import PATIENCE, takers, workflow

from harness.server import ServerError

FATES = {"runs": 5, "deleted": 1, "cancelled": 3, "wrong": 1}  # in tenths


def endure(server, info, count, rng):
    names, fates = takers(info), {}
    for fate in rng.sample(list(FATES), count, counts=[count * tenths // 10 for tenths in FATES.values()]):
        scene = "{" if fate == "wrong" else pair(box=(rng.uniform(0, 0.2), 0.4, 0.3, 0.7))
        if fate == "cancelled":  # far too long to end by itself
            prompt = workflow(info, rng.choice(["StagewrightAttention", "StagewrightGraphVidApply"]), scene)
            prompt["sampler"]["inputs"]["steps"] = 10_000
        else:
            prompt = workflow(info, rng.choice(names), scene)
        fates[prompt_id := server.queue(prompt)] = fate
    server.http.post("/queue", json={"delete": [prompt_id for prompt_id, fate in fates.items() if fate == "deleted"]})
    for prompt_id, fate in fates.items():
        if fate == "runs":
            server.wait(prompt_id, PATIENCE)
        elif fate == "wrong":
            with pytest.raises(ServerError, match="not valid JSON"):
                server.wait(prompt_id, PATIENCE)
        elif fate == "cancelled":
            while not server.http.get(f"/history/{prompt_id}").json():
                time.sleep(rng.uniform(0, 0.3))
                server.http.post("/interrupt", json={"prompt_id": prompt_id})
            with pytest.raises(ServerError, match="cancelled"):
                server.wait(prompt_id)


def settled_memory(server, info):
    """With ComfyUI's own caches emptied and one small workflow run."""
    server.http.post("/history", json={"clear": True})
    server.http.post("/free", json={"free_memory": True})
    for _ in range(2):  # the flag is read after a run
        server.run(workflow(info, "StagewrightPreview", pair()))
    return psutil.Process(server.process.pid).memory_info().rss


@pytest.mark.parametrize("count", [10, pytest.param(200, marks=pytest.mark.slow)])
def test_the_server_ends_each_as_it_should_and_its_memory_stays_flat(capped, count):
    info, rng = capped.http.get("/object_info").json(), random.Random(0)
    for name in takers(info):  # so that all is imported
        capped.run(workflow(info, name, pair()))
    before = settled_memory(capped, info)
    endure(capped, info, count, rng)
    grown = settled_memory(capped, info) - before
    print(f"{before / 2**20:.0f} MB, and {grown / 2**20:+.0f} MB after {count} workflows")
    assert grown < 100 * 2**20  # one kept text encoder would be 140 MB
