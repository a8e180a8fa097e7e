import { createRequire } from "node:module";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";

const require = createRequire(import.meta.url);

export const MAX_INFLATED_BYTES = 64 * 1024 * 1024;

/** Java's clients write snappy as chunks with lengths, after 16 bytes that begin with these. Others write one bare chunk. */
const SNAPPY_CHUNKED = Buffer.from("\x82SNAPPY\0", "latin1");
const LZ4_MAGIC = 0x184d2204;
const LZ4_FLAGS = { blockChecksums: 0x10, contentSize: 0x08, contentChecksum: 0x04 };
const LZ4_BEST_RATIO = 255;

function assertFits(bytes: number): void {
  if (bytes > MAX_INFLATED_BYTES) throw new RangeError("The batch is too large once decompressed");
}

function unsnappy(bytes: Buffer): Buffer {
  const { uncompress }: { uncompress(chunk: Buffer, maxLength: number): Buffer } = require("snappyjs");
  if (!bytes.subarray(0, 8).equals(SNAPPY_CHUNKED)) return uncompress(bytes, MAX_INFLATED_BYTES);
  const chunks: Buffer[] = [];
  for (let at = 16, room = MAX_INFLATED_BYTES; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at);
    const chunk = uncompress(bytes.subarray(at + 4, end), room);
    chunks.push(chunk);
    room -= chunk.length;
    at = end;
  }
  return Buffer.concat(chunks);
}

/** The library takes no limit, so the frame's blocks are counted first, each as the most that it can hold. */
function unlz4(bytes: Buffer): Promise<Buffer> {
  if (bytes.readUInt32LE(0) !== LZ4_MAGIC) throw new Error("The batch is not an lz4 frame");
  const has = (flag: keyof typeof LZ4_FLAGS): boolean => (bytes.readUInt8(4) & LZ4_FLAGS[flag]) !== 0;
  const blockBytes = 4 ** (4 + ((bytes.readUInt8(5) >> 4) & 7));
  let at = has("contentSize") ? 15 : 7;
  for (let most = 0; bytes.readUInt32LE(at) !== 0; ) {
    const length = bytes.readUInt32LE(at) & 0x7fffffff;
    most += Math.min(blockBytes, length * LZ4_BEST_RATIO);
    assertFits(most);
    at += 4 + length + (has("blockChecksums") ? 4 : 0);
  }
  return require("lz4-napi").decompressFrame(bytes.subarray(0, at + (has("contentChecksum") ? 8 : 4)));
}

function unzstd(bytes: Buffer): Buffer {
  const { Decompress }: typeof import("fzstd") = require("fzstd");
  const chunks: Uint8Array[] = [];
  let size = 0;
  new Decompress((chunk) => {
    size += chunk.length;
    assertFits(size);
    chunks.push(chunk);
  }).push(bytes, true);
  return Buffer.concat(chunks);
}

/** The index is the codec's number in the protocol. Only other clients compress, so each library loads on first use. */
export const DECOMPRESSORS: ((bytes: Buffer) => Buffer | Promise<Buffer>)[] = [
  (bytes) => bytes,
  (bytes) => promisify(gunzip)(bytes, { maxOutputLength: MAX_INFLATED_BYTES }),
  unsnappy,
  unlz4,
  unzstd,
];
