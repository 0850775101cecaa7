import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from graphvid import tiny

from harness.inprocess import pack_module, run_node
from harness.install import ROOT, comfyui_path
from stagewright.cli import main
from stagewright.errors import StagewrightError
from stagewright.graphvid.adapter import read_adapter
from stagewright.host.graphvid.backbone import trainable
from stagewright.host.graphvid.training import train
from stagewright.training.dataset import Dataset
from stagewright.training.loop import Run
from stagewright.training.objective import draw, flow_losses

ENVIRONMENT = {**os.environ, "OMP_NUM_THREADS": "1", "COMFYUI_PATH": str(comfyui_path())}


def command(out, **changes):
    options = [f"--{name.replace('_', '-')}={value}" for name, value in (tiny.SETTINGS | changes).items()]
    return ["train", str(tiny.dataset_folder()), str(out), "--cpu", f"--model={tiny.checkpoint()}", *options]


def train_here(out, progress=lambda *_: None, start=None, dataset=None, **changes):
    dataset = Dataset(dataset or tiny.dataset_folder())
    train(tiny.model(), None, dataset, tiny.settings(**changes), out, progress, start)
    return outcome(out)


def outcome(out):
    losses = [json.loads(line)["loss"] for line in (out / "loss.jsonl").read_text().splitlines()]
    return read_adapter(out / "adapter.safetensors").tensors, losses


def awake(backbone, folder, **changes):
    """A run in which no weight is still at zero, so that gradients reach everywhere."""
    run = Run(backbone, Dataset(tiny.dataset_folder()), tiny.settings(batch=6, dropout=0, **changes), folder)
    generator = torch.Generator().manual_seed(0)
    for parameter in run.trainee.parameters.values():
        parameter.data += 0.1 * torch.randn(parameter.shape, generator=generator)
    return run


def gradients(folder, precision="fp32", **changes):
    with trainable(tiny.model(), precision) as backbone:
        run = awake(backbone, folder, **changes)
        run.accumulate()
        unreached = [name for name, parameter in run.trainee.parameters.items() if not parameter.grad.any()]
        assert unreached == ["graph_encoder.action.linear.weight"]  # the only action, once centred, is zero
        return run.gradients.clone()


def test_gradients_are_the_same_with_checkpointing_and_with_accumulation(tmp_path):
    plain = gradients(tmp_path, checkpointing=False, micro_batch=6)
    torch.testing.assert_close(gradients(tmp_path, checkpointing=True, micro_batch=6), plain, atol=1e-7, rtol=1e-5)
    torch.testing.assert_close(gradients(tmp_path, checkpointing=True, micro_batch=4), plain, atol=1e-6, rtol=1e-4)
    assert torch.cosine_similarity(gradients(tmp_path, "bf16", micro_batch=6), plain, dim=0) > 0.99


@pytest.mark.parametrize("checkpointing", [False, True])
def test_gradients_match_finite_differences(tmp_path, checkpointing):
    with trainable(tiny.model(), "fp32") as backbone:
        run = awake(backbone, tmp_path, checkpointing=checkpointing, micro_batch=6)
        run.accumulate()
        draws = [draw(run.dataset, run.clips, run.settings, count) for count in range(6)]
        for part in ("blocks.0.attn1", "blocks.0.attn2", "blocks.1", "graph_encoder"):
            chosen = [parameter for name, parameter in run.trainee.parameters.items() if part in name]
            slope = torch.cat([parameter.grad.flatten() for parameter in chosen]).norm().item()
            losses = []
            with torch.no_grad():
                for distance in (0.02, -0.04, 0.02):  # along the gradient, against it, and back
                    for parameter in chosen:
                        parameter += parameter.grad * distance / slope
                    losses.append(flow_losses(run.trainee, draws, tiny.SIZE.fps).double().mean().item())
            assert (losses[0] - losses[1]) / 0.04 == pytest.approx(slope, rel=3e-3)


def test_two_processes_match_one(tmp_path):
    changes = {"batch": 3, "steps": 4, "learning_rate": 1e-3}
    dataset = Dataset(tiny.dataset_folder())
    with trainable(tiny.model(), "fp32") as backbone:
        run = Run(backbone, dataset, tiny.settings(**changes), tmp_path / "one")
        edges = [len(draw(dataset, run.clips, run.settings, count).condition.graph.ends) for count in range(12)]
        assert {any(edges[first : first + 3]) for first in range(0, 12, 3)} == {True, False}
        run.train(lambda *_: None)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    launcher += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "-m", "stagewright"]
    subprocess.run([*launcher, *command(tmp_path / "two", **changes)], cwd=ROOT, env=ENVIRONMENT, check=True)
    torch.testing.assert_close(outcome(tmp_path / "two"), outcome(tmp_path / "one"), atol=2e-5, rtol=1e-5)


def test_a_killed_run_resumes_exactly(tmp_path, capsys):
    changes, killed = {"steps": 40, "save_every": 7, "batch": 2, "validation_clips": 0}, tmp_path / "killed"
    threads, log = torch.get_num_threads(), killed / "loss.jsonl"
    with subprocess.Popen(
        [sys.executable, "-m", "stagewright", *command(killed, **changes)], cwd=ROOT, env=ENVIRONMENT
    ) as process:
        while process.poll() is None and not (log.exists() and log.read_text().count("\n") >= 9):
            time.sleep(0.005)
        process.kill()
    assert 0 < read_adapter(killed / "adapter.safetensors").card.trained_on.steps < 40
    torch.set_num_threads(1)  # as in the killed process: the number of threads changes the order of sums
    try:
        assert main(command(killed, **changes)) == 0
        torch.testing.assert_close(outcome(killed), train_here(tmp_path / "whole", **changes), atol=0, rtol=0)
    finally:
        torch.set_num_threads(threads)
    assert capsys.readouterr().out.strip() == str(killed / "adapter.safetensors")


