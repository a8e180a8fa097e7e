import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { unreadableFile } from "../platform/config/yaml-file.js";

/** The lines of a file, or of standard input for `-`. */
export async function* fileLines(file: string): AsyncIterable<string> {
  const input = file === "-" ? process.stdin : createReadStream(file);
  try {
    yield* createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY });
  } catch (error) {
    throw unreadableFile(file, error);
  } finally {
    input.destroy();
  }
}
