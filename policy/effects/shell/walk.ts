import type { AndOr, For, ParsedScript, Pipeline, Select, Statement, SyntaxNode } from "unbash";
import { readShellLine } from "../../shell.js";
import { tooComplex } from "../../shell-limits.js";
import { KnownFolders } from "../folders.js";
import type { FoundEffect } from "../found.js";
import { located } from "../located.js";
import { type ProgramTable, programTable } from "../programs/index.js";
import type { Word } from "../programs/types.js";
import { assign } from "./builtins.js";
import { followTest } from "./conditions.js";
import { Findings } from "./findings.js";
import { followRedirects } from "./redirects.js";
import { type Input, type Result, runSimpleCommand, type Walk } from "./run.js";
import { always, either, merged, type Scope, UNKNOWN_WORD } from "./scope.js";
import { checkArithmetic, type Expansion, expandValue, expandWord } from "./words.js";

const MAX_NESTED_LINES = 8;
/** Parsing has a fixed cost too, so each nested line counts as this many characters more. */
const NESTED_LINE_OVERHEAD = 128;

/** Reads a parsed line into its effects and its commands. It throws a `Denial` if the line expands past the limits. */
export function walkScript(script: ParsedScript, cwd: string, folders: KnownFolders, programs: ProgramTable): Findings {
  const walk = new LineWalk(new Findings(folders), programs);
  const start = cwd ? located(".", cwd) : undefined;
  walk.node(script, {
    folders: [start?.doubtful ? UNKNOWN_WORD : { text: start?.path ?? "" }],
    variables: new Map([["HOME", { text: folders.home ?? "~" }]]),
  });
  if (walk.findings.effects.length === 0) walk.findings.add({ effect: "read" });
  return walk.findings;
}

/** Reads a line with the built-in programs alone, for a caller that has no mandate. */
export function shellEffects(line: string, { cwd = "", home }: { cwd?: string; home?: string }): FoundEffect[] {
  return walkScript(readShellLine(line).script, cwd, new KnownFolders({ home }), programTable()).effects;
}

/** Follows a line's control flow. Every branch is taken, since the gate can't know which one the shell will take. */
class LineWalk implements Walk {
  isNested = false;
  #nestedLines = 0;
  /** A loop can be left after any command, so it needs every scope that its body passed through. */
  readonly #passed: Scope[] = [];

  constructor(
    readonly findings: Findings,
    readonly programs: ProgramTable,
  ) {}

  expansion(scope: Scope): Expansion {
    return { findings: this.findings, scope, substitute: (script, inner) => this.#substitute(script, inner) };
  }

  line(text: string, scope: Scope): Scope {
    this.findings.spend("characters in nested lines", text.length + NESTED_LINE_OVERHEAD);
    if (this.#nestedLines >= MAX_NESTED_LINES) throw tooComplex(`${MAX_NESTED_LINES} shells inside each other`);
    this.#nestedLines += 1;
    const start = this.#passed.length;
    this.node(readShellLine(text).script, scope);
    this.#nestedLines -= 1;
    return this.#passed.splice(start).reduce(merged, scope);
  }

  node(node: SyntaxNode, scope: Scope, input: Input = {}): Result {
    this.findings.spend("words to expand");
    switch (node.type) {
      case "Script":
        if (node.errors?.length) this.findings.unknown("the line is not valid shell");
        return this.#list(node.commands, scope, input);
      case "CompoundList":
        return this.#list(node.commands, scope, input);
      case "Command": {
        const result = runSimpleCommand(node, scope, input, this);
        this.#passed.push(either(result));
        return result;
      }
      case "AndOr":
        return this.#andOr(node, scope, input);
      case "Pipeline":
        return this.#pipeline(node, scope, input);
      case "Subshell":
        this.#apart(node.body, scope, input);
        return always(scope);
      case "BraceGroup":
        return this.node(node.body, scope, input);
      case "Redirected":
        followRedirects(node.redirects, this.expansion(scope), this.isNested);
        return always(merged(scope, either(this.node(node.command, scope, { isFetched: input.isFetched }))));
      case "If": {
        let [rest, ends] = [scope, [] as Scope[]];
        for (const branch of [node, ...node.elif]) {
          const { ok, failed } = this.node(branch.clause, rest);
          ends.push(either(this.node(branch.then, ok)));
          rest = failed;
        }
        return always(ends.reduce(merged, node.else ? either(this.node(node.else, rest)) : rest));
      }
      case "Case":
        for (const word of [node.word, ...node.items.flatMap(({ pattern }) => pattern)]) {
          expandValue(word, this.expansion(scope));
        }
        return always(node.items.reduce((from, { body }) => merged(from, either(this.node(body, from))), scope));
      case "For":
      case "Select":
        return this.#for(node, scope);
      case "While":
        return this.#loop(scope, (from) => this.node(node.body, either(this.node(node.clause, from))));
      case "TestCommand":
        followTest(node.expression, this.expansion(scope));
        return always(scope);
      case "ArithmeticCommand":
        checkArithmetic(node.body, this.expansion(scope));
        return always(scope);
      case "Function":
      case "Coproc":
      case "ArithmeticFor":
        // The body is still read, so that a deny sees the commands in it.
        this.#apart(node.body, scope);
    }
    this.findings.unknown(`shell syntax that the gate doesn't follow (${node.type})`);
    return always(scope);
  }

  #list(statements: readonly Statement[], scope: Scope, { isFetched }: Input): Result {
    let result: Result = always(scope);
    for (const { command, background } of statements) {
      const from = either(result);
      if (background) this.#apart(command, from, { isFetched });
      result = background ? always(from) : this.node(command, from, { isFetched });
    }
    return statements.length === 1 ? result : { ok: result.ok, failed: result.failed };
  }

  #andOr({ commands, operators }: AndOr, scope: Scope, { isFetched }: Input): Result {
    let { ok, failed } = always(scope);
    commands.forEach((command, index) => {
      const operator = operators[index - 1];
      const next = this.node(command, operator === "||" ? failed : ok, { isFetched });
      if (operator === "||") [ok, failed] = isExit(command) ? [ok, ok] : [merged(ok, next.ok), next.failed];
      else [ok, failed] = [next.ok, operator ? merged(failed, next.failed) : next.failed];
    });
    return { ok, failed };
  }

