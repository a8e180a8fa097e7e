import { Gauge } from "prom-client";
import type { ServiceContext } from "../../platform/bus/service.js";
import { pendingLoad } from "./escalations/store.js";

export function registerMetrics({ metrics, db, clock }: ServiceContext): void {
  // While the database is away the other metrics must still be served, so these two show no number.
  const load = (): ReturnType<typeof pendingLoad> =>
    pendingLoad(db).catch(() => ({ count: Number.NaN, oldest: new Date(Number.NaN) }));
  new Gauge({
    name: "escbus_pending_escalations",
    help: "Escalations that are waiting for a person.",
    registers: [metrics],
    async collect(): Promise<void> {
      this.set((await load()).count);
    },
  });
  new Gauge({
    name: "escbus_oldest_pending_seconds",
    help: "How long the oldest of them has waited.",
    registers: [metrics],
    async collect(): Promise<void> {
      const { oldest } = await load();
      this.set(oldest ? (clock.now().getTime() - oldest.getTime()) / 1000 : 0);
    },
  });
}