def test_cancel_loses_no_step(tmp_path):
    import comfy.model_management

    def cancel(done, _):
        comfy.model_management.interrupt_current_processing(done == 3)

    with pytest.raises(comfy.model_management.InterruptProcessingException):
        train_here(tmp_path / "cancelled", cancel)
    assert not comfy.model_management.in_training
    resumed = []
    made = train_here(tmp_path / "cancelled", lambda done, _: resumed.append(done))
    assert resumed == [4]
    torch.testing.assert_close(made, train_here(tmp_path / "whole"), atol=0, rtol=0)


def test_a_run_that_diverges_keeps_its_last_save(tmp_path):
    dataset = Dataset(tiny.dataset_folder())

    def spoil(done, _):
        for number in range(len(dataset) * (done == 3)):
            dataset[number].latent.fill_(torch.nan)

    with pytest.raises(StagewrightError, match="stopped being a number at step 4"):
        train(tiny.model(), None, dataset, tiny.settings(save_every=2), tmp_path, spoil)
    assert read_adapter(tmp_path / "adapter.safetensors").card.trained_on.steps == 2


def test_a_folder_keeps_its_run_and_another_can_start_from_it(tmp_path):
    first, _ = train_here(tmp_path / "first", steps=1)
    with pytest.raises(StagewrightError, match=r"made with rank 4, batch 4\. Go back"):
        train_here(tmp_path / "first", rank=2, batch=1)
    with pytest.raises(StagewrightError, match="another data set"):
        train_here(tmp_path / "first", dataset=tiny.write_dataset(tmp_path / "data", clips=2))
    start = tmp_path / "first" / "adapter.safetensors"
    second, _ = train_here(tmp_path / "second", start=start, steps=1, learning_rate=1e-9, seed=1)
    torch.testing.assert_close(second, first)
    assert read_adapter(tmp_path / "second" / start.name).card.trained_on.started_from.steps == 1
    with pytest.raises(StagewrightError, match="start_from was trained with rank 4"):
        train_here(tmp_path / "third", start=start, rank=2)
    (tmp_path / "first" / "resume.state").unlink()
    with pytest.raises(StagewrightError, match="holds an adapter"):
        train_here(tmp_path / "first")


def test_conditions_are_dropped_and_every_clip_is_seen_once_an_epoch():
    dataset, recipe = Dataset(tiny.dataset_folder()), tiny.settings(dropout=0.25, pure_noise=0.5)
    draws = [draw(dataset, range(6), recipe, count) for count in range(600)]
    dropped = [item for item in draws if not item.condition.graph_shown]
    assert len(dropped) == pytest.approx(150, abs=35)
    assert all(item.condition.prompt is dataset.blank_prompt for item in dropped)
    assert sum(item.logit == float("inf") for item in draws) == pytest.approx(300, abs=40)
    assert all(len({id(item.latent) for item in draws[first : first + 6]}) == 6 for first in range(0, 600, 6))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"max_nodes": 1}, "0.mp4 has 2 objects"),
        ({"rank": 0}, "rank is 0"),
        ({"model": "no.ckpt"}, "not a safetensors"),
    ],
)
def test_the_command_names_what_is_wrong(tmp_path, capsys, changes, words):
    assert main(command(tmp_path, **changes)) == 1
    assert words in capsys.readouterr().err


def test_the_node_learns_and_leaves_the_users_model_alone():
    import folder_paths

    tiny.write_dataset(Path(folder_paths.get_folder_paths("datasets")[0]) / "pets", clips=2)
    model = tiny.model()
    before = {name: tensor.clone() for name, tensor in model.model.state_dict().items()}
    inputs = {"model": model, "vae": tiny.vae(), "dataset": "pets", **tiny.SETTINGS, "batch": 2, "save_every": 5}
    plot = run_node("StagewrightGraphVidTrain", name="first try", **inputs | {"steps": 15})[0]
    torch.testing.assert_close(dict(model.model.state_dict()), before, atol=0, rtol=0)
    folders = pack_module("stagewright.host.graphvid.folders")
    folder = folders.run_path("first try")
    rows = map(json.loads, (folder / "loss.jsonl").read_text().splitlines())
    held_out = [row["validation_loss"] for row in rows if "validation_loss" in row]
    assert held_out == sorted(held_out, reverse=True) and len(held_out) == 3
    assert plot.shape == (1, 450, 800, 3) and len(list(folder.glob("validation/*.webp"))) == 3
    assert [name for name in folders.adapter_names() if "first try" in name] == ["first try/adapter.safetensors"]
    for wrong in ({"name": "../up"}, {"name": "x", "dataset": str(tiny.dataset_folder())}):
        with pytest.raises(ValueError, match=r"name is|not in ComfyUI's datasets"):
            run_node("StagewrightGraphVidTrain", **inputs | wrong)


def test_training_sees_the_loras_on_the_users_model(tmp_path):
    import comfy.sd

    lora = {name: tensor for name, tensor in train_here(tmp_path)[0].items() if "blocks.0.attn1.to_q" in name}
    model = comfy.sd.load_lora_for_models(tiny.model(), None, lora, 1, 0)[0]
    down, up, alpha = (next(lora[name] for name in lora if part in name) for part in ("_A", "_B", "alpha"))
    with trainable(model, "fp32") as backbone:
        stock = model.model.diffusion_model.transformer_blocks[0].attn1.to_q.weight
        torch.testing.assert_close(backbone.blocks[0].attn1.to_q.weight.data, stock + up @ down * alpha / len(down))
