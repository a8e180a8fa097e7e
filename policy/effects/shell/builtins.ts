import { derivedId } from "../../../schemas/ids.js";
import { isHarmlessVariable, isSecretVariable } from "../programs/index.js";
import type { Word } from "../programs/types.js";
import type { Findings } from "./findings.js";
import { inFolder, mentionsIn } from "./paths.js";
import { always, type Outcome, type Scope, UNKNOWN_WORD, withVariable } from "./scope.js";

/** A shell obeys these names, or has probably exported them already, so setting one needs no `export` to matter. */
const OBEYED = new RegExp(
  [
    "^(IFS|ENV|PWD|OLDPWD|PS\\d|SHELL.*|BASH.*|ZSH.*|ZDOTDIR|GLOB.*|EXECIGNORE|POSIXLY_CORRECT|PROMPT.*|HIST.*|TMPDIR)$",
    "^(S?RANDOM|SECONDS|LINENO|OPTIND|UID|EUID|_|(READ)?NULLCMD|VISUAL|BROWSER|LESS.*|MANOPT|(cd|f|man|module_)?path)$",
    "^(LD|DYLD|GIT|GH|SSH|XDG|NODE|NPM|npm|PIP|UV|CARGO|RUSTC?|DOCKER|AWS|CURL|SSL|TAR)_|^(PYTHON|PERL|RUBY|GO[A-Z]{3})",
    "(PATH|HOME|CONFIG|OPTS|OPTIONS|FLAGS|PAGER|EDITOR|PROXY|_proxy|ASKPASS)$",
  ].join("|"),
);

export function assignmentIn({ text, unknown, glob }: Word): [name: string, value: Word] | undefined {
  const name = /^[A-Za-z_]\w*(?==)/.exec(text)?.[0];
  if (name === undefined || unknown === "many") return undefined;
  return [name, { text: text.slice(name.length + 1), ...(unknown && { unknown }), ...(glob && { glob }) }];
}

/** Sets a variable. One that programs will see can change what they run, unless it is known to be harmless. */
export function assign(scope: Scope, name: string, value: Word, isExported: boolean, findings: Findings): Scope {
  if ((isExported || OBEYED.test(name)) && !isHarmlessVariable(name, value)) {
    findings.add({
      effect: "unknown",
      command: `${name}=`,
      approvedAs: `${name}=${isSecretVariable(name) ? `(hashed) ${derivedId(value.text)}` : value.text}`,
      reason: `${name} can change what a program does`,
      mentions: mentionsIn([value], scope, findings),
      unrepeatable: value.unknown !== undefined,
    });
  }
  return withVariable(scope, name, value);
}

type Builtin = (args: readonly Word[], scope: Scope, findings: Findings) => Outcome | undefined;

const changeFolder: Builtin = (args, scope, findings) => {
  const [folder = scope.variables.get("HOME") ?? UNKNOWN_WORD, ...rest] = args.filter(
    ({ text, unknown }) => unknown || !/^(-L|-P|--)$/.test(text),
  );
  const isPlain = rest.length === 0 && !/^[-+]/.test(folder.text);
  return { ok: inFolder(scope, isPlain ? folder : UNKNOWN_WORD, findings), failed: scope };
};

function setEach(isExported: boolean, flags: RegExp, valueOfName?: Word): Builtin {
  return (args, scope, findings) => {
    let next = scope;
    const words = args.filter(({ text, unknown }) => unknown || !flags.test(text));
    for (const word of words) {
      const isName = !word.unknown && /^[A-Za-z_]\w*$/.test(word.text);
      const named = valueOfName ?? scope.variables.get(word.text) ?? UNKNOWN_WORD;
      const [name, value] = (isName ? [word.text, named] : assignmentIn(word)) ?? [];
      if (name === undefined || value === undefined) return undefined;
      next = assign(next, name, value, isExported, findings);
    }
    return words.length > 0 ? always(next) : undefined;
  };
}

const HARMLESS_SETTINGS = /^([-+][euxvE]*o (pipefail|errexit|nounset|xtrace) |[-+][euxvE]+ )+$/;

/** These change the shell's own state. One that returns nothing was given arguments that it doesn't follow. */
export const BUILTINS: ReadonlyMap<string, Builtin> = new Map<string, Builtin>([
  ["cd", changeFolder],
  ["pushd", (args, scope, findings) => changeFolder(args.length > 0 ? args : [UNKNOWN_WORD], scope, findings)],
  ["popd", (_, scope, findings) => changeFolder([UNKNOWN_WORD], scope, findings)],
  ["export", setEach(true, /^--$/)],
  ["unset", setEach(false, /^-v$/, UNKNOWN_WORD)],
  ["read", setEach(false, /^-[rs]+$/, UNKNOWN_WORD)],
  ...["local", "declare", "typeset"].map((name): [string, Builtin] => [name, setEach(false, /^--$/)]),
  [
    "set",
    (args, scope) => {
      const settings = args.map(({ text, unknown }) => `${unknown ? "?" : text} `).join("");
      return HARMLESS_SETTINGS.test(settings) ? always(scope) : undefined;
    },
  ],
]);
