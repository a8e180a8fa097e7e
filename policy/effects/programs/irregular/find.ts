import { fillMarker } from "../roles/commands.js";
import { isPlainGlob } from "../roles/filters.js";
import { splitList } from "../table.js";
import type { CommandReading, ProgramEffect, Reach, Word } from "../types.js";
import { expands, isLiteral, quote } from "../words.js";

const PLAIN = new Set(
  splitList(`( ) ! , -not -a -and -o -or -true -false -empty -readable -writable -executable -nouser -nogroup -print
    -print0 -ls -prune -quit -depth -d -daystart -follow -mount -xdev -noleaf -warn -nowarn -ignore_readdir_race
    -noignore_readdir_race -acl -xattr -sparse`),
);
const WITH_VALUE = new Set(
  splitList(`-name -iname -path -ipath -wholename -iwholename -lname -ilname -regex -iregex -regextype -type -xtype
    -size -perm -user -group -uid -gid -links -inum -fstype -context -used -amin -atime -cmin -ctime -mmin -mtime -Bmin
    -Btime -newer -anewer -cnewer -mnewer -Bnewer -samefile -maxdepth -mindepth -printf -flags -xattrname`),
);
const WRITES = /^-(fprint0?|fls|fprintf)$/;
const RUNS = /^-(exec|ok)(dir)?$/;
const ACTS = /^-(print0?|printf|ls|delete|exec|execdir|ok|okdir|fprint0?|fls|fprintf)$/;

interface Term {
  name: string;
  values: Word[];
}

/** find takes an expression and not options, so it has a reader of its own. */
export function readFind(words: Word[]): CommandReading {
  const rest = [...words];
  const options: string[] = [];
  while (rest[0] && isLiteral(rest[0]) && /^-([HLPEXsx]+|O\d)$/.test(rest[0].text))
    options.push(rest.shift()?.text ?? "");
  const expressionAt = rest.findIndex(({ text }) => /^-.|^[(!]$/.test(text));
  const operands = rest.splice(0, expressionAt < 0 ? rest.length : expressionAt);
  const effects: ProgramEffect[] = [];
  const unknown = (reason: string): number => effects.push({ effect: "unknown", reason });
  const terms = splitTerms(rest, unknown);
  options.push(...terms.map(({ name }) => name));
  if (operands.some((word) => word.unknown || word.listed || (word.glob && /^[*?[]/.test(word.text)))) {
    unknown("a starting point isn't known, and may be part of the expression");
  }

  const follows = options.some((name) => /^-([HPEXsx]*L|follow)/.test(name));
  const reach: Reach = { ...nameFilter(terms), ...(follows && { followsLinks: true }) };
  const starts = operands.length > 0 ? operands : [{ text: "." }];
  const found = starts.map((start) => ({ ...start, beneath: reach }));
  effects.push(...starts.map((path): ProgramEffect => ({ effect: "read", path, recursive: reach, namesOnly: true })));
  const inner: CommandReading["inner"] = [];
  for (const { name, values } of terms) {
    if (name === "-delete")
      effects.push(...starts.map((path): ProgramEffect => ({ effect: "delete", path, recursive: reach })));
    if (WRITES.test(name) && values[0]) effects.push({ effect: "write", path: values[0] });
    if (RUNS.test(name)) inner.push({ words: fillMarker(values, "{}", found) });
    if (/^-(exec|ok)dir$/.test(name) && values.slice(1).some(({ text }) => !/^(-\w+|\{\})$/.test(text))) {
      unknown(`${name} runs its command in folders that aren't known`);
    }
  }
  const onlyNames = !options.includes("-printf") && !options.includes("-ls");
  return { command: "find", options, operands, folders: [], effects, inner, ...(onlyNames && { lists: found }) };
}

function splitTerms(rest: Word[], unknown: (reason: string) => void): Term[] {
  const terms: Term[] = [];
  for (let word = rest.shift(); word; word = rest.shift()) {
    const name = word.text;
    let values: Word[] = [];
    if (RUNS.test(name)) {
      const end = rest.findIndex(({ text }, at) => text === ";" || (text === "+" && rest[at - 1]?.text === "{}"));
      values = rest.splice(0, end < 0 ? rest.length : end);
      rest.shift();
      if (values.some((value) => value.unknown)) unknown(`a word whose value isn't known may end ${name}`);
    } else if (WITH_VALUE.has(name) || WRITES.test(name) || /^-newer[aBcm][aBcmt]$/.test(name)) {
      values = rest.splice(0, name === "-fprintf" ? 2 : 1);
      // An unquoted `*.ts` can only expand to names with that ending, and none of those is an action.
      if (values.some((value) => expands(value) && !(value.glob && /^[^[]*\.[\w*]*$|^\w/.test(value.text)))) {
        unknown(`the value of ${name} may be several words`);
      }
    } else if (!PLAIN.has(name) && name !== "-delete") unknown(`${quote(word)} isn't known in find's expression`);
    if (!isLiteral(word)) unknown("a word of find's expression isn't known");
    terms.push({ name, values });
  }
  return terms;
}

/** Finds a `-name`, or a group of them joined by `-o`, that every file must pass before any action. */
function nameFilter(terms: Term[]): Reach {
  const isName = ({ name, values: [value] }: Term): boolean => /^-i?name$/.test(name) && !!value && isPlainGlob(value);
  const letters = terms.map((term) => {
    if (isName(term)) return "n";
    if (ACTS.test(term.name)) return "A";
    return { "-o": "o", "-or": "o", ",": ",", "!": "!", "-not": "!", "(": "(", ")": ")" }[term.name] ?? "t";
  });
  const shape = /^(t*)(n(?:on)+$|(?:n|\(n(?:on)*\))(?=[tnA!]*$))/.exec(letters.join("").replaceAll(/!(t|n)/g, "tt"));
  if (!shape) return {};
  const [whole, before = ""] = shape;
  // In `-type f -name a -o -name b` each branch has its name, so the filter holds there too.
  return {
    include: terms
      .slice(before.length, whole.length)
      .flatMap((term) => (isName(term) ? (term.values[0]?.text ?? []) : [])),
  };
}
