"""The training loop, for one process or for several that torch.distributed has joined."""

import hashlib
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torch.distributed as distributed
from torch import Tensor

from ..errors import StagewrightError
from ..graphvid.adapter import Adapter
from ..graphvid.card import Card, Design, Provenance, Sizes
from ..graphvid.fingerprints import differing
from . import pictures, run_folder
from .dataset import Dataset, Example
from .disk import saving_into
from .objective import draw, flow_losses
from .settings import Recipe, Settings
from .trainee import Backbone, Trainee
from .validation import generate, validation_loss

_CALIBRATION_CLIPS = 512
_WARM_UP, _COOL_DOWN = 0.05, 0.4  # shares of the steps
Decode = Callable[[Tensor], Tensor]  # [C, T, H, W] -> [F, height, width, 3]


def check_fits(dataset: Dataset, design: Design) -> None:
    crowded = max(dataset.index.clips, key=lambda entry: entry.objects)
    if crowded.objects > design.max_nodes:
        raise StagewrightError(
            f"max_nodes is {design.max_nodes}, and {crowded.source} has {crowded.objects} objects. Raise max_nodes."
        )


class Run:
    def __init__(
        self, backbone: Backbone, dataset: Dataset, settings: Settings, folder: Path, start: Adapter | None = None
    ) -> None:
        """Resumes what `folder` holds. A new run starts from the adapter `start`, if there is one."""
        self.dataset, self.settings, self.folder = dataset, settings, folder
        together = distributed.is_available() and distributed.is_initialized()
        self.rank, self.processes = (distributed.get_rank(), distributed.get_world_size()) if together else (0, 1)
        order = np.random.default_rng(settings.seed).permutation(len(dataset)).tolist()
        held_out = min(settings.validation_clips, len(dataset) // 10)
        # Too few clips to spare one: the validation clip is then one that it trains on.
        self.clips, self.validation = order[held_out:], order[: held_out or min(settings.validation_clips, 1)]
        self.trainee = Trainee(backbone, self._sizes(backbone), settings.checkpointing, settings.seed)
        self._set_first_weights(start)
        parameters = list(self.trainee.parameters.values())
        # One buffer, so that processes exchange it in one call, whichever parameters their clips reached.
        self.gradients = torch.zeros(sum(map(torch.numel, parameters)), device=backbone.device)
        for parameter, part in zip(parameters, self.gradients.split(list(map(torch.numel, parameters))), strict=True):
            parameter.grad = part.view_as(parameter)
        self.optimiser = torch.optim.AdamW(parameters, betas=(0.9, 0.99), fused=backbone.device.type == "cuda")
        self.stamp = run_folder.Stamp(
            recipe=Recipe(**settings.model_dump(include=set(Recipe.model_fields))),
            model=backbone.base,
            dataset=hashlib.sha256(" ".join(entry.key for entry in dataset.index.clips).encode()).hexdigest(),
            started_from=start.card.trained_on if start else None,
        )
        self._sound = True
        self.done = run_folder.resume(folder, self.stamp, self.trainee, self.optimiser)
        if self._total(torch.tensor(self.done, device=backbone.device)) != self.done * self.processes:
            raise StagewrightError(f"The machines see different states in {folder}. Use a folder that they all share.")

    def _set_first_weights(self, start: Adapter | None) -> None:
        if start:
            shaping = ("width", "layers", "rank", "alpha", "ablation")
            theirs, ours = dict(start.card.sizes), dict(self.trainee.sizes)
            if others := [f"{name} {theirs[name]}" for name in shaping if theirs[name] != ours[name]]:
                raise StagewrightError(f"start_from was trained with {', '.join(others)}. Set the same here.")
            if others := differing(start.card.trained_on.encoders, self.dataset.index.encoders):
                raise StagewrightError(f"dataset has another {others[0]} than start_from. Build it with the same one.")
            self.trainee.load(start.tensors)
        elif self.trainee.encoder:
            examples = [self.dataset[number] for number in self.clips[:_CALIBRATION_CLIPS]]
            prompts = torch.cat([example.prompt for example in examples])
            self.trainee.encoder.calibrate([example.graph for example in examples], prompts)

    def _sizes(self, backbone: Backbone) -> Sizes:
        graph, context_width = self.dataset[0].graph, backbone.base.context_width
        if graph.labels.shape[1] != context_width:
            raise StagewrightError(
                f"dataset was encoded by a text encoder of width {graph.labels.shape[1]}, and model reads width "
                f"{context_width}. Build it again with this model's own encoders."
            )
        design = self.settings.model_dump(include=set(Design.model_fields))
        return Sizes(
            **design, visual_width=graph.visual.shape[1], text_width=context_width, context_width=context_width
        )

    def _total(self, value: Tensor) -> Tensor:
        if self.processes > 1:
            distributed.all_reduce(value)
        return value

    def accumulate(self) -> float:
        """Leaves the next step's gradient in `gradients`, and returns its loss."""
        settings = self.settings
        mine = range(self.done * settings.batch + self.rank, (self.done + 1) * settings.batch, self.processes)
        self.gradients.zero_()
        total = self.gradients.new_zeros(())
        for start in range(0, len(mine), settings.micro_batch):
            draws = [draw(self.dataset, self.clips, settings, count) for count in mine[start:][: settings.micro_batch]]
            loss = flow_losses(self.trainee, draws, self.dataset.index.clip_format.fps).sum() / settings.batch
            loss.backward()
            total += loss.detach()
        self._total(self.gradients)
        return self._total(total).item()

    def step(self) -> float:
        loss = self.accumulate()
        norm = self.gradients.norm().item()
        self._sound = False  # if the step ends early from here on, the last save is better than these weights
        if not math.isfinite(loss + norm):
            raise StagewrightError(
                f"The loss stopped being a number at step {self.done + 1}. Start a run with a lower learning_rate."
            )
        self.gradients /= max(norm, 1.0)
        steps = self.settings.steps
        share = min((self.done + 1) / (_WARM_UP * steps), 1, (steps - self.done) / (_COOL_DOWN * steps))
        self.optimiser.param_groups[0]["lr"] = self.settings.learning_rate * share
        self.optimiser.step()
        self.done += 1
        self._sound = True
        return loss

    def adapter(self) -> Adapter:
        index, backbone = self.dataset.index, self.trainee.backbone
        trained_on = Provenance(
            model_name=backbone.name,
            model=backbone.base,
            encoders=index.encoders,
            clip_format=index.clip_format,
            dataset_name=self.dataset.folder.resolve().name,
            clips=len(self.clips),
            model_labelled_clips=sum(index.clips[number].model_labelled for number in self.clips),
            steps=self.done,
            batch=self.settings.batch,
            started_from=self.stamp.started_from,
        )
        card = Card(sizes=self.trainee.sizes, trained_on=trained_on)
        return Adapter(run_folder.ADAPTER, card, self.trainee.tensors())

    def train(self, progress: Callable[[int, float], None], decode: Decode | None = None) -> None:
        """Runs the steps that remain. Only the first process writes, and tells `progress` the steps done and loss."""
        if self.rank > 0:
            while self.done < self.settings.steps:
                self.step()
            return
        with saving_into(self.folder):
            self._train_and_save(progress, decode)

    def _train_and_save(self, progress: Callable[[int, float], None], decode: Decode | None) -> None:
        log, saved = run_folder.LossLog(self.folder, self.done), 0
        fps, examples = self.dataset.index.clip_format.fps, [self.dataset[number] for number in self.validation]
        try:
            while self.done < self.settings.steps:
                loss = self.step()
                due = self.done % self.settings.save_every == 0 or self.done == self.settings.steps
                extra = {"validation_loss": validation_loss(self.trainee, examples, fps)} if due and examples else {}
                log.add({"step": self.done, "loss": loss, **extra})
                if due:
                    saved = self._save(log)
                if due and decode:
                    self._film(examples, fps, decode)
                progress(self.done, loss)
        finally:
            # So that Cancel loses no step, and a run that was killed during its last save gets its adapter.
            if self.done > saved and self._sound:
                self._save(log)

    def _save(self, log: run_folder.LossLog) -> int:
        stamp = self.stamp.model_copy(update={"step": self.done})
        run_folder.save_state(self.folder, stamp, self.trainee, self.optimiser)
        if log.rows:
            pictures.save(pictures.loss_plot(log.rows), self.folder / run_folder.PLOT)
        self.adapter().write(self.folder / run_folder.ADAPTER)
        return self.done

    def _film(self, examples: list[Example], fps: float, decode: Decode) -> None:
        for place, example in enumerate(examples, 1):
            pair = torch.cat([decode(example.latent.float()), decode(generate(self.trainee, example, fps))], dim=2)
            pictures.save_video(pair, fps, self.folder / "validation" / f"step-{self.done:06}-clip-{place}.webp")
