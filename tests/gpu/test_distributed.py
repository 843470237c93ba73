"""Mixed precision and torchrun, on a model small enough to work out by other means. Run as a script, it trains it."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from tokenizers import Tokenizer, models

from d2t.train import trainer
from d2t.train.checkpoint import Checkpoint
from d2t.train.trainer import Schedule, Task, train

SCHEDULE = Schedule(steps=6, learning_rate=0.05, warmup_steps=1)


class Line(torch.nn.Module):
    def __init__(self, weight):
        super().__init__()
        torch.manual_seed(0)
        self.used, self.switched_off, self.weight = torch.nn.Linear(4, 1), torch.nn.Linear(4, 1), weight

    def forward(self, points):
        return self.weight * (self.used(points)[:, 0].float() - points.sum(1)).square().mean()


def fit(out, batches_a_pool, loss_weight=1.0):
    def pool(generator):
        points = torch.tensor([[generator.gauss() for _ in range(4)] for _ in range(32)])
        return [{"points": part} for part in points.chunk(batches_a_pool)]

    start = Checkpoint("line", {}, Tokenizer(models.BPE()), {})
    train(Task(Line(loss_weight), start, pool, [{"points": torch.eye(4)}], {}), SCHEDULE, out)
    return Checkpoint.load(out)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_two_processes_learn_what_one_does_from_batches_of_twice_the_size(device, tmp_path):
    if device == "gpu" and torch.cuda.device_count() < 2:
        pytest.skip("PyTorch finds fewer than two GPUs")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"} | ({"CUDA_VISIBLE_DEVICES": ""} if device == "cpu" else {})
    command = [sys.executable, "-m", "torch.distributed.run", *options, __file__, tmp_path / "two"]
    finished = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.count("Trained") == 1
    two, one = Checkpoint.load(tmp_path / "two"), fit(tmp_path / "one", batches_a_pool=2)
    assert two.training[-1]["processes"] == 2
    exact = trainer._precision(torch.device(one.training[-1]["device"])) is None
    torch.testing.assert_close(two.weights, one.weights, atol=1e-5 if exact else 0.02, rtol=0)
    assert (two.weights["used.weight"] - Line(1).used.weight).abs().min() > 0.05


@pytest.mark.parametrize("precision", [torch.float16, torch.bfloat16])
def test_mixed_precision_keeps_small_gradients_and_fp32_weights(precision, tmp_path, monkeypatch):
    """On the GPU if there is one. Unscaled, these gradients are 0 in fp16."""
    monkeypatch.setattr(trainer, "_precision", lambda _device: None)
    whole = fit(tmp_path / "whole", 2, loss_weight=2e-8)
    monkeypatch.setattr(trainer, "_precision", lambda _device: precision)
    torch.testing.assert_close(fit(tmp_path / "mixed", 2, loss_weight=2e-8).weights, whole.weights, atol=0.01, rtol=0)


if __name__ == "__main__":
    fit(Path(sys.argv[1]), batches_a_pool=4)
    print("Trained")
