"""A checkpoint: a folder with one safetensors file, so that a save is whole or absent and nothing is pickled."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from d2t.runtime.bundle import MANIFEST, Bundle
from d2t.runtime.errors import D2TError

FORMAT_VERSION = 1
FILE = "checkpoint.safetensors"
SCALE_SUFFIX = ":scale"  # In a bundle, an int8 weight times the tensor of this name is the float weight.
TRANSPOSED_SUFFIX = ":transposed"  # In a bundle, a linear layer's weight is [inputs, outputs], as MatMul wants it.

Tensors = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Checkpoint:
    task: str
    config: dict[str, Any]
    tokenizer: Tokenizer
    weights: Tensors
    training: list[dict[str, Any]] = field(default_factory=list)  # one entry for each run, the latest last
    trainer_state: Tensors = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        groups = {"weights": self.weights, "trainer": self.trainer_state}
        tensors = {
            f"{group}/{name}": tensor.detach().to("cpu", copy=True).contiguous()
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        header = {"format_version": FORMAT_VERSION, "task": self.task, "config": self.config, "training": self.training}
        partial = folder / f"{FILE}.partial"
        try:
            save_file(tensors, partial, metadata={"d2t": json.dumps(header), "tokenizer": self.tokenizer.to_str()})
        except SafetensorError as error:
            partial.unlink(missing_ok=True)
            raise D2TError(f"{folder}: cannot save ({error}). Mend that, and run the same command again.") from error
        partial.replace(folder / FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / FILE
        if not path.is_file():
            raise D2TError(f"{folder} is not a checkpoint: it has no {FILE}. Give the --out folder of d2t-train.")
        groups: dict[str, Tensors] = {"weights": {}, "trainer": {}}
        try:
            with safe_open(path, "pt") as file:
                header = json.loads(file.metadata()["d2t"])
                if header["format_version"] > FORMAT_VERSION:
                    raise D2TError(f"{path} has format version {header['format_version']}. Upgrade d2t to read it.")
                tokenizer = Tokenizer.from_str(file.metadata()["tokenizer"])
                for key in file.offset_keys():
                    group, name = key.split("/", 1)
                    groups[group][name] = file.get_tensor(key).clone()
        except (SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
            raise D2TError(f"{path} is damaged ({error}). Restore it from a copy, or train again.") from error
        return cls(
            header["task"], header["config"], tokenizer, groups["weights"], header["training"], groups["trainer"]
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        """The bundle's own weights as floats, so that training can go on from it."""
        stored: Tensors = {}
        for path in bundle.weight_files:
            stored |= load_file(path)
        weights = {}
        for name, tensor in stored.items():
            if not name.endswith(SCALE_SUFFIX):
                weight = tensor.float() * stored.get(name + SCALE_SUFFIX, 1.0)
                transposed = name.endswith(TRANSPOSED_SUFFIX)
                weights[name.removesuffix(TRANSPOSED_SUFFIX)] = weight.T.contiguous() if transposed else weight
        return cls(bundle.task, bundle.config, bundle.tokenizer(), weights, bundle.training)


def find_start(init: str, task: str) -> Checkpoint | None:
    """What `--init` names if it is ours: `builtin`, a bundle or a checkpoint. None leaves it to transformers."""
    if init == "builtin":
        return Checkpoint.from_bundle(Bundle.open(None, task))
    folder = Path(init)
    if (folder / MANIFEST).is_file():
        return Checkpoint.from_bundle(Bundle.open(folder, task))
    if not (folder / FILE).is_file():
        return None
    checkpoint = Checkpoint.load(folder)
    if checkpoint.task != task:
        raise D2TError(f"{folder} holds a {checkpoint.task} model. Give --init a {task} model.")
    return checkpoint
