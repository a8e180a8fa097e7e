import type { Clause } from "../../../schemas/config.js";
import { commandWords, meansAny, startsWithWords } from "../../commands.js";
import { hostTest, onHost } from "../../targets/target.js";
import type { EffectSettings } from "../call.js";
import type { KnownFolders } from "../folders.js";
import type { FoundEffect } from "../found.js";
import { surelyOn } from "./certain-path.js";
import { type Contact, closer, GuardedPath } from "./guarded-path.js";
import { mentionedNames, placesOf } from "./places.js";

type Match = Clause["match"];
export type EffectTest = (effect: FoundEffect) => Contact;

/** A clause with any of these fields judges each effect by itself. Any other clause judges the whole call. */
export function isAboutEffects({ does, path, marked, has_path }: Match): boolean {
  return (does ?? path ?? marked ?? has_path) !== undefined;
}

export function compileEffectTest(
  { effect: outcome, match }: Clause,
  { folders, programs }: EffectSettings,
): EffectTest {
  const { does, marked, has_path, host, command, path, except = [] } = match;
  const permits = outcome === "permit";
  const tests: ((effect: FoundEffect) => boolean)[] = [];
  // Whatever an unknown effect does to its path, a guard on that path holds.
  const isGuarded = ({ effect, path: own }: FoundEffect): boolean =>
    !permits && !!path && !!own && effect === "unknown";
  if (does) tests.push((effect) => does.includes(effect.effect) || isGuarded(effect));
  if (marked) tests.push(({ marks }) => marked.some((mark) => marks?.includes(mark)));
  // A secret has no path to guard, so only a permit that names the mark covers it.
  else if (permits) tests.push(({ marks }) => !marks?.includes("secret"));
  if (has_path !== undefined) tests.push((effect) => (effect.path !== undefined) === has_path);
  if (host) tests.push(effectHostTest(host, permits));
  if (command) tests.push((permits ? permittedCommands : guardedCommands)(command, programs));
  const onPath = path && (permits ? permittedPaths : guardedPaths)(path, except, folders);
  return (effect) => (tests.every((test) => test(effect)) ? (onPath?.(effect) ?? "names") : "none");
}

function effectHostTest(hosts: readonly string[], permits: boolean): (effect: FoundEffect) => boolean {
  const [isListed, isOnHost] = [hostTest(hosts), onHost(hosts, permits)];
  return ({ url, host }) => (url ? isOnHost(url) : host !== undefined && isListed(host));
}

function guardedCommands(
  commands: readonly string[],
  programs: EffectSettings["programs"],
): (effect: FoundEffect) => boolean {
  const isMeant = meansAny(commands, programs);
  return ({ reading }) => reading !== undefined && isMeant(reading);
}

function permittedCommands(commands: readonly string[]): (effect: FoundEffect) => boolean {
  const prefixes = commands.map(commandWords);
  return ({ reading, unrepeatable }) => {
    if (!reading || unrepeatable) return false;
    const operands = reading.operands.map(({ text, unknown }) => (unknown ? "" : text));
    return prefixes.some((prefix) => startsWithWords([...commandWords(reading.command), ...operands], prefix));
  };
}

function permittedPaths(paths: readonly string[], except: readonly string[], folders: KnownFolders): EffectTest {
  const tests = paths.map((path) => surelyOn(path, folders));
  const excepted = except.length > 0 ? guardedPaths(except, [], folders) : undefined;
  return (effect) =>
    tests.some((test) => test(effect)) && (excepted?.(effect) ?? "none") === "none" ? "names" : "none";
}

function guardedPaths(paths: readonly string[], except: readonly string[], folders: KnownFolders): EffectTest {
  const guards = paths.map((path) => new GuardedPath(path, folders));
  const exceptions = except.map((path) => surelyOn(path, folders));
  const isExcepted = (effect: FoundEffect): boolean => exceptions.some((test) => test(effect));
  return (effect) => {
    const { places, mentions } = spellingsOf(effect);
    const mentioned = mentions.filter(({ names }) => guards.some((guard) => guard.isMentioned(names)));
    if (mentioned.some(({ path }) => !isExcepted({ effect: "unknown", path }))) return "names";
    if (effect.path === undefined) return "none";
    const contact = guards.map((guard) => guard.contact(effect, places)).reduce(closer, "none");
    return contact === "none" || isExcepted(effect) ? "none" : contact;
  };
}

interface Spellings {
  places: ReturnType<typeof placesOf>;
  mentions: { path: string; names: string[] }[];
}

/** Every guarding clause asks for an effect's spellings, so they are worked out once. */
const SPELLINGS = new WeakMap<FoundEffect, Spellings>();

function spellingsOf(effect: FoundEffect): Spellings {
  const spellings = SPELLINGS.get(effect) ?? {
    places: effect.path === undefined ? [] : placesOf(effect.joined ?? effect.path, effect.glob),
    mentions: (effect.mentions ?? []).map((path) => ({ path, names: mentionedNames(path) })),
  };
  SPELLINGS.set(effect, spellings);
  return spellings;
}
