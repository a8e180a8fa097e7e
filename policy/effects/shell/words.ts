import type { ParsedScript, Word as SyntaxWord, WordPart } from "unbash";
import { quotedHereDocument } from "../../shell.js";
import { braceAlternatives } from "../braces.js";
import { isSecretVariable } from "../programs/index.js";
import type { Word } from "../programs/types.js";
import type { Findings } from "./findings.js";
import { type Scope, UNKNOWN_WORD } from "./scope.js";

const MAX_ALTERNATIVES = 64;
const UNKNOWN_WORDS: Word = { text: "", unknown: "many" };

export interface Expansion {
  findings: Findings;
  scope: Scope;
  /** Walks a substitution's commands, and returns what they print if that is known. */
  substitute(script: ParsedScript | undefined, scope: Scope): Word[] | undefined;
}

/** Expands a word as a shell would, as far as the line itself tells. */
export function expandWord(word: SyntaxWord, context: Expansion): Word[] {
  const parts = partsOf(word);
  const [only] = parts;
  if (parts.length === 1 && (only?.type === "CommandExpansion" || isVariable(only))) {
    return alternativesOf(only, false, context).flatMap(fieldsOf);
  }
  let words: Word[] = [{ text: "" }];
  parts.forEach((part, index) => {
    const given = index === 0 ? homeExpanded(part, parts.length === 1, context) : undefined;
    const found = given ? [given] : alternativesOf(part, false, context);
    const splits = part.type === "CommandExpansion" || isVariable(part);
    const next = splits ? [oneField(found.flatMap(fieldsOf))] : found;
    words =
      words.length * next.length > MAX_ALTERNATIVES
        ? [UNKNOWN_WORDS]
        : words.flatMap((start) => next.map((rest) => joined(start, rest)));
  });
  context.findings.spend("characters once expanded", words.length * (words[0]?.text.length ?? 0));
  return words;
}

/** Expands a word that a shell neither splits nor matches against files, such as an assignment's value. */
export function expandValue(word: SyntaxWord, context: Expansion): Word {
  const [first, ...rest] = partsOf(word);
  const home = first && homeExpanded(first, rest.length === 0, context);
  return home ? joined(home, expandQuoted(rest, context)) : expandQuoted(partsOf(word), context);
}

export function expandQuoted(parts: readonly WordPart[], context: Expansion): Word {
  const pieces = parts.map((part) => {
    const [only = UNKNOWN_WORD, ...others] = alternativesOf(part, true, context);
    return others.length > 0 ? UNKNOWN_WORD : only;
  });
  const word = pieces.reduce(joined, { text: "" });
  context.findings.spend("characters once expanded", word.text.length);
  return word;
}

function partsOf({ parts, text, value, pos, end }: SyntaxWord): readonly WordPart[] {
  return parts ?? [{ type: "Literal", text, value, pos, end }];
}

function isVariable(part: WordPart | undefined): part is WordPart {
  return part?.type === "SimpleExpansion" || part?.type === "ParameterExpansion";
}

/** Bash also expands the `~` of an argument that looks like an assignment, as in `dd of=~/a`. */
function homeExpanded(part: WordPart, isWholeWord: boolean, { scope }: Expansion): Word | undefined {
  const start = part.type === "Literal" ? /^(\w+=)?~/.exec(part.text) : null;
  if (!start || part.type !== "Literal") return undefined;
  const [home, rest] = [scope.variables.get("HOME"), part.value.slice(start[0].length)];
  const isOwnHome = rest.startsWith("/") || (rest === "" && isWholeWord);
  return [{ text: start[1] ?? "" }, home && isOwnHome ? home : UNKNOWN_WORD, { text: rest }].reduce(joined);
}

function joined(start: Word, rest: Word): Word {
  const isEmpty = ({ text, unknown }: Word): boolean => text === "" && !unknown;
  if (isEmpty(start) || isEmpty(rest)) return isEmpty(start) ? rest : start;
  if (start.beneath || rest.beneath) return UNKNOWN_WORDS;
  const glob = start.glob || rest.glob;
  if (!start.unknown && !rest.unknown) return { text: start.text + rest.text, ...(glob && { glob }) };
  const isMany = glob || start.unknown === "many" || rest.unknown === "many";
  return { text: start.unknown ? start.text : start.text + rest.text, unknown: isMany ? "many" : "one" };
}

