// Everything that we take from below kafkajs's public surface. Its version is pinned exactly for this file's sake.
import { createRequire } from "node:module";
import type { Broker, Cluster, KafkaConfig, TopicOffsets } from "kafkajs";

const require = createRequire(import.meta.url);

interface Member {
  groupId: string;
  memberId: string;
}

export interface RawBroker extends Broker {
  joinGroup(request: Member & { sessionTimeout: number; rebalanceTimeout: number; groupProtocols: object[] }): Promise<{
    generationId: number;
    leaderId: string;
    memberId: string;
    members: { memberId: string; memberMetadata: Buffer }[];
  }>;
  syncGroup(
    request: Member & { generationId: number; groupAssignment: object[] },
  ): Promise<{ memberAssignment: Buffer }>;
  heartbeat(request: Member & { groupGenerationId: number }): Promise<unknown>;
  leaveGroup(request: Member): Promise<unknown>;
  findGroupCoordinator(request: { groupId: string; coordinatorType: 0 }): Promise<{ coordinator: { nodeId: number } }>;
  connectionPool: {
    send<Reply>(exchange: { request: object; response: Response<Reply> }): Promise<Reply>;
  };
}

export interface RawCluster extends Omit<Cluster, "findBroker" | "fetchTopicsOffset"> {
  findBroker(node: { nodeId: number }): Promise<RawBroker>;
  fetchTopicsOffset(
    topics: { topic: string; partitions: { partition: number }[]; fromBeginning: boolean }[],
  ): Promise<TopicOffsets[]>;
  brokerPool: { findConnectedBroker(): Promise<RawBroker> };
}

export interface Decoder {
  offset: number;
  forward(bytes: number): void;
  readInt16(): number;
  readInt32(): number;
  readInt64(): bigint;
  readString(): string;
  readBytes(): Buffer | null;
  readArray<Item>(read: () => Item): Item[];
  readVarInt(): number;
  readVarLong(): { toNumber(): number };
  readVarIntBytes(): Buffer | null;
}

interface Encoder {
  writeInt16(value: number): Encoder;
  writeInt32(value: number): Encoder;
  writeString(value: string | null): Encoder;
  writeBuffer(value: Buffer): Encoder;
  writeBytes(value: Buffer): Encoder;
}

interface Response<Reply> {
  decode(payload: Buffer): Reply;
  parse(reply: Reply): Reply;
}

export const Encoder: new (bytes: number) => Encoder = require("kafkajs/src/protocol/encoder");
export const crc32c: (bytes: Buffer) => number = require("kafkajs/src/protocol/recordBatch/crc32C/crc32C");
/** It throws the first error that any partition reports. */
export const produceResponse: Response<unknown> = require("kafkajs/src/protocol/requests/produce/v7/response");
export const Decoder: new (buffer: Buffer) => Decoder = require("kafkajs/src/protocol/decoder");
export const errorFromCode: (code: number) => Error = require("kafkajs/src/protocol/error").createErrorFromCode;

export function createCluster(config: KafkaConfig): RawCluster {
  const { createLogger } = require("kafkajs/src/loggers");
  const ClusterClass = require("kafkajs/src/cluster");
  return new ClusterClass({
    ...config,
    logger: createLogger({ level: config.logLevel, logCreator: () => () => {} }),
    allowAutoTopicCreation: false,
    isolationLevel: 0,
    metadataMaxAge: 300_000,
  });
}

// As shipped, an idle connection re-arms a 1 ms timer for ever.
const requestQueue = require("kafkajs/src/network/requestQueue").prototype;
const schedule = requestQueue.scheduleCheckPendingRequests;
requestQueue.scheduleCheckPendingRequests = function (this: { pending: unknown[] }): void {
  if (this.pending.length > 0) schedule.call(this);
};
