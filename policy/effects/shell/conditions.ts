import type { TestExpression } from "unbash";
import { addOnPath } from "./paths.js";
import { checkArithmetic, type Expansion, expandValue } from "./words.js";

const EVALUATES_OPERAND = /^-(eq|ne|[lg][te]|v|R)$/;
const LOOKS_AT_FILE = /^-([^nzot]|[no]t|ef)$/;

/** Records what the condition in `[[ … ]]` looks at. */
export function followTest(test: TestExpression, context: Expansion): void {
  if (test.type === "TestLogical") for (const operand of test.operands) followTest(operand, context);
  else if (test.type === "TestNot") followTest(test.operand, context);
  else if (test.type === "TestGroup") followTest(test.expression, context);
  else {
    for (const word of test.type === "TestUnary" ? [test.operand] : [test.left, test.right]) {
      const value = expandValue(word, context);
      if (EVALUATES_OPERAND.test(test.operator)) checkArithmetic(word.text.replaceAll('"', ""), context);
      else if (LOOKS_AT_FILE.test(test.operator)) {
        addOnPath({ effect: "read", names_only: true }, value, context.scope, context.findings);
      }
    }
  }
}
