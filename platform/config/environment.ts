import { UserError } from "../../schemas/user-error.js";

/** Returns `ESCBUS_PUBLIC_URL` as an origin, if it is set. */
export function publicOrigin(env: NodeJS.ProcessEnv): string | undefined {
  const given = env.ESCBUS_PUBLIC_URL?.trim();
  if (!given) return undefined;
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== `${url.origin}/`) {
    throw new UserError("ESCBUS_PUBLIC_URL must be an address with no path, such as https://escbus.example.com.");
  }
  return url.origin;
}
