import json
import re
from dataclasses import replace
from random import Random

import pytest
import torch
import transformers

from d2t.runtime import D2TError, Stitcher
from d2t.runtime.bundle import Bundle
from d2t.runtime.stitch.lexicon import NEUTRAL_WORDS, Lexicon
from d2t.train.checkpoint import Checkpoint
from d2t.train.cli import main
from d2t.train.graphs import TorchBackend
from d2t.train.stitch import presets
from d2t.train.stitch.corpus import Corpus
from d2t.train.stitch.graphs import graphs
from d2t.train.stitch.habits import count_habits
from d2t.train.stitch.model import StitchModel
from d2t.train.stitch.pairs import Word, lexicon_rule, marked_rule, part_of_speech_rule, split_words
from d2t.train.stitch.task import Recipe, stitch_task
from d2t.train.trainer import Schedule, train

LEXICON = Lexicon(NEUTRAL_WORDS)
TEXT = "The Mill is an old pub in Leeds, near the station. It has a garden and costs £4.50."
TAGS = "DET PROPN AUX DET ADJ NOUN ADP PROPN PUNCT ADP DET NOUN PUNCT PRON VERB DET NOUN CCONJ VERB NUM PUNCT"
TAGGED = [Word(word.text, word.space, tag) for word, tag in zip(split_words(TEXT), TAGS.split(), strict=True)]


def words_of(text):
    return [re.sub("^an$", "a", word.text.lower()) for word in split_words(text.rstrip("."))]


@pytest.fixture(params=["bert", "distilbert"])
def pretrained(request, tokenizer, tmp_path):
    sizes = {"vocab_size": tokenizer.get_vocab_size(), "hidden_size": 32, "num_hidden_layers": 2}
    sizes |= {"num_attention_heads": 4, "intermediate_size": 48, "hidden_dim": 48}
    transformers.AutoModel.from_config(transformers.AutoConfig.for_model(request.param, **sizes)).save_pretrained(
        tmp_path
    )
    transformers.BertTokenizer(vocab=tokenizer.get_vocab()).save_pretrained(tmp_path)
    return str(tmp_path)


@pytest.mark.parametrize(
    "rule",
    [
        lambda rng: lexicon_rule(TEXT, LEXICON, rng),
        lambda rng: part_of_speech_rule(TAGGED, lambda _: True, rng),
        lambda rng: marked_rule(
            "The Mill [is an] old pub [in] Leeds [,] near the station [. It has a] garden [and] costs [] £4.50",
            LEXICON,
            rng,
        ),
    ],
    ids=["lexicon", "part of speech", "marked"],
)
def test_units_and_joins_add_up_to_the_text(rule):
    pairs = [rule(Random(seed)) for seed in range(200)]
    for units, joins in pairs:
        assert all(units)
        rebuilt = " ".join(f"{unit} {' '.join(join)}" for unit, join in zip(units, [*joins, []], strict=True))
        assert words_of(rebuilt) == words_of(TEXT)
    assert any("." in join and len(join) > 1 for pair in pairs for join in pair.joins)
    assert len({tuple(pair.units) for pair in pairs}) > 10


def test_the_lexicon_rule_removes_only_what_the_model_can_write():
    pairs = [lexicon_rule(TEXT, LEXICON, Random(seed)) for seed in range(200)]
    assert {word for pair in pairs for join in pair.joins for word in join} <= set(NEUTRAL_WORDS)
    assert all(any("near the station" in unit for unit in pair.units) for pair in pairs)
    assert any([] in pair.joins for pair in pairs)


def test_the_papers_rule_removes_one_to_five_connective_words():
    joins = [join for seed in range(200) for join in part_of_speech_rule(TAGGED, lambda _: True, Random(seed)).joins]
    assert {len(join) for join in joins} == {1, 2, 3, 4}  # No five in a row here could be connective.
    assert {"old", "costs"} <= {word for join in joins for word in join} <= set(words_of(TEXT)) - {"pub", "leeds"}


def test_habits_tell_what_follows_a_word(tokenizer):
    habits = count_habits(["x of y. z in y."] * 20, tokenizer)
    of, in_ = habits[[tokenizer.token_to_id("x"), tokenizer.token_to_id("z")], :2].T
    assert of[0] > 0 > of[1] and in_[0] < 0 < in_[1]


def test_texts_are_read_as_corpora_publish_them(tmp_path):
    files = {
        "wiki.txt": '<doc id="1">\nThe Mill\n\nIt is a café.\n</doc>\n',
        "leipzig.txt": "1\tIt is a café.\n",
        "e2e.csv": 'mr,ref\n"name[x], y[z]","It is\na café."\n',
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content, encoding="utf-16")
        assert set(Corpus.read(tmp_path / name).paragraphs) == {"It is a café."}


