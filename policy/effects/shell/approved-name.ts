import { splitList } from "../programs/table.js";
import type { CommandReading, Word } from "../programs/types.js";

export const SHELLS = new Set(["sh", "bash", "zsh", "dash", "ksh"]);

/** The first operand says what these run, or the second does after a word such as `run`. */
const RUNS_FIRST_OPERAND =
  /^(npx|bunx|pnpx|npm exec|(pnpm|yarn) dlx|yarn run|bun|deno|uvx|pipx|uv tool install|uv run -m|go run)$/;
const LEADS_TO_NAME = new Set(splitList("run x task install"));
/** Any operand of these may be a target, an image or a command. */
const RUNS_ANY_OPERAND = /^(g?make|just|task|rake|mvn|gradle|mix|(docker|podman)([ -]\w+)? (run|exec))$/;

/**
 * Names what a standing approval with `same: [command]` covers. A program that runs whatever it is given counts together
 * with its script, package or target, so that approving `make test` doesn't cover `make deploy`. It is null if the
 * line doesn't say which one runs.
 */
export function approvedName(reading: CommandReading): string | null {
  const { command, effects, options } = reading;
  const scripts = effects.flatMap(({ effect, path }) => (effect === "run" && path) || []);
  const words = [...scripts.filter(({ text }) => !`${command} `.startsWith(`${text} `)), ...namingOperands(reading)];
  if (words.some(({ unknown }) => unknown) || (SHELLS.has(command) && words.length === 0)) return null;
  const packages = RUNS_FIRST_OPERAND.test(command) ? options.filter((option) => option.startsWith("-p=")) : [];
  return [command, ...packages, ...words.map(({ text }) => text)].join(" ");
}

function namingOperands({ command, operands }: CommandReading): Word[] {
  if (RUNS_ANY_OPERAND.test(command)) return operands;
  if (!RUNS_FIRST_OPERAND.test(command)) return [];
  return operands.slice(0, LEADS_TO_NAME.has(operands[0]?.text ?? "") ? 2 : 1);
}
