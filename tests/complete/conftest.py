import string
from pathlib import Path

import pytest
import torch
import transformers
from tokenizers import Tokenizer
from tokenizers.implementations import BertWordPieceTokenizer

from d2t.runtime import Completer, Table
from d2t.runtime.complete.config import Parts
from d2t.train.complete import starts

FIXTURES = Path(__file__).parent / "fixtures"
PAPER = Parts(hints=False, facts=False, whole_cells=False)
PARTS = {"builtin": Parts(), "paper": PAPER, "baseline": Parts(*[False] * 8)}


@pytest.fixture(scope="session")
def fixtures():
    return FIXTURES


@pytest.fixture(scope="session")
def branches():
    return Table.load(FIXTURES / "branches.csv", title="Branch sales in 2024")


@pytest.fixture(scope="session")
def completer():
    return Completer.load(threads=1)


@pytest.fixture(scope="session")
def tiny_tokenizer():
    letters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *starts.LEXICON, *letters, *string.punctuation]
    tokens += [f"##{letter}" for letter in letters]
    vocabulary = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
    return Tokenizer.from_str(BertWordPieceTokenizer(vocabulary).to_str())


@pytest.fixture(scope="session")
def tiny_original(tiny_tokenizer):
    """A T5 or a BERT as transformers builds it, with random weights."""

    def make(family, layers=1, seed=0):
        torch.manual_seed(seed)
        size = tiny_tokenizer.get_vocab_size()
        if family == "t5":
            config = transformers.T5Config(
                vocab_size=size, d_model=64, d_kv=16, d_ff=96, num_layers=layers, num_heads=4
            )
            return transformers.T5Model(config).eval()
        config = transformers.BertConfig(
            vocab_size=size, hidden_size=64, num_hidden_layers=layers, num_attention_heads=4, intermediate_size=96
        )
        return transformers.BertModel(config).eval()

    return make


@pytest.fixture(scope="session")
def random_checkpoint(tiny_original, tiny_tokenizer):
    """A model that is sure of its nonsense, and so writes a lot of it."""

    def make(family="t5", parts="builtin", seed=0):
        checkpoint = starts.from_transformers(
            tiny_original(family, seed=seed), tiny_tokenizer, PARTS.get(parts, parts), None
        )
        for name, spread in (("output.weight", 0.6), ("query.weight", 0.3), ("key.weight", 0.3)):
            checkpoint.weights[name] = torch.randn_like(checkpoint.weights[name]) * spread
        checkpoint.weights["gate_of_state.weight"] *= 8
        return checkpoint

    return make
