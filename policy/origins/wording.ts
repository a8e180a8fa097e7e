import type { ValueOrigin } from "../../schemas/origins.js";

/** Says where a value came from. The value and the call are other people's text, so the caller escapes the result. */
export function describeOrigin({ value, origin, call }: ValueOrigin): string {
  const subject = `"${value}"`;
  switch (origin) {
    case "user":
      return `${subject} is in the user's request.`;
    case "trusted":
      return `${subject} came from a trusted field in the result of ${call}.`;
    case "untrusted":
      return `${subject} is not in the user's request. It first appeared in the result of ${call}.`;
    case "unknown":
      return call
        ? `${subject} is in no request that the gate was told of. The agent itself first supplied it, in ${call}.`
        : `${subject} is in no request or result that the gate was told of, so its origin is unknown.`;
  }
}
