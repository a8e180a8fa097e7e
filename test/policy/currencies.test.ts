import { expect, it } from "vitest";
import { configWarnings } from "../../policy/checks/warnings.js";
import { NOW, permit, policyWith } from "./builders.js";

it.each([
  [{ verb: ["pay"] }, { amount: "9" }, false],
  [{ verb: ["wire"] }, { count: 9 }, false],
  [{ verb: ["wire"], max_amount: { value: "9", currency: "EUR" } }, { amount: "9" }, false],
  [{ verb: ["wire"] }, { amount: "9" }, true],
  [{ verb: ["pay", "refund"] }, { amount: "9" }, true],
])("warns of a total over several currencies: %j, %j", (match, limit, warns) => {
  const warnings = configWarnings(policyWith([permit(match, { limit: { ...limit, per: "1d" } })]), NOW);
  expect(warnings.map(({ message }) => message)).toEqual(warns ? [expect.stringContaining("several currencies")] : []);
});
