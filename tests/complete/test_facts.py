"""What code offers for a prefix, with no model."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from d2t.runtime import Table
from d2t.runtime.complete.claims import first_unsound_claim
from d2t.runtime.complete.offers import find_offers
from d2t.runtime.complete.queries import Condition, Query, answer
from d2t.runtime.complete.reading import read


def column(*cells, header="Amount"):
    return Table(["Item", header], [[f"Item {chr(65 + at)}x", cell] for at, cell in enumerate(cells)])


def computed(table, op, **fields):
    found = answer(table.index, Query(op, 1, **fields))
    return found and found.text


def offered(table, prefix, op):
    return [o.answer.text for o in find_offers(read(table.index, prefix)) if o.query.op == op and o.support == 1]


@pytest.mark.parametrize(
    ("cells", "total", "mean"),
    [
        (["$1,200", "$300.50"], "$1,500.50", "$750.25"),
        (["12%", "15%"], "27%", "13.5%"),
        (["54 m", "6 m", "", "n/a", "-"], "60 m", "30 m"),
        (["(300)", "100"], "-200", "-100"),
        (["($1,000)", "$250"], "-$750", "-$375"),
        (["0.1", "0.2"], "0.3", "0.15"),
        (["1", "1", "2"], "4", "1.33"),
        (["1.234,50 €", "0,50 €"], "1.235,00 €", "617,50 €"),
        (["$1.2m", "$800k"], "$2,000,000", "$1,000,000"),
        (["54 m", "6 kg"], None, None),
        (["54 m", "6 km"], None, None),
        (["$5", "£5"], None, None),
        (["5", "6", "call us"], None, None),
        (["2024-01-05", "2024-02-01"], None, None),
    ],
)
def test_columns_are_read_as_people_write_them(cells, total, mean):
    assert (computed(column(*cells), "sum"), computed(column(*cells), "mean")) == (total, mean)


@pytest.mark.parametrize(
    ("cells", "latest"),
    [
        (["5 March 2024", "12 Jan 2025", "2024-12-31"], "12 Jan 2025"),
        (["13/01/2024", "02/03/2024"], "02/03/2024"),
        (["01/13/2024", "02/03/2023"], "01/13/2024"),
        (["01/02/2024", "02/01/2024"], None),
        (["9:30 am", "1:15 pm"], "1:15 pm"),
    ],
)
def test_dates_are_ordered_unless_they_are_ambiguous(cells, latest):
    assert computed(column(*cells, header="When"), "max") == latest


@pytest.mark.parametrize("label", ["Total", "TOTAL:", "Grand total", "All branches", ""])
def test_a_totals_row_is_not_data(label):
    table = Table(["Branch", "Units"], [["Leeds", "4"], ["York", "6"], [label, "10"]])
    assert [computed(table, "sum"), computed(table, "count"), computed(table, "max", give=0)] == ["10", "2", "York"]


def test_a_firm_called_total_is_data():
    table = Table(["Firm", "Units", "City"], [["Acme", "4", "York"], ["Total Care", "6", "Hull"]])
    assert computed(table, "max", give=0) == "Total Care"


def test_ties_are_all_named_or_not_offered():
    assert computed(column("5", "5", "3"), "max", give=0) == "Item Ax and Item Bx"
    assert computed(column("5", "5", "3"), "max", give=0, rank=2) is None
    assert computed(column("5", "5", "5", "5"), "max", give=0) is None


@given(
    st.lists(st.tuples(st.sampled_from("NS"), st.integers(-(10**7), 10**7)), min_size=1, max_size=12),
    st.integers(0, 500),
)
def test_results_agree_with_exact_arithmetic(rows, bound):
    def money(cents):
        return f"({abs(cents) / 100:,.2f})" if cents < 0 else f"{cents / 100:,.2f}"

    def value(text):
        return Fraction(text.replace(",", ""))

    table = Table(["Side", "Amount"], [[side, money(cents)] for side, cents in rows])
    chosen = [Fraction(cents, 100) for side, cents in rows if side == rows[0][0]]
    where = (Condition(0, "equal", (rows[0][0],)),)
    assert value(computed(table, "sum", where=where)) == sum(chosen)
    assert abs(value(computed(table, "mean", where=where)) - sum(chosen) / len(chosen)) <= Fraction(1, 200)
    assert computed(table, "min") == money(min(cents for _, cents in rows))
    above = (Condition(1, "above", (str(bound),)),)
    assert int(computed(table, "count", where=above)) == sum(cents > 100 * bound for _, cents in rows)


GOODS = Table(
    ["Product", "Price", "Launched", "Length", "Returns", "In stock"],
    [
        ["Lamp", "£30", "2019", "40 cm", "7", "yes"],
        ["Desk", "£210", "2015", "120 cm", "2", "no"],
        ["Stool", "£45", "2022", "35 cm", "4", "yes"],
    ],
)


@pytest.mark.parametrize(
    ("prefix", "op", "expected"),
    [
        ("The cheapest product is", "min", "Lamp"),
        ("The second most expensive product is", "max", "Stool"),
        ("The oldest product is", "min", "Desk"),
        ("The longest product is", "max", "Desk"),
        ("The product with the fewest returns is", "min", "Desk"),
        ("The number of products costing more than £40 is", "count", "2"),
        ("The number of products launched before 2019 is", "count", "1"),
        ("The number of products with at least four returns is", "count", "2"),
        ("The number of products priced between £30 and £45 is", "count", "2"),
        ("The number of products in stock is", "count", "2"),
        ("The number of products not in stock is", "count", "1"),
        ("Together, the Lamp and the Stool cost", "sum", "£75"),
        ("The Lamp is cheaper than the Desk by", "difference", "£180"),
        ("Compared with the Lamp, the Desk is longer by", "difference", "80 cm"),
        ("The gap between the highest and the lowest price is", "difference", "£180"),
    ],
)
def test_everyday_words_find_their_column(prefix, op, expected):
    assert expected in offered(GOODS, prefix, op)


@pytest.mark.parametrize(
    ("prefix", "op"),
    [
        ("Leeds sold more units than Bath, by", "difference"),
        ("The branch with the highest profit is", "max"),
        ("The total staff in the western region is", "sum"),
        ("The total staff in glasgow is", "sum"),
        ("The median staff in total is", "sum"),
        ("The number of branches with a car park is", "count"),
        ("In 2019 York sold", "cell"),
        ("Leeds, in the South region, opened in", "cell"),
        ("Leeds is not in the", "cell"),
    ],
)
def test_a_false_or_unknown_premise_supports_nothing(branches, prefix, op):
    assert offered(branches, prefix, op) == []


def test_only_the_last_subjects_row_is_offered(branches):
    assert set(offered(branches, "Leeds sold 412 units while York sold", "cell")) == set(branches.rows[1])


def test_a_comparison_offers_only_rows_that_make_it_true(branches):
    offers = find_offers(read(branches.index, "York sold more units than"))
    assert {offer.query.row for offer in offers if offer.query.op == "cell"} == {3}


def test_a_group_is_ranked_only_where_its_sum_and_its_best_row_agree(branches):
    assert "South" not in offered(branches, "The region with the most units sold is", "max")
    assert "North" in offered(branches, "The region with the highest total units sold is", "max")


@pytest.mark.parametrize(
    ("prefix", "ending", "unsound"),
    [
        ("Bath had", " the highest units sold.", None),
        ("Leeds had", " the highest units sold.", "highest"),
        ("Leeds had the second", " highest units sold.", None),
        ("Leeds had the highest", " units sold.", " units"),
        ("Leeds has", " more staff than York.", None),
        ("York has", " more staff than Leeds.", "more"),
        ("Leeds has", " more than 10 staff.", None),
        ("Leeds has", " more than 14 staff.", "more"),
        ("York is", " the largest.", "largest"),
    ],
)
def test_claims_in_words_are_checked(branches, prefix, ending, unsound):
    offset = first_unsound_claim(read(branches.index, prefix), prefix + ending, len(prefix))
    assert offset == (unsound and len(prefix) + ending.index(unsound))
