import ms, { type StringValue } from "ms";
import { z } from "zod";

export const NAME_PATTERN = /^[A-Za-z0-9][A-Za-z0-9._@+-]{0,127}$/;

/** The name in a key: an agent, a reviewer, an operator. */
export const Name = z
  .string()
  .regex(NAME_PATTERN, "must be 1 to 128 letters, digits or . _ @ + -, and start with a letter or a digit");

/** An identifier that a caller chooses. It is stored and indexed as text, which can't hold a NUL or half a surrogate pair. */
export const Label = z
  .string()
  .min(1)
  .max(256)
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it refuses
  .regex(/^[^\u0000-\u001f\u007f]*$/, "must not hold control characters")
  .refine((text) => text.isWellFormed(), "must not hold half of a surrogate pair");

export const Prose = z.string().max(8000);

export const Time = z.iso.datetime({ offset: true, error: "must be an RFC 3339 time, such as 2030-01-01T00:00:00Z" });

export const DateOrTime = z.union([z.iso.date(), Time], "must be a date such as 2030-01-01, or an RFC 3339 time");

const DURATION_REMEDY = "must be a duration such as 90s, 15m, 4h or 1d, of at most 36500d";

export const Duration = z
  .string(DURATION_REMEDY)
  .regex(/^[1-9]\d{0,8}(ms|s|m|h|d)$/, { error: DURATION_REMEDY, abort: true })
  .refine((text) => durationMs(text) <= ms("36500d"), DURATION_REMEDY);

export function durationMs(duration: string): number {
  return ms(duration as StringValue);
}

export const Digest = z.string().regex(/^sha256:[0-9a-f]{64}$/, "must be sha256: and 64 hex digits");

export const Currency = z.string().regex(/^[A-Z]{3}$/, "must be three capitals, such as EUR");

export const JsonObject = z.record(z.string(), z.unknown());
export type JsonObject = z.infer<typeof JsonObject>;
