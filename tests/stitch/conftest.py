import json
import string
from dataclasses import replace

import pytest
import torch
from tokenizers import Tokenizer
from tokenizers.implementations import BertWordPieceTokenizer

from d2t.export.bundling import export
from d2t.runtime import Stitcher, Template
from d2t.runtime.stitch.lexicon import NEUTRAL_WORDS
from d2t.train.checkpoint import Checkpoint
from d2t.train.stitch import presets
from d2t.train.stitch.layers import Stack
from d2t.train.stitch.model import StitchModel

TINY = Stack(layers=1, width=64, heads=4, feed_forward=96)


@pytest.fixture(scope="session")
def tokenizer():
    letters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *NEUTRAL_WORDS, *letters, *(f"##{c}" for c in letters)]
    vocabulary = {token: index for index, token in enumerate(dict.fromkeys(tokens))}
    return Tokenizer.from_str(BertWordPieceTokenizer(vocabulary).to_str())


@pytest.fixture(scope="session")
def random_checkpoint(tokenizer):
    """Weights so large that the model is sure of its nonsense, and inserts a lot of it."""

    def make(preset, seed=0):
        pieces = [*NEUTRAL_WORDS, "is a", ". it has a"]
        config = presets.paper_config(NEUTRAL_WORDS) if preset == "paper" else presets.builtin_config(pieces, TINY)
        torch.manual_seed(seed)
        layout = replace(config.layout, max_rounds=3)
        model = StitchModel(replace(config, layout=layout, encoder=TINY, decoder=TINY), tokenizer)
        for weight in model.parameters():
            if weight.ndim > 1:
                torch.nn.init.normal_(weight, std=0.2)
        return Checkpoint("stitch", model.config.to_json(), tokenizer, model.state_dict())

    return make


@pytest.fixture(scope="session")
def random_bundle(random_checkpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("random") / "bundle"
    export(random_checkpoint("builtin"), folder, "int8", tolerance=1)
    return folder


@pytest.fixture(scope="session")
def paper_bundle(random_checkpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper") / "bundle"
    export(random_checkpoint("paper"), folder, "fp32")
    return folder


@pytest.fixture(scope="session")
def stitcher():
    return Stitcher.load(threads=1)


@pytest.fixture(scope="session")
def say(stitcher):
    """The text of a template of one unit, for which no model is asked."""

    def say(unit, top="", **record):
        template = Template.parse(f"{top}\n[units]\nonly = {json.dumps(unit, ensure_ascii=False)}", name="t.toml")
        return next(stitcher.render(template, [record])).text

    return say
