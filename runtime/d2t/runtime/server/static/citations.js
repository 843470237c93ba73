// Says in words where a cited value came from.

import { counted } from "./dom.js";

const TESTS = { equal: "is", unequal: "is not" };

export function explain(citation, header) {
  const { op, cells } = citation;
  if (op === "title") return "from the table's title";
  if (op === "header") return "from a column's name";
  if (op === "cell") return `${header[cells[0][1]]} in row ${cells[0][0] + 1}`;
  return `${working(citation, header)}, from ${counted(cells.length, "cell")}`;
}

function working({ op, column, where = [], rank = 1, give, grouped, operands = [] }, header) {
  const name = header[column];
  const extreme = (end) => {
    const best = `the ${rank > 1 ? `${ordinal(rank)} ` : ""}${end} ${grouped ? "total of " : ""}${name}`;
    return give === undefined ? best : `${header[give]} with ${best}`;
  };
  const wording = {
    count: "the number of rows",
    distinct: `the number of different values of ${name}`,
    commonest: `the commonest ${name}`,
    rarest: `the rarest ${name}`,
    sum: `the total of ${name}`,
    mean: `the average of ${name}`,
    max: extreme("highest"),
    min: extreme("lowest"),
    difference: `the gap between ${operands.map((operand) => working(operand, header)).join(" and ")}`,
  }[op];
  const conditions = where.map(
    ({ column, test, values }) => `${header[column]} ${TESTS[test] ?? `is ${test}`} ${values.join(" or ")}`,
  );
  return (wording ?? `the ${op} of ${name}`) + (conditions.length ? ` where ${conditions.join(" and ")}` : "");
}

function ordinal(number) {
  const form = new Intl.PluralRules("en", { type: "ordinal" }).select(number);
  return number + ({ one: "st", two: "nd", few: "rd" }[form] ?? "th");
}
