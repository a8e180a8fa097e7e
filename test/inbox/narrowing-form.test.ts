import fc from "fast-check";
import { expect, it } from "vitest";
import { notNarrower } from "../../policy/narrowing.js";
import { applyNarrowing, narrowingFields } from "../../policy/narrowing-form.js";

const rules = { amount: "lower", to: "subset", level: ["admin", "write", "read"] };
const call = (changes = {}) => ({
  tool: "pay",
  arguments: { amount: 5000, to: ["a", 7, { id: 1 }], level: "write", memo: "rent", ...changes },
});

it("offers only what may be narrowed, with its bound or its choices", () => {
  const choices = (...labels) => labels.map((label, index) => ({ value: String(index), label }));
  expect(narrowingFields(rules, call())).toEqual([
    { name: "amount", rule: "lower", current: "5000" },
    { name: "to", rule: "subset", choices: choices("a", "7", '{"id":1}') },
    { name: "level", rule: "step", choices: choices("write", "read") },
  ]);
});

it("offers nothing that is already as narrow as it can be", () => {
  expect(narrowingFields(rules, call({ amount: 0, to: ["a"], level: "read" }))).toEqual([]);
  expect(narrowingFields(rules, { kind: "record", verb: "edit", target: "x" })).toEqual([]);
});

it("shows an invisible character in a choice as an escape", () => {
  expect(narrowingFields({ to: "subset" }, call({ to: ["a\u202e", "b"] }))[0].choices[0].label).toBe("a\\u202e");
});

it("keeps each argument's JSON type", () => {
  expect(applyNarrowing(rules, call(), { amount: " 12.50 ", to: ["2", "1"], level: "1" })).toEqual(
    call({ amount: 12.5, to: [7, { id: 1 }], level: "read" }),
  );
  expect(applyNarrowing(rules, call({ amount: "5000.00" }), { amount: "12.50" })).toEqual(call({ amount: "12.50" }));
});

it("leaves alone an amount that is blank or the same", () => {
  for (const amount of ["", "5000", "5000.0"]) {
    expect(applyNarrowing(rules, call({ amount: "5000.00" }), { amount, level: "1" })).toEqual(
      call({ amount: "5000.00", level: "read" }),
    );
  }
});

it.each(["12,50", "1,000", "1 000", "€5", "-5", "1e2", "0x10", "１２"])(
  "refuses the amount %s, and says how to write it",
  (amount) => {
    expect(applyNarrowing(rules, call(), { amount })).toBe(
      `"amount" can't be "${amount}". Write digits only, with a point before any decimals, such as 1000 or 12.50.`,
    );
  },
);

it.each([
  [{ amount: "1.000" }, `"amount" can't be "1.000", which can be read in two ways. Write 1000 or 1.0000.`],
  [{ amount: "5001" }, '"amount" must be a number below 5000, and not negative.'],
  [{ amount: "4999.99999999999999999" }, '"amount" has more digits than a JSON number holds.'],
  [{ to: [] }, '"to" must keep at least one item.'],
  [{ to: ["3"] }, '"to" has no such choice.'],
  [{ level: ["0", "1"] }, '"level" takes exactly one choice.'],
  [{ memo: "other" }, "Nothing is changed. Narrow an argument, or approve the action as it is."],
])("answers %j with a sentence", (values, sentence) => {
  expect(applyNarrowing(rules, call(), values)).toBe(sentence);
});

it("never gives an action that is not narrower", () => {
  const picks = fc.array(fc.constantFrom("0", "1", "2"), { maxLength: 3 });
  const amount = fc.oneof(fc.string(), fc.nat(9000).map(String));
  let narrowed = 0;
  const property = fc.property(fc.record({ amount, to: picks, level: picks }, { requiredKeys: [] }), (values) => {
    const result = applyNarrowing(rules, call(), values);
    if (typeof result === "string") return;
    narrowed += 1;
    expect(notNarrower(rules, call(), result)).toBeUndefined();
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
  expect(narrowed).toBeGreaterThan(10);
});
