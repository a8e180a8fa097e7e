import { SERVICE_NAMES, type ServiceName } from "../../schemas/roles.js";
import { Random } from "./random.js";

/** Each kind of fault lasts between these two numbers of milliseconds. */
export const KINDS = {
  "service killed": [0, 0],
  "service frozen": [1000, 10_000],
  "broker killed": [0, 0],
  "PostgreSQL restarted": [0, 1000],
  "registry silent": [1000, 2000],
  "mail server down": [1000, 2000],
  "connections cut": [0, 1000],
  "connections delayed": [1000, 2500],
  "replies lost": [1000, 2000],
  "offsets rewound": [0, 0],
  "clock wrong": [0, 0],
  "configuration reloaded": [0, 0],
  "hostile agent": [2000, 5000],
  "database restored": [1000, 3000],
} as const;
export type Kind = keyof typeof KINDS;

const LINKS = ["kafka", "postgres", "clients"] as const;
const AT_ONCE = 3;

export interface Fault {
  kind: Kind;
  /** Each kind takes what it needs of these. `which` chooses among replicas, brokers and errors of the clock. */
  service: ServiceName;
  link: (typeof LINKS)[number];
  which: number;
  afterMs: number;
  lastsMs: number;
}

/** The faults of one step overlap. The next step waits for recovery. */
export type Step = Fault[];

export function kindsFor(light: boolean): Kind[] {
  const all = Object.keys(KINDS) as Kind[];
  return light ? all.filter((kind) => kind !== "broker killed" && kind !== "registry silent") : all;
}

/** No kind comes twice before each has come once. Faults come one at a time, and the last three together. */
export function planOf(seed: number, count: number, kinds: readonly Kind[]): Step[] {
  const random = new Random(`plan ${seed}`);
  const deck = Array.from({ length: Math.ceil(count / kinds.length) }, () => random.shuffled(kinds)).flat();
  // A restore stops every process, so it moves ahead of the faults that come together.
  const drawn = deck.slice(0, count);
  const together = count > AT_ONCE ? drawn.splice(-AT_ONCE) : [];
  drawn.push(...together.filter((kind) => kind === "database restored"));
  const alone = drawn.length;
  drawn.push(...together.filter((kind) => kind !== "database restored"));
  // Two faults at once never fight over one process.
  const spared = random.shuffled(SERVICE_NAMES);
  const faults = drawn.map((kind, index) => ({
    kind,
    service: spared[index - alone] ?? random.pick(SERVICE_NAMES),
    link: random.pick(LINKS),
    which: random.between(0, 11),
    afterMs: random.between(0, index < alone ? 250 : 1000),
    lastsMs: random.between(KINDS[kind][0], KINDS[kind][1]),
  }));
  return [...faults.slice(0, alone).map((fault) => [fault]), faults.slice(alone)].filter((step) => step.length > 0);
}

export function describe({ kind, service, link, lastsMs }: Fault): string {
  const where = /^(service|offsets|clock)/.test(kind) ? [service] : /^(connections|replies)/.test(kind) ? [link] : [];
  const details = [...where, ...(lastsMs > 0 ? [`${(lastsMs / 1000).toFixed(1)} s`] : [])];
  return details.length > 0 ? `${kind} (${details.join(", ")})` : kind;
}
