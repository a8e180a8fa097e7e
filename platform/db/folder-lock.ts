import { createHash } from "node:crypto";
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import lockfile from "proper-lockfile";
import { UserError } from "../../schemas/user-error.js";

const STALE_MS = 5_000;
const hasProc = existsSync("/proc/self/stat");

/** Processes with the same host id can see each other's process ids. */
const hostId = createHash("sha256")
  .update(hostname() + (hasProc ? readlinkSync("/proc/self/ns/pid") : ""))
  .digest("hex")
  .slice(0, 12);

/** The start time, where the system gives it, tells a running process from an earlier one that had the same id. */
function startTimeOf(pid: number): string | undefined {
  try {
    process.kill(pid, 0);
    if (!hasProc) return "0";
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? undefined : fields[19];
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM" ? "unknown" : undefined;
  }
}

function inUse(folder: string, holder: string): UserError {
  return new UserError(`${folder} is in use by ${holder}: stop it, or choose another folder with --data.`);
}

/**
 * proper-lockfile alone goes by the lock's age, so a suspended holder would lose it, and a restart after a kill would wait.
 * Each opener therefore leaves a claim and then looks for others: a claim from this machine stands for as long as its
 * process lives. Age decides only between machines or containers.
 */
export async function lockFolder(folder: string, onLost: () => void): Promise<() => Promise<void>> {
  const claims = `${folder}.claims`;
  const ownClaim = `${hostId}-${process.pid}-${startTimeOf(process.pid)}`;
  await mkdir(claims, { recursive: true, mode: 0o700 });
  await writeFile(join(claims, ownClaim), "", { flag: "wx" }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EEXIST" ? inUse(folder, `another escbus (process ${process.pid})`) : error;
  });
  const removeClaim = (claim: string): Promise<void> => rm(join(claims, claim), { force: true });
  try {
    const others = (await readdir(claims)).filter((claim) => claim !== ownClaim);
    const local = others.filter((claim) => claim.startsWith(hostId));
    for (const claim of local) {
      const [, pid, startTime] = claim.split("-");
      const now = startTimeOf(Number(pid));
      if (now === startTime || now === "unknown") throw inUse(folder, `another escbus (process ${pid})`);
    }
    if (local.length > 0 && local.length === others.length)
      await rm(`${folder}.lock`, { recursive: true, force: true });
    const release = await lockfile
      .lock(folder, {
        realpath: false,
        stale: STALE_MS,
        retries: { retries: STALE_MS / 500 + 3, factor: 1, minTimeout: 500 },
        onCompromised: onLost,
      })
      .catch((error: NodeJS.ErrnoException) => {
        throw error.code === "ELOCKED" ? inUse(folder, "an escbus on another machine or in another container") : error;
      });
    await Promise.all(others.map(removeClaim));
    return async () => {
      // A lock that was lost is no longer ours to release.
      await release().catch(() => {});
      await removeClaim(ownClaim);
    };
  } catch (error) {
    await removeClaim(ownClaim);
    throw error;
  }
}
