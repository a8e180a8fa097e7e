import { freePort, startKafka, startMailpit, startPostgres, startRegistry } from "../support/servers/index.js";
import type { KafkaCluster } from "../support/servers/kafka.js";
import type { PostgresServer } from "../support/servers/postgres.js";
import type { ServerProcess } from "../support/servers/process.js";
import type { RegistryServer } from "../support/servers/registry.js";
import { type Relay, startRelay } from "../support/servers/relay.js";

export interface Servers {
  kafka: KafkaCluster;
  postgres: PostgresServer;
  mail: ServerProcess & { smtpUrl: string };
  registry?: RegistryServer;
  /** The services reach Kafka and PostgreSQL only through these. */
  relays: { kafka: Relay[]; postgres: Relay };
  stop(): Promise<void>;
}

/** A broker tells its clients where to connect, so each has one more listener, which names its relay. */
async function startRelayedKafka(nodes: number): Promise<[KafkaCluster, Relay[]]> {
  const ports = await Promise.all(Array.from({ length: nodes }, freePort));
  const relays = await Promise.all(ports.map((port) => startRelay(`tcp://127.0.0.1:${port}`)));
  const kafka = await startKafka({
    nodes,
    configure({ listeners, "node.id": id }) {
      const index = Number(id) - 1;
      const relayed = new URL(relays[index]?.url ?? "").host;
      return {
        listeners: `${listeners},RELAYED://127.0.0.1:${ports[index]}`,
        "advertised.listeners": `${listeners},RELAYED://${relayed}`,
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,RELAYED:PLAINTEXT",
        // A broker that has come back must lead partitions again, or killing it a second time would prove little.
        "leader.imbalance.check.interval.seconds": 10,
      };
    },
  });
  return [kafka, relays];
}

/** A light set has one broker and no registry. */
export async function startServers(light: boolean): Promise<Servers> {
  const [[kafka, kafkaRelays], postgres, mail, registry] = await Promise.all([
    startRelayedKafka(light ? 1 : 3),
    startPostgres(),
    startMailpit(),
    light ? undefined : startRegistry(),
  ]);
  const relays = { kafka: kafkaRelays, postgres: await startRelay(postgres.url) };
  return {
    ...{ kafka, postgres, mail, registry, relays },
    async stop() {
      for (const relay of [...relays.kafka, relays.postgres]) relay.stop();
      await Promise.all([kafka, postgres, mail, registry].map((server) => server?.stop()));
    },
  };
}