  #pipeline({ commands, operators }: Pipeline, scope: Scope, input: Input): Result {
    const fetches = this.findings.fetches;
    let result: Result = always(scope);
    commands.forEach((command, index) => {
      const files = operators[index - 1] === "|" ? result.prints?.filter(Boolean) : undefined;
      const piped = { files, isFetched: input.isFetched || this.findings.fetches > fetches };
      result = index < commands.length - 1 ? this.#apart(command, scope, piped) : this.node(command, scope, piped);
    });
    // Zsh runs a pipe's last command in the shell itself, and Bash doesn't.
    return { ...always(merged(scope, either(result))), prints: result.prints };
  }

  #for({ type, name, wordlist, body }: For | Select, scope: Scope): Result {
    const words = wordlist?.flatMap((word) => expandWord(word, this.expansion(scope))) ?? [];
    const values = type === "For" && words.length > 0 ? words : [UNKNOWN_WORD];
    return this.#loop(scope, (from) => {
      for (const value of values) {
        const inner = assign(from, name.value, value, false, this.findings);
        this.#passed.push(inner);
        this.node(body, inner);
      }
    });
  }

  /** Walks a body again with what it changed taken as unknown, until it changes nothing more. */
  #loop(scope: Scope, body: (from: Scope) => unknown): Result {
    for (let from = scope; ; ) {
      const start = this.#passed.length;
      body(from);
      const next = this.#passed.splice(start).reduce(merged, from);
      if (next === from) {
        this.#passed.push(from);
        return always(from);
      }
      from = next.folders.length === from.folders.length ? next : { ...next, folders: [UNKNOWN_WORD] };
    }
  }

  /** Walks what runs in a shell of its own, and so leaves this one as it was. */
  #apart(node: SyntaxNode, scope: Scope, input?: Input): Result {
    const start = this.#passed.length;
    const result = this.node(node, scope, input);
    this.#passed.length = start;
    return result;
  }

  #substitute(script: ParsedScript | undefined, scope: Scope): Word[] | undefined {
    if (!script) {
      this.findings.unknown("a substitution that could not be read");
      return undefined;
    }
    const wasNested = this.isNested;
    this.isNested = true;
    const { prints } = this.#apart(script, scope);
    this.isNested = wasNested;
    return prints;
  }
}

function isExit(node: SyntaxNode): boolean {
  if (node.type !== "Command" || node.name?.text !== "exit" || node.redirects.length > 0) return false;
  return /^\d*$/.test(node.args.map(({ text }) => text).join(" "));
}
