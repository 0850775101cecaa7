"""Retrains the miniature LTX-Video, its GraphVid adapter and the benchmark's ablations, as the shipped ones were."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness.install import ROOT, enter_environment

ABLATIONS = ROOT / "benchmarks" / "graphvid" / "ablations"
COMMON = "--loader sandbox.ltx.models:load --width 192 --rank 32 --dropout 0.05 --no-checkpointing"
# Each stage's data set (seeds of 5,000 clips, share with twins), steps and options. The first is the paper's method.
STAGES = {
    "first": (range(5), 0.45, 1400, "--batch 64 --micro-batch 64 --learning-rate 1e-3 --pure-noise 0.6 --no-marks"),
    "second": ([10], 0.7, 400, "--batch 8 --micro-batch 8 --learning-rate 5e-4 --pure-noise 0.8"),
}
CAPTIONED = {"graphs": 0.15, "captions": 1.0}
# Each adapter's data, ablation and further options.
ADAPTERS = {
    ROOT / "sandbox" / "ltx" / "adapters" / "sandbox_shapes.safetensors": ("graphs", "none", ""),
    ABLATIONS / "sandbox_no_marks.safetensors": ("graphs", "none", "--no-marks"),
    ABLATIONS / "sandbox_no_edges.safetensors": ("graphs", "no-edges", ""),
    ABLATIONS / "sandbox_text_only.safetensors": ("captions", "no-graph", ""),
}


def make_model_and_data(work: Path, scale: float) -> None:
    from stagewright.host.standalone import start_comfyui

    start_comfyui(None, cpu=False)
    from sandbox.ltx import codec, datasets, models
    from sandbox.ltx.pretrain import pretrain
    from stagewright.host.graphvid.models import encoders_of

    clip = models.load_clip()
    pretrain(clip, models.WEIGHTS, round(5664 * scale), batch=96, episodes=round(150_000 * scale), seed=0)
    for stage, (seeds, twins, _, _) in STAGES.items():
        for data, share in CAPTIONED.items():
            encoders = encoders_of(clip, codec.Codec())
            datasets.write_dataset(work / f"{data}-{stage}", encoders, round(5000 * scale), seeds, share, twins)


def train_adapter(work: Path, target: Path, scale: float) -> None:
    """Through the `train` command. Adapters that share a first stage find it finished."""
    data, ablation, further = ADAPTERS[target]
    start: list[str | Path] = []
    for stage, (_, _, steps, options) in STAGES.items():
        run = work / (target.stem if start else ablation)
        options += f" {COMMON} --steps {max(round(steps * scale), 1)} --ablation {ablation} {further}"
        command = [
            sys.executable,
            "-m",
            "stagewright",
            "train",
            work / f"{data}-{stage}",
            run,
            *options.split(),
            *start,
        ]
        subprocess.run(command, cwd=ROOT, check=True)
        start = ["--start-from", run / "adapter.safetensors"]
    shutil.copyfile(start[1], target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a new folder for 4 GB of data sets and runs")
    parser.add_argument("--scale", type=float, default=1.0, help="of the steps and clips, for a rehearsal")
    arguments = parser.parse_args()
    if arguments.work.exists():
        parser.error(f"{arguments.work} exists, and its runs would belong to the old model. Name a new folder.")
    enter_environment()
    make_model_and_data(arguments.work.resolve(), arguments.scale)
    for target in ADAPTERS:
        train_adapter(arguments.work.resolve(), target, arguments.scale)


if __name__ == "__main__":
    main()
