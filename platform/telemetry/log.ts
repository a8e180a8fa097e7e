import { type Logger, levels, pino } from "pino";
import { UserError } from "../../schemas/user-error.js";

const MAX_UNWRITTEN_BYTES = 4 * 1024 * 1024;

/** Only these parts of an error are logged. The drivers attach statements, rows and requests, which may hold anything. */
function errorFields(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  const { name, message, stack, code } = error as NodeJS.ErrnoException;
  return { type: name, message, code, stack: error instanceof UserError ? undefined : stack };
}

/** A log on a full disk must not end the process. Lines wait, up to a bound, and each later one tries again. */
function standardError(): ReturnType<typeof pino.destination> {
  const stream = pino.destination({ dest: 2, sync: true, maxLength: MAX_UNWRITTEN_BYTES });
  return stream.on("error", () => {}).on("drop", () => stream.write(""));
}

/** JSON lines on standard error, or plain lines where a person is watching. */
export async function createLog(env: NodeJS.ProcessEnv, defaultLevel = "info"): Promise<Logger> {
  const level = env.ESCBUS_LOG_LEVEL || defaultLevel;
  const known = [...Object.keys(levels.values), "silent"];
  if (!known.includes(level)) throw new UserError(`ESCBUS_LOG_LEVEL must be one of ${known.join(", ")}.`);
  const destination = standardError();
  const stream = process.stderr.isTTY
    ? (await import("pino-pretty")).build({ destination, ignore: "pid,hostname", singleLine: true })
    : destination;
  return pino({ level, serializers: { err: errorFields } }, stream);
}
