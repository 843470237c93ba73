"""The training loop that both models share."""

import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from tqdm import tqdm

from d2t.runtime.errors import D2TError
from d2t.train.checkpoint import FILE, Checkpoint, Tensors
from d2t.train.team import Team, join_team

Batch = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Task:
    """What to learn. `model(**batch)` returns the loss."""

    model: nn.Module
    start: Checkpoint  # gives the name, config, tokenizer and earlier runs; the weights are already in `model`
    pool: Callable[[random.Random], Sequence[Batch]]  # a few batches, drawn with that generator alone
    validation: Sequence[Batch]
    data: dict[str, Any]  # what the model learns from, as JSON; a run resumes only if this is unchanged
    rate_factor: Callable[[str], float] = lambda _name: 1.0  # scales a parameter's learning rate


@dataclass(frozen=True)
class Schedule:
    """The run ends at `minutes` or `steps`, whichever comes first."""

    minutes: float | None = None
    steps: int | None = None
    seed: int = 0
    learning_rate: float = 3e-4
    weight_decay: float = 0.01
    warmup_steps: int = 50
    inverse_square_root: bool = False  # decay as in Vaswani et al. (2017), not linearly to the end of the budget
    adafactor: bool = False  # at a constant rate with no weight decay, as in Raffel et al. (2020), in place of AdamW
    save_minutes: float = 3.0
    keep_every: int | None = None  # steps between the models that are kept beside the checkpoint


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    pool: int = 0
    used_of_pool: int = 0
    validation_loss: float | None = None


def train(task: Task, schedule: Schedule, out: Path) -> Progress:
    """Train until the budget is spent, saving to `out`. If `out` holds this same run, go on from there.

    Under torchrun a step takes a batch for each process, and all but the first process end here.
    """
    with join_team() as team:
        run = _Run(task, schedule, out, team)
        if (out / FILE).exists():
            run.resume()
        run.finish()
    if not team.leads:
        raise SystemExit
    return run.progress