/** Outside quotes, a shell splits a value at spaces and matches each piece against files. */
function fieldsOf(value: Word): Word[] {
  if (value.unknown) return [UNKNOWN_WORDS];
  if (value.beneath) return [value];
  const fields = value.text.split(/[ \t\n]+/).filter((text) => text !== "");
  if (fields.length === 1 && fields[0] !== value.text) return [UNKNOWN_WORDS];
  if (fields.length > MAX_ALTERNATIVES || /[\\(]/.test(value.text)) return [UNKNOWN_WORDS];
  return fields.map((text) => (/[*?[]/.test(text) ? { text, glob: true } : { text }));
}

function oneField([first = { text: "" }, ...rest]: Word[]): Word {
  return rest.length > 0 ? UNKNOWN_WORDS : first;
}

function alternativesOf(part: WordPart, isQuoted: boolean, context: Expansion): Word[] {
  const { findings, scope } = context;
  findings.spend("words to expand");
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
      return [{ text: part.value }];
    case "AnsiCQuoted":
      // Shells disagree on numeric escapes, and Bash cuts the word at one that gives a NUL.
      return [/\\[^nrt\\']/.test(part.text) ? UNKNOWN_WORD : { text: part.value }];
    case "DoubleQuoted": {
      const text = quotedHereDocument(part);
      return [text === undefined ? expandQuoted(part.parts, context) : { text }];
    }
    case "Glob":
      if (part.parts?.some(({ type }) => type !== "Literal")) break;
      return [isQuoted ? { text: part.text } : { text: part.text, glob: true }];
    case "BraceExpansion": {
      const texts = isQuoted || /[\\'"$`~<>]/.test(part.text) ? undefined : braceAlternatives(part.text);
      if (!texts) break;
      return texts.map((text) => (/[*?[]/.test(text) ? { text, glob: true } : { text }));
    }
    case "SimpleExpansion":
      return [variableValue(part.text.slice(1), context)];
    case "ParameterExpansion":
      return [parameterValue(part, context)];
    case "CommandExpansion": {
      const printed = context.substitute(part.script, scope) ?? [UNKNOWN_WORD];
      // In quotes, a list of files is one word with line breaks.
      return isQuoted && printed.some(({ beneath }) => beneath) ? [UNKNOWN_WORD] : printed;
    }
    case "ProcessSubstitution":
      context.substitute(part.script, scope);
      return [{ text: part.operator === "<" ? "/dev/stdin" : "/dev/stdout" }];
    case "ArithmeticExpansion":
      checkArithmetic(part.text.slice(1), context);
      return [UNKNOWN_WORD];
  }
  const inner = "parts" in part ? (part.parts ?? []) : [];
  expandQuoted(inner, context);
  if (part.type === "ExtendedGlob") findings.unknown("an extended pattern");
  return [UNKNOWN_WORDS];
}

function variableValue(name: string, { findings, scope }: Expansion): Word {
  const known = scope.variables.get(name);
  if (known) return known;
  if (isSecretVariable(name)) findings.add({ effect: "read", command: `$${name}`, marks: ["secret"] });
  const [folder, other] = scope.folders;
  if (name === "PWD" && folder?.text && !other) return folder;
  return name === "@" ? UNKNOWN_WORDS : UNKNOWN_WORD;
}

function parameterValue(part: Extract<WordPart, { type: "ParameterExpansion" }>, context: Expansion): Word {
  const { parameter, prefix, index, operation } = part;
  const value = variableValue(parameter, context);
  if (!prefix && !index && !operation) return value;
  for (const word of Object.values(operation ?? {})) if (word?.type === "Word") expandValue(word, context);
  // The other forms assign, or evaluate a variable's text, which can hold a command.
  const isPlain =
    prefix !== "!" &&
    (!index || /^(\d+|[@*])$/.test(index.text)) &&
    (!operation || /^(:?[-+?]|##?|%%?|\/[/#%]?|\^\^?|,,?)$/.test(operation.operator)) &&
    /^(\w+|[@*#?$!-])$/.test(parameter);
  if (!isPlain) context.findings.unknown(`the expansion ${part.text}`);
  return index || parameter === "@" ? UNKNOWN_WORDS : UNKNOWN_WORD;
}

/** A shell evaluates a variable in a sum as a sum again, and so may run a command that it holds. */
export function checkArithmetic(text: string, { findings, scope }: Expansion): void {
  const numbers = text.replace(/\$[?#]|\$?[a-z_]\w*/gi, (name) =>
    /^\$[?#]$/.test(name) ? "0" : (scope.variables.get(name.replace("$", ""))?.text ?? name),
  );
  const assigns = /\+\+|--|(?<![=!<>])=(?!=)|[<>]{2}=/.test(text);
  if (assigns || !/^[\d\s()+*/%<>=!&|^?:-]*$/.test(numbers)) findings.unknown(`the arithmetic ${text}`);
}
