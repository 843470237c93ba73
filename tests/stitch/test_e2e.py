import csv
import math
import shutil

import pytest

from d2t.train.cli import main
from d2t.train.stitch.e2e import slot_faults
from d2t.train.stitch.scores import bleu, nist, scores

ROWS = [
    ("name[Aromi], eatType[pub], area[city centre]", "Aromi is a pub in the city centre."),
    ("name[Aromi], eatType[pub], area[city centre]", "In the city centre there is a pub called Aromi."),
    ("name[Zizzi], eatType[coffee shop], familyFriendly[no]", "Zizzi is a coffee shop that is not family friendly."),
]


@pytest.fixture
def data(tmp_path):
    with (tmp_path / "dev.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("mr", "ref"), *ROWS])
    return tmp_path / "dev.csv"


def test_the_built_in_model_writes_a_fluent_restaurant(data, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    assert main(["eval", "e2e", str(data), "-o", str(tmp_path / "texts.txt")]) == 0
    assert (tmp_path / "texts.txt").read_text().splitlines()[0] == "Aromi is a pub located in the city centre."
    model, control = capsys.readouterr().out.splitlines()[-2:]
    assert "METEOR needs Java" in model and "CIDEr" in model and "dropped 0, changed 0" in model
    assert control.startswith("control")


@pytest.mark.skipif(not shutil.which("java"), reason="METEOR needs Java")
def test_a_text_equal_to_its_reference_scores_full_marks():
    texts = [reference for _, reference in ROWS]
    figures = scores(texts, [[text] for text in texts])
    assert [figures[name] for name in ("BLEU", "METEOR", "ROUGE-L")] == pytest.approx([100] * 3)


def test_bleu_and_nist_as_worked_out_on_paper():
    assert bleu(["A b c d e"], [["a b c d x", "y"]]) == pytest.approx(100 * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25)
    # Two of three words, each worth log2(3); a bigram that adds nothing; and half marks at two thirds of the length.
    assert nist(["a b"], [["a b c"]]) == pytest.approx(math.log2(3) / 2)


def test_slots_are_checked_in_the_text():
    records = [{"name": "Aromi", "priceRange": "high", "customer rating": "high"}, {"area": "riverside"}]
    assert slot_faults(["Aromi has high prices and high marks.", "It is riverside."], records) == (0, 0)
    assert slot_faults(["Aromi has high prices.", "Aromi is riverside."], records) == (1, 1)
    assert slot_faults(["It is not family-friendly."], [{"familyFriendly": "yes"}]) == (1, 1)
