import { posix } from "node:path";

/** These are a root, a folder directly under one, a share, and the usual places of a home. */
const TOO_WIDE =
  /^(?:(?:\/mnt\/[a-z]|\/[a-z]|[a-z]:|\/(?:private|var|usr|export|system\/volumes\/data))?(?:\/[^/]*|\/(?:home|users)\/[^/]+)?|\/\/[^/]+(?:\/[^/]+)?)$/i;

/** Returns the folder that holds a resolved path, unless that is so wide that approving it would approve too much. */
export function folderOf(path: string, isFolder = false): string | undefined {
  const folder = isFolder ? path : posix.dirname(path);
  return /^(\/|[a-z]:\/)/i.test(folder) && !TOO_WIDE.test(folder) ? folder : undefined;
}