def test_the_encoder_starts_as_the_pretrained_one(pretrained):
    model = StitchModel.from_checkpoint(presets.start_new("builtin", pretrained, NEUTRAL_WORDS)).eval()
    ids = torch.tensor([[2, 20, 30, 40, 3], [2, 21, 3, 0, 0]])
    expected = transformers.AutoModel.from_pretrained(pretrained)(ids, attention_mask=ids != 0).last_hidden_state
    torch.testing.assert_close(model.encoder(ids, torch.zeros_like(ids))[ids != 0], expected[ids != 0])


def test_the_paper_preset_has_the_papers_size():
    with torch.device("meta"):
        model = StitchModel(presets.paper_config(NEUTRAL_WORDS), Bundle.open(None, "stitch").tokenizer())
    assert round(sum(weight.numel() for weight in model.parameters()) / 1e6) == 60


@pytest.mark.parametrize("preset", ["builtin", "paper"])
def test_a_model_learns_to_join(random_checkpoint, tokenizer, tmp_path, preset):
    config = replace(StitchModel.from_checkpoint(random_checkpoint(preset)).config, dropout=0.0)
    start = Checkpoint("stitch", config.to_json(), tokenizer, StitchModel(config, tokenizer).state_dict())
    corpus = Corpus("drill", True, ["b [is a] c [with] d [] e", "b [was] f [. It has a] g"])
    train(
        stitch_task(start, Recipe([corpus], [1], 100)),
        Schedule(steps=100, learning_rate=3e-3, warmup_steps=10),
        tmp_path,
    )
    model = StitchModel.from_checkpoint(Checkpoint.load(tmp_path))
    learnt = Stitcher(TorchBackend(model, graphs(model)), model.config.layout, tokenizer)
    assert [learnt.stitch(units).text for units in (list("bcde"), list("bfg"))] == [
        "B is a c with d e.",
        "B was f. It has a g.",
    ]


def test_an_interrupted_run_resumes_exactly(random_checkpoint, tmp_path):
    def task():  # The paper preset has dropout, and its batches are so large here that the run crosses pools.
        recipe = Recipe([Corpus("text", False, ["B is a c in d."])], [1], 5000, tagger=lambda _: TAGGED[2:8])
        return stitch_task(random_checkpoint("paper"), recipe)

    schedule = Schedule(steps=6, save_minutes=0)
    train(task(), schedule, tmp_path / "unbroken")
    broken, steps = task(), iter(range(4))
    broken.model.register_forward_hook(lambda *_: (next(steps), None)[1])
    with pytest.raises(StopIteration):
        train(broken, schedule, tmp_path / "resumed")
    assert Checkpoint.load(tmp_path / "resumed").training[-1]["progress"]["step"] == 4
    with pytest.raises(D2TError, match="differs in: seed"):
        train(task(), replace(schedule, seed=1), tmp_path / "resumed")
    train(task(), schedule, tmp_path / "resumed")
    unbroken, resumed = (Checkpoint.load(tmp_path / name).weights for name in ("unbroken", "resumed"))
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)


def test_tuning_the_built_in_model_needs_only_texts(tmp_path):
    texts = tmp_path / "texts.txt"
    texts.write_text("".join(f"Cafe {n} serves a soup in Leeds.\n" for n in range(60)))
    assert main(["stitch", str(texts), "--out", str(tmp_path / "run"), "--minutes", "0.01", "--verbs", "serves"]) == 0
    tuned = Checkpoint.load(tmp_path / "run")
    assert "serves" in tuned.config["lexicon"]
    assert tuned.training[-1]["progress"]["validation_loss"] > 0
    assert "texts.txt" in json.dumps(tuned.training[-1]) and len(tuned.training) > 1


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("\n\n", [], "has no text to learn from"),
        ("It is a pub.", ["--verbs", "never"], "'never' cannot join the lexicon"),
        ("It is a pub.", ["--shares", "1", "2"], "one share for each file"),
        ("It is a pub.", ["--init", "builtin", "--preset", "paper"], "has the builtin preset"),
        ("It is a pub.", ["--rule", "part-of-speech", "--tagger", "no_such_tagger"], "--rule lexicon"),
    ],
)
def test_a_bad_start_is_explained(tmp_path, capsys, content, options, message):
    (tmp_path / "texts.txt").write_text(content)
    assert main(["stitch", str(tmp_path / "texts.txt"), "--out", str(tmp_path / "run"), *options]) == 2
    assert message in capsys.readouterr().err
