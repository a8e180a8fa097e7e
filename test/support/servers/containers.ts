import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { freePort } from "./process.js";

export interface Started {
  /** What its TEST_ variables would hold, in their order. */
  values: string[];
  stop?(): Promise<unknown>;
}

let engine: boolean | undefined;

export function engineAnswers(): boolean {
  const sockets = ["/var/run/docker.sock", join(homedir(), ".docker/run/docker.sock")];
  engine ??=
    process.env.TEST_CONTAINERS !== "false" &&
    (process.env.DOCKER_HOST !== undefined || sockets.some((socket) => existsSync(socket))) &&
    spawnSync("docker", ["info"], { stdio: "ignore", timeout: 5_000 }).status === 0;
  return engine;
}

interface Recipe {
  image: string;
  ports: (number | { container: number; host: number })[];
  /** A line of its log, and how many times it appears before the server is ready. */
  ready: [RegExp, number];
  environment?: Record<string, string>;
  command?: string[];
  values(address: (port: number) => string): string[];
}

async function start({ image, ports, ready, environment = {}, command, values }: Recipe): Promise<Started> {
  const { GenericContainer, Wait } = await import("testcontainers");
  const recipe = new GenericContainer(image)
    .withExposedPorts(...ports)
    .withEnvironment(environment)
    .withWaitStrategy(Wait.forLogMessage(...ready))
    .withStartupTimeout(110_000);
  const container = await (command ? recipe.withCommand(command) : recipe).start();
  return {
    values: values((port) => `${container.getHost()}:${container.getMappedPort(port)}`),
    stop: () => container.stop(),
  };
}

export async function kafkaContainer(): Promise<Started> {
  // A broker must advertise its address before it starts, so the host's port is chosen first.
  const host = await freePort();
  return start({
    image: "apache/kafka:4.1.0",
    ports: [{ container: 9092, host }],
    ready: [/Kafka Server started/, 1],
    environment: {
      KAFKA_NODE_ID: "1",
      KAFKA_PROCESS_ROLES: "broker,controller",
      KAFKA_LISTENERS: "CLIENTS://:9092,CONTROLLER://:9093,BROKERS://:9094",
      KAFKA_ADVERTISED_LISTENERS: `CLIENTS://localhost:${host},BROKERS://localhost:9094`,
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: "CLIENTS:PLAINTEXT,CONTROLLER:PLAINTEXT,BROKERS:PLAINTEXT",
      KAFKA_INTER_BROKER_LISTENER_NAME: "BROKERS",
      KAFKA_CONTROLLER_LISTENER_NAMES: "CONTROLLER",
      KAFKA_CONTROLLER_QUORUM_VOTERS: "1@localhost:9093",
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false",
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1",
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: "3",
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1",
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1",
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0",
    },
    values: () => [`localhost:${host}`],
  });
}

export function registryContainer(): Promise<Started> {
  return start({
    image: "apicurio/apicurio-registry-mem:2.3.1.Final",
    ports: [8080],
    ready: [/Listening on/, 1],
    values: (address) => [`http://${address(8080)}/apis/ccompat/v6`],
  });
}

export function postgresContainer(): Promise<Started> {
  return start({
    image: "postgres:18",
    ports: [5432],
    ready: [/ready to accept connections/, 2],
    environment: { POSTGRES_PASSWORD: "test" },
    command: ["postgres", "-c", "max_connections=300"],
    values: (address) => [`postgres://postgres:test@${address(5432)}/postgres`],
  });
}

export function mailpitContainer(): Promise<Started> {
  return start({
    image: "axllent/mailpit:v1.27",
    ports: [1025, 8025],
    ready: [/accessible via/, 1],
    environment: { MP_MAX_MESSAGES: "0", MP_SMTP_DISABLE_RDNS: "true" },
    values: (address) => [`smtp://${address(1025)}`, `http://${address(8025)}`],
  });
}
