import type { Config, Reviewer } from "../schemas/config.js";
import { GlobTable } from "./glob.js";

export const TEAM_PREFIX = "team:";
export const OWNER = "owner";

/**
 * The directory of people: who exists, who is in a team, who is away and how to reach them. Callers find it at
 * `policy.people`, and nothing else reads the configuration's `reviewers`.
 */
export class People {
  readonly #reviewers: ReadonlyMap<string, Reviewer>;
  readonly #notifiers: ReadonlyMap<string, { reviewers: string[] }>;
  readonly #owners: GlobTable<string>;
  readonly #teams = new Map<string, string[]>();

  constructor({ reviewers, notifiers, agents }: Pick<Config, "reviewers" | "notifiers" | "agents">) {
    const owners = Object.entries(agents).flatMap(([glob, { owner }]) => (owner ? [[glob, owner] as const] : []));
    this.#reviewers = new Map(Object.entries(reviewers));
    this.#notifiers = new Map(Object.entries(notifiers));
    this.#owners = new GlobTable(owners);
    for (const team of new Set(Object.values(reviewers).flatMap(({ teams = [] }) => teams))) {
      this.#teams.set(team, membersOf(reviewers, team));
    }
  }

  has(name: string): boolean {
    return this.#reviewers.has(name);
  }

  names(): string[] {
    return [...this.#reviewers.keys()];
  }

  /** Each team with its members. */
  teams(): Record<string, string[]> {
    return Object.fromEntries(this.#teams);
  }

  ownerOf(agent: string): string | undefined {
    return this.#owners.all(agent)[0];
  }

  /** The people that a list of names, `team:NAME` and `owner` stands for. Names that nobody has are left out. */
  named(entries: readonly string[], owner?: string): string[] {
    const names = entries.flatMap((entry) => {
      if (entry === OWNER) return owner ?? [];
      return entry.startsWith(TEAM_PREFIX) ? (this.#teams.get(entry.slice(TEAM_PREFIX.length)) ?? []) : entry;
    });
    return [...new Set(names)].filter((name) => this.has(name));
  }

  /** Replaces each person who is away by their stand-in, and that one by theirs. An `until` with no time is 00:00 UTC. */
  present(names: readonly string[], now: Date): string[] {
    const follow = (name: string | undefined, asked: readonly string[]): string[] => {
      if (name === undefined || asked.includes(name) || !this.has(name)) return [];
      const away = this.#reviewers.get(name)?.away;
      return away && now.getTime() < Date.parse(away.until) ? follow(away.stand_in, [...asked, name]) : [name];
    };
    return [...new Set(names.flatMap((name) => follow(name, [])))];
  }

  /** These people, and everyone who is named to stand in for one of them, whether or not the absence is over. */
  withStandIns(names: readonly string[]): string[] {
    const found = new Set(names);
    for (const name of found) {
      const standIn = this.#reviewers.get(name)?.away?.stand_in;
      if (standIn !== undefined && this.has(standIn)) found.add(standIn);
    }
    return [...found];
  }

  /** The people whom a team's own notifier reaches, and whose votes it may relay. */
  servedBy(notifier: string): string[] {
    return this.named(this.#notifiers.get(notifier)?.reviewers ?? []);
  }

  /** A person's address on a channel is the text field of their entry that has the channel's name. */
  addressOf(name: string, channel: string): string | undefined {
    const entry: Record<string, unknown> = this.#reviewers.get(name) ?? {};
    const address = entry[channel];
    return typeof address === "string" ? address : undefined;
  }

  /** Everyone who has this address on the channel. Case and surrounding spaces are ignored. */
  withAddress(channel: string, address: string): string[] {
    const wanted = address.trim().toLowerCase();
    return this.names().filter((name) => this.addressOf(name, channel)?.toLowerCase() === wanted);
  }

  /** People sign in by their mail address, whichever channels reach them. */
  emailOf(name: string): string | undefined {
    return this.#reviewers.get(name)?.email;
  }

  withEmail(address: string): string[] {
    return this.names().filter((name) => this.emailOf(name)?.toLowerCase() === address.trim().toLowerCase());
  }

  /** Whether `who`, as an agent wrote it in `on_behalf_of`, is this person's name or email address. */
  isKnownAs(name: string, who: string | undefined): boolean {
    if (who === undefined) return false;
    return [name, this.emailOf(name)].some((known) => known?.toLowerCase() === who.toLowerCase());
  }
}

/** The checks of a configuration call this too, on a draft in which some entries may be broken. */
export function membersOf(reviewers: Record<string, Reviewer | undefined>, team: string): string[] {
  return Object.keys(reviewers).filter((name) => reviewers[name]?.teams?.includes(team));
}
