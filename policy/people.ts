import type { Reviewer } from "../schemas/config.js";
import type { Policy } from "./compile.js";

export const TEAM_PREFIX = "team:";
export const OWNER = "owner";

export function ownerOf(policy: Policy, agent: string): string | undefined {
  return policy.agents.all(agent).find(({ owner }) => owner !== undefined)?.owner;
}

export function isReviewer(policy: Policy, name: string): boolean {
  return Object.hasOwn(policy.config.reviewers, name);
}

export function teamsOf(policy: Policy): Record<string, string[]> {
  const { reviewers } = policy.config;
  const teams = new Set(Object.values(reviewers).flatMap((reviewer) => reviewer.teams ?? []));
  return Object.fromEntries([...teams].map((team) => [team, membersOf(reviewers, team)]));
}

export function membersOf(reviewers: Record<string, Reviewer | undefined>, team: string): string[] {
  return Object.keys(reviewers).filter((name) => reviewers[name]?.teams?.includes(team));
}

/** The people that a tier's or a notifier's list stands for. */
export function namedReviewers(policy: Policy, names: readonly string[], owner?: string): string[] {
  const people = names.flatMap((name) => {
    if (name === OWNER) return owner ?? [];
    return name.startsWith(TEAM_PREFIX) ? membersOf(policy.config.reviewers, name.slice(TEAM_PREFIX.length)) : name;
  });
  return [...new Set(people)].filter((name) => isReviewer(policy, name));
}

/** Someone who is away gives way to their stand-in, and that one to theirs. An `until` with no time is 00:00 UTC. */
export function presentReviewers(policy: Policy, reviewers: readonly string[], now: Date): string[] {
  const present = (name: string | undefined, asked: readonly string[]): string[] => {
    if (name === undefined || asked.includes(name) || !isReviewer(policy, name)) return [];
    const away = policy.config.reviewers[name]?.away;
    return away && now.getTime() < Date.parse(away.until) ? present(away.stand_in, [...asked, name]) : [name];
  };
  return [...new Set(reviewers.flatMap((name) => present(name, [])))];
}

export function notifierReviewers(policy: Policy, notifier: string): string[] {
  const { notifiers } = policy.config;
  return Object.hasOwn(notifiers, notifier) ? namedReviewers(policy, notifiers[notifier]?.reviewers ?? []) : [];
}
