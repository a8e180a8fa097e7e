import { LocalPath } from "../../schemas/routes/inbox.js";

/** Returns the page to go on to after signing in, unless it is on another site. */
export function localPath(given: string | null | undefined): string | undefined {
  return LocalPath.safeParse(given).data;
}