class _Run:
    def __init__(self, task: Task, schedule: Schedule, out: Path, team: Team) -> None:
        out.mkdir(parents=True, exist_ok=True)
        self.task, self.schedule, self.out = task, schedule, out
        self.team, self.device = team, team.device
        self.model = task.model.to(self.device)
        self.shared_model = team.share(self.model)
        self.precision = _precision(self.device)
        # Small gradients would vanish in fp16. In any other precision this does nothing.
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=self.precision == torch.float16)
        self.parameters = {name: value for name, value in self.model.named_parameters() if value.requires_grad}
        groups = [
            {
                "params": [value],
                "factor": task.rate_factor(name),
                "weight_decay": schedule.weight_decay if value.ndim > 1 and not schedule.adafactor else 0.0,
            }
            for name, value in self.parameters.items()
        ]
        self.optimizer = (
            torch.optim.Adafactor(groups)
            if schedule.adafactor
            else torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        )
        self.progress = Progress()

    def finish(self) -> None:
        progress, saved_at = self.progress, self.progress.seconds
        began = time.monotonic() - progress.seconds
        layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        smoothed = None
        team = self.team
        with tqdm(total=1.0, initial=self._spent(), bar_format=layout, mininterval=2, disable=not team.leads) as bar:
            batches = self._batches()
            while self._spent() < 1:
                loss = self._step(list(islice(batches, team.size))[team.rank])
                smoothed = loss if smoothed is None else 0.98 * smoothed + 0.02 * loss
                progress.seconds = team.mean(time.monotonic() - began)
                is_due = self._spent() >= 1 or progress.seconds - saved_at >= 60 * self.schedule.save_minutes
                is_kept = bool(self.schedule.keep_every and progress.step % self.schedule.keep_every == 0)
                if (is_due or is_kept) and team.leads:
                    progress.validation_loss = self._validate()
                    self._save(keep=is_kept)
                    saved_at = progress.seconds
                shown = {"step": str(progress.step), "loss": smoothed, "validation": progress.validation_loss}
                bar.set_postfix(shown, refresh=False)
                bar.update(self._spent() - bar.n)

    def resume(self) -> None:
        saved = Checkpoint.load(self.out)
        if not saved.trainer_state or saved.task != self.task.start.task:
            raise D2TError(f"{self.out} holds another model. Choose another --out.")
        entry, wanted = asdict(Schedule()) | saved.training[-1], self._settings()
        if changed := [name for name in wanted if entry.get(name) != wanted[name]]:
            raise D2TError(
                f"{self.out} holds a run that differs in: {', '.join(changed)}. Repeat that run's command to resume "
                f"it, or train on from it with --init {self.out} and another --out."
            )
        self.model.load_state_dict(saved.weights)
        self.progress = Progress(**entry["progress"])
        for key, tensor in saved.trainer_state.items():
            name, slot = key.rsplit("/", 1)
            self.optimizer.state[self.parameters[name]][slot] = tensor.to(self.device)

    def _spent(self) -> float:
        """The share of the budget that is used."""
        by_steps = self.progress.step / (self.schedule.steps or math.inf)
        by_time = self.progress.seconds / 60 / (self.schedule.minutes or math.inf)
        return min(1.0, max(by_steps, by_time))

    def _learning_rate(self) -> float:
        if self.schedule.adafactor:
            return self.schedule.learning_rate
        warmed = (self.progress.step + 1) / self.schedule.warmup_steps
        decayed = warmed**-0.5 if self.schedule.inverse_square_root else 1.5 * (1 - self._spent())
        return self.schedule.learning_rate * min(warmed, decayed, 1.0)

    def _batches(self) -> Iterator[Batch]:
        progress = self.progress
        while True:
            batches = self.task.pool(random.Random(f"{self.schedule.seed} {progress.pool}"))
            for batch in batches[progress.used_of_pool :]:
                progress.used_of_pool += 1
                yield batch
            progress.pool, progress.used_of_pool = progress.pool + 1, 0

    def _step(self, batch: Batch) -> float:
        # Dropout depends on the seed and the step alone, so a resumed run needs no generator state.
        torch.manual_seed(random.Random(f"{self.schedule.seed} step {self.progress.step}").getrandbits(63))
        self.model.train()
        loss = self._loss(self.shared_model, batch)
        if not math.isfinite(mean_loss := self.team.mean(loss.item())):
            raise D2TError(f"The loss overflowed at step {self.progress.step}. Try a lower --learning-rate.")
        self.scaler.scale(loss).backward()
        self.scaler.unscale_(self.optimizer)
        nn.utils.clip_grad_norm_(self.parameters.values(), 1.0)
        for group in self.optimizer.param_groups:
            group["lr"] = self._learning_rate() * group["factor"]
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()
        self.progress.step += 1
        return mean_loss

    def _loss(self, model: nn.Module, batch: Batch) -> torch.Tensor:
        # On a CPU the fused attention's backward pass is many times slower than the plain one for short texts.
        attention = sdpa_kernel(SDPBackend.MATH) if self.device.type == "cpu" else nullcontext()
        with attention, torch.autocast(self.device.type, self.precision, enabled=self.precision is not None):
            return model(**{name: tensor.to(self.device) for name, tensor in batch.items()})

    @torch.no_grad()
    def _validate(self) -> float | None:
        self.model.eval()
        losses = [self._loss(self.model, batch).item() for batch in self.task.validation]
        return sum(losses) / len(losses) if losses else None

    def _settings(self) -> dict[str, Any]:
        settings = asdict(self.schedule)
        del settings["save_minutes"], settings["keep_every"]
        return settings | {"data": self.task.data}

    def _save(self, *, keep: bool) -> None:
        state: Tensors = {
            f"{name}/{slot}": tensor
            for name, value in self.parameters.items()
            for slot, tensor in self.optimizer.state[value].items()
        }
        machine = {"device": self.device.type, "processes": self.team.size}
        entry = self._settings() | machine | {"progress": asdict(self.progress)}
        start = self.task.start
        model = replace(start, weights=self.model.state_dict(), training=[*start.training, entry], trainer_state={})
        if keep:
            model.save(self.out / f"step-{self.progress.step}")
        replace(model, trainer_state=state).save(self.out)


def _precision(device: torch.device) -> torch.dtype | None:
    """Of products; weights stay in fp32. Emulated bf16 is over 100 times slower, so only the hardware's own counts."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    features = torch.cpu.get_capabilities()
    return torch.bfloat16 if features.get("avx512_bf16") or features.get("amx_bf16") else None
