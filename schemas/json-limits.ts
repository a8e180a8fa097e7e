export const MAX_BODY_BYTES = 512 * 1024;
export const MAX_DEPTH = 64;

/**
 * Says why parsed JSON can't be taken, if it can't. Call it before zod, which would recurse without bound
 * and silently drop a `__proto__` key, so that the digest would miss an argument.
 */
export function jsonFault(value: unknown, depth = 1): string | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  if (depth > MAX_DEPTH) return `It is nested more than ${MAX_DEPTH} levels deep. Send a flatter value.`;
  if (Object.hasOwn(value, "__proto__")) return 'It has a key named "__proto__". Rename that key.';
  for (const child of Object.values(value)) {
    const fault = jsonFault(child, depth + 1);
    if (fault) return fault;
  }
  return undefined;
}
