import { Counter, Gauge, type Registry } from "prom-client";

export interface ServiceLoad {
  service: string;
  lag: number;
  outboxDepth: number;
  consuming: boolean;
}

export interface BusMetrics {
  handled(service: string, records: number, deadLetters: number): void;
  configuration(accepted: boolean): void;
}

export function busMetrics(registry: Registry, loads: () => ServiceLoad[]): BusMetrics {
  const common = { labelNames: ["service"], registers: [registry] };
  const gauge = (name: string, help: string, read: (load: ServiceLoad) => number): Gauge =>
    new Gauge({
      ...common,
      name,
      help,
      collect(): void {
        for (const load of loads()) this.set({ service: load.service }, read(load));
      },
    });
  gauge("escbus_consumer_lag", "Records that a service has yet to handle.", ({ lag }) => lag);
  gauge("escbus_consumer_up", "1 while a service's consumer is connected.", ({ consuming }) => Number(consuming));
  gauge("escbus_outbox_depth", "Events that are committed and not yet on the bus.", ({ outboxDepth }) => outboxDepth);
  const counter = (name: string, help: string): Counter =>
    new Counter({
      ...common,
      name,
      help,
      // A series that starts at 1 shows no increase, so an alert would miss the first.
      collect(): void {
        for (const { service } of loads()) this.inc({ service }, 0);
      },
    });
  const records = counter("escbus_records_total", "Records that a service has read.");
  const dead = counter("escbus_dead_letters_total", "Records that it could not use.");
  const current = new Gauge({
    name: "escbus_configuration_current",
    help: "0 while the configuration file is broken and the last good one is in force.",
    registers: [registry],
  });
  current.set(1);
  return {
    handled(service, recordCount, deadLetterCount): void {
      records.inc({ service }, recordCount);
      dead.inc({ service }, deadLetterCount);
    },
    configuration: (accepted) => current.set(Number(accepted)),
  };
}
