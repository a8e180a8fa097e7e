import { isCelError, isCelList, isCelUint } from "@bufbuild/cel";
import type Big from "big.js";
import type { DeclaredOperation, ToolCall } from "../schemas/proposal.js";
import type { Operation } from "../schemas/verdict.js";
import { invalidAmount, sumOf } from "./amount.js";
import type { CompiledTool } from "./catalogue.js";
import type { Expression, Variables } from "./cel.js";
import { Denial } from "./denial.js";
import { readShellLine, type ShellLine } from "./shell.js";
import { hasParentSegment, normalTarget } from "./target.js";

const MAX_TARGET_CHARACTERS = 4096;
const MAX_COUNTERPARTY_CHARACTERS = 320;
const MAX_COUNTERPARTIES = 256;

/** An operation, with the parsed forms that clauses compare. */
export interface Reading {
  operation: Operation;
  amount?: Big;
  shell?: ShellLine;
}

export function readToolCall(tool: CompiledTool, call: ToolCall, variables: Variables): Reading {
  const read = (expression: Expression | undefined, field: string): unknown => fieldValue(expression, variables, field);
  const reading: Reading = { operation: { kind: tool.source.kind, verb: call.tool } };
  const amounts = [read(tool.amount, "amount") ?? []].flat();
  if (amounts.length > 0) {
    setAmount(reading, amounts, typeof tool.currency === "string" ? tool.currency : read(tool.currency, "currency"));
  }
  setTarget(reading.operation, read(tool.target, "target"), call.cwd);
  if (tool.counterparties.length > 0) {
    const values = tool.counterparties.map((expression) => read(expression, "counterparty"));
    setCounterparty(reading.operation, Array.isArray(tool.source.counterparty) ? values.flat() : values[0]);
  }
  const line = read(tool.shell, "shell line");
  if (typeof line === "string") reading.shell = readShellLine(line);
  else if (line !== undefined) throw unreadable("shell line", "is not text");
  return reading;
}

export function readDeclared({ kind, verb, target, counterparty, amount }: DeclaredOperation): Reading {
  const reading: Reading = { operation: { kind, verb } };
  if (amount) setAmount(reading, [amount.value], amount.currency);
  if (hasParentSegment(boundedText(target, "target", MAX_TARGET_CHARACTERS))) {
    throw unreadable("target", 'has a ".." segment');
  }
  setTarget(reading.operation, target);
  setCounterparty(reading.operation, counterparty);
  return reading;
}

function fieldValue(expression: Expression | undefined, variables: Variables, field: string): unknown {
  if (!expression) return undefined;
  const result = expression.run(variables);
  if (!isCelError(result)) return plainValue(result) ?? undefined;
  if (expression.lacksInput(variables)) return undefined;
  throw field === "amount" ? invalidAmount() : unreadable(field, "can't be worked out from these arguments");
}

function plainValue(value: unknown): unknown {
  if (typeof value !== "object") return value;
  if (isCelList(value)) return Array.from(value, plainValue);
  return isCelUint(value) ? value.value : value;
}

function setAmount(reading: Reading, values: readonly unknown[], currency: unknown): void {
  reading.amount = sumOf(values);
  const value = reading.amount.toFixed();
  reading.operation.amount =
    currency === undefined ? { value } : { value, currency: boundedText(currency, "currency", 16) };
}

function setTarget(operation: Operation, value: unknown, cwd?: string): void {
  if (value === undefined || value === "") return;
  const target = normalTarget(operation.kind, boundedText(value, "target", MAX_TARGET_CHARACTERS), cwd);
  operation.target = boundedText(target, "target", MAX_TARGET_CHARACTERS);
}

function setCounterparty(operation: Operation, value: unknown): void {
  if (value === undefined) return;
  const text = (party: unknown): string => boundedText(party, "counterparty", MAX_COUNTERPARTY_CHARACTERS);
  if (!Array.isArray(value)) {
    operation.counterparty = text(value);
    return;
  }
  const parties = value.flat().filter((party) => party !== undefined && party !== null);
  if (parties.length > MAX_COUNTERPARTIES) throw unreadable("counterparty", `lists more than ${MAX_COUNTERPARTIES}`);
  if (parties.length > 0) operation.counterparty = parties.map(text);
}

function boundedText(value: unknown, field: string, maxCharacters: number): string {
  const text = typeof value === "number" || typeof value === "bigint" ? String(value) : value;
  if (typeof text !== "string") throw unreadable(field, "is neither text nor a number");
  if (text.length > maxCharacters) throw unreadable(field, `is longer than ${maxCharacters} characters`);
  if (text.includes("\0") || !text.isWellFormed()) throw unreadable(field, "holds a NUL or half a surrogate pair");
  return text;
}

function unreadable(field: string, problem: string): Denial {
  return new Denial("invalid_request", `The action's ${field} ${problem}. Correct the call and propose it again.`);
}
