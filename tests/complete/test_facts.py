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
        (["12.0", "36.0"], "48", "24"),
        (["12.0", "13.0"], "25", "12.5"),
        (["4.5", "3.5"], "8.0", "4.0"),
        (["12.00", "36.00"], "48.00", "24.00"),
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


def test_a_superlative_that_ends_on_its_column_asks_for_the_figure():
    assert offered(GOODS, "The highest retail price is", "max") == ["£210"]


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


JOBS = Table(
    ["Job", "Firm", "Metal", "Fitter in charge", "Fitters", "Day rate", "Score", "Fee", "Started", "Downtime"],
    [
        ["1041", "Arkwright", "lead", "Ann Poole", "3", "£300", "8", "2%", "2019", "4 h"],
        ["1077", "Birtles Roofing", "zinc", "Raj Mehta", "5", "£250", "6", "1%", "2012", "9 h"],
        ["1090", "Cowell", "lead", "Lin Zhou", "2", "£420", "9", "4%", "2021", "1 h"],
    ],
)
PARTS = Table(
    ["Part", "SKU", "Team", "Unit cost", "On hand", "Weight", "Budget"],
    [
        ["Hinge", "A1", "Doors", "£2", "40", "1 kg", "£90"],
        ["Latch", "A2", "Doors", "£5", "10", "3 kg", "£70"],
        ["Sash", "B1", "Windows", "£30", "6", "8 kg", "£20"],
    ],
)
FLEET = Table(
    ["Vessel", "Type", "Length", "Cargo", "Stay"],
    [
        ["Tern", "tanker", "120 m", "40 t", "30 min"],
        ["Auk", "tanker", "90 m", "30 t", "35 min"],
        ["Gull", "container ship", "200 m", "80 t", "50 min"],
    ],
)


@pytest.mark.parametrize(
    ("header", "cells", "is_label"),
    [
        (["Town", "Line"], ["07", "12", "33"], True),
        (["Town", "Badge no."], ["7", "12", "330"], True),
        (["Town", "Visitor numbers"], ["7", "12", "330"], False),
        (["Town", "Seats"], ["100", "120", "330"], False),
        (["Town", "Faults"], ["0", "2", "3"], False),
    ],
)
def test_digits_that_name_things_are_not_added(header, cells, is_label):
    table = Table(header, list(zip(["Ely", "Rye", "Wem"], cells, strict=True)))
    assert (computed(table, "sum") is None) == is_label


def test_a_first_column_of_years_is_no_serial_number():
    assert offered(Table(["Year", "Sales"], [["2021", "5"], ["2022", "9"]]), "In the latest year, sales were", "max")


def test_a_mean_under_one_has_two_decimals_unless_it_is_tiny():
    assert computed(column("0.4", "0.3", "0.3"), "mean") == "0.33"
    assert computed(column("0.01", "0.02"), "mean") == "0.015"


@pytest.mark.parametrize(
    ("table", "prefix", "op", "expected"),
    [
        (JOBS, "The number of jobs with a score over 7 is", "count", "2"),
        (JOBS, "The number of lead jobs is", "count", "2"),
        (JOBS, "The number of contracts with a score over 7 is", "count", "2"),
        (JOBS, "The best-rated firm is", "max", "Cowell"),
        (JOBS, "The longest-serving firm is", "min", "Birtles Roofing"),
        (JOBS, "The second firm to start was", "min", "Arkwright"),
        (JOBS, "The lead jobs were down for a total of", "sum", "5 h"),
        (JOBS, "Ann Poole keeps the books for", "cell", "Arkwright"),
        (PARTS, "The total number of units in Doors is", "sum", "50"),
        (PARTS, "The number of SKUs is", "count", "3"),
        (PARTS, "The number of parts in the budget is", "count", "3"),
        (PARTS, "The number of parts under the Doors team is", "count", "2"),
        (FLEET, "The tankers are carrying a total of", "sum", "70 t"),
        (FLEET, "The number of vessels with a stay under 40 min is", "count", "2"),
        (PARTS, "One of each part would cost", "sum", "£37"),
        (PARTS, "The budget for all parts is", "sum", "£180"),
        (PARTS, "Weights for Doors budgets average", "mean", "2 kg"),
    ],
)
def test_a_loose_phrasing_is_followed(table, prefix, op, expected):
    assert expected in offered(table, prefix, op)


@pytest.mark.parametrize(
    ("table", "prefix", "op"),
    [
        (JOBS, "Day rates for lead jobs start at", "sum"),
        (JOBS, "The lead jobs are wasting a total of", "count"),
        (JOBS, "The cheapest urgent job is", "min"),
        (JOBS, "The fitter's bonus for Cowell is", "cell"),
        (FLEET, "The number of ships over 100 m long is", "count"),
        (PARTS, "The part furthest under budget is", "max"),
        (PARTS, "The number of things we charge for in Doors is", "sum"),
    ],
)
def test_words_that_are_not_accounted_for_support_nothing(table, prefix, op):
    assert offered(table, prefix, op) == []


def test_a_closing_verb_asks_for_the_winning_figure():
    assert offered(PARTS, "The heaviest part weighs", "max") == ["8 kg"]


def test_the_last_words_rule_out_columns_of_the_winning_row():
    assert offered(PARTS, "The part with the highest weight is the", "max") == ["Sash", "8 kg"]
    assert "8 kg" not in offered(PARTS, "The part with the highest weight ends at", "max")
    assert "1090" not in offered(JOBS, "The job with the highest score went to", "max")
    assert "1090" not in offered(JOBS, "The job started in 2021 went to", "cell")


def test_a_row_that_is_picked_by_its_id_is_answered_by_its_name():
    assert offered(PARTS, "SKU B1 is the", "cell") == ["Sash"]


def test_a_number_of_days_is_no_date():
    table = Table(["Client", "Days late", "Sent"], [["Acme", "9", "2024-03-01"], ["Birt", "4", "2024-04-01"]])
    assert [naming.column for naming in read(table.index, "Acme is dated").namings] == [2]


def test_who_runs_something_is_not_a_number_of_people():
    table = Table(["Ward", "Nurses", "Sister in charge"], [["Elm", "9", "Ann Poole"], ["Oak", "7", "Lin Zhou"]])
    assert [naming.column for naming in read(table.index, "Elm is run by").namings] == [2]


def test_a_fee_in_per_cent_is_a_price():
    table = Table(["Fund", "Size", "Fee"], [["Alder", "£5m", "2%"], ["Beech", "£9m", "1%"]])
    assert offered(table, "The cheapest fund is", "min")[0] == "Beech"


def test_most_expensive_is_about_price_whatever_follows():
    table = Table(["Wine", "Price", "Bottles"], [["Alba", "£9", "30"], ["Brio", "£20", "4"]])
    assert offered(table, "The most expensive bottle costs", "max") == ["£20"]
