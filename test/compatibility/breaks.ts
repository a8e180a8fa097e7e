import type { Surface } from "./surface.js";

/** What was accepted must stay accepted. */
const ACCEPTED = /^(request|event|config|command) /;
/** What is given must stay readable by an older reader. */
const GIVEN = /^(response|event) /;

const isValue = (trait) => trait.startsWith("=");
const isType = (trait) => trait.startsWith("type:");

function isLooserBound(trait, before) {
  const [, key, side, bound] = /^((min|max)\w+):(.*)$/.exec(trait) ?? [];
  const old = key && before.find((each) => each.startsWith(`${key}:`))?.slice(key.length + 1);
  return old !== undefined && (side === "min" ? Number(bound) < Number(old) : Number(bound) > Number(old));
}

function changes(name, before, now) {
  const [accepted, given] = [ACCEPTED.test(name), GIVEN.test(name)];
  const lost = before.filter((trait) => !now.includes(trait));
  const gained = now.filter((trait) => !before.includes(trait));
  const isMissed = (trait) =>
    isValue(trait) || isType(trait) || trait.startsWith("default:") || (given && trait === "required");
  const isUnwelcome = (trait) => {
    if (isValue(trait)) return accepted && !before.some(isValue);
    if (isType(trait)) return given;
    return accepted && !trait.startsWith("default:") && !isLooserBound(trait, before);
  };
  return [
    ...lost.filter(isMissed).map((trait) => `${name}: no longer ${trait}`),
    ...gained.filter(isUnwelcome).map((trait) => `${name}: now ${trait}`),
  ];
}

function additions(name, traits, baseline) {
  const [, parent, joint] = /^(.*)([.|])[^.|]*$/.exec(name) ?? [];
  if (!baseline.has(parent)) return [];
  if (joint === "|") return GIVEN.test(name) ? [`${name}: a new form`] : [];
  return ACCEPTED.test(name) && traits.includes("required") ? [`${name}: new and required`] : [];
}

/** Each way in which `today` would break a program that was written against `baseline`. */
export function breaks(baseline: Surface, today: Surface): string[] {
  return [
    ...[...baseline].flatMap(([name, before]) =>
      today.has(name) ? changes(name, before, today.get(name)) : [`${name}: removed`],
    ),
    ...[...today].flatMap(([name, traits]) => (baseline.has(name) ? [] : additions(name, traits, baseline))),
  ];
}
