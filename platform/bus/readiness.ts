import { Refusal } from "../../schemas/errors.js";
import type { Database } from "../db/database.js";
import type { ServiceHost } from "./service-host.js";

/** While the bus is down, acknowledged events wait in the outbox up to this many. Then writes are refused. */
const MAX_OUTBOX_DEPTH = 1_000_000;

/** Tells whether this process would serve a request now, and if not, why. */
export class Readiness {
  phase: "starting" | "serving" | "stopping" = "starting";
  readonly #db: Database;
  readonly #hosts: readonly ServiceHost[];
  readonly #joined = new Set<ServiceHost>();

  constructor(db: Database, hosts: readonly ServiceHost[]) {
    this.#db = db;
    this.#hosts = hosts;
  }

  backPressure(): Refusal | undefined {
    return this.#hosts.some(({ relay }) => relay.depth > MAX_OUTBOX_DEPTH)
      ? new Refusal("unavailable", "The outbox is full, because the bus takes no events. Send the same request later.")
      : undefined;
  }

  async check(): Promise<{ status: string } | Refusal> {
    if (this.phase !== "serving") return new Refusal("unavailable", `The process is ${this.phase}.`);
    await this.#db.query("select 1");
    if (!(await this.#db.takesWrites())) {
      return new Refusal(
        "unavailable",
        "The database takes no writes: its disk is full or failing, or it is read-only.",
      );
    }
    const notReading = this.#hosts.filter((host) => host.subscription?.ready() === false);
    for (const host of this.#hosts) if (!notReading.includes(host)) this.#joined.add(host);
    // Once it has joined, a front door keeps answering from its database, so it must stay in the load balancer while Kafka is down.
    const answers = this.#hosts.some(({ service }) => service.frontDoor) && this.#joined.size === this.#hosts.length;
    if (notReading.length > 0 && !answers) {
      return new Refusal(
        "unavailable",
        `Not reading the bus: ${notReading.map(({ service }) => service.name).join(", ")}.`,
      );
    }
    return this.backPressure() ?? { status: notReading.length > 0 ? "degraded" : "ready" };
  }
}
