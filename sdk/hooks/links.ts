import { lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { basename, dirname, isAbsolute, join, parse, resolve, sep } from "node:path";

/** Linux gives up on a path after this many links. */
const MAX_HOPS = 40;
const MAX_LOOKUPS = 50_000;
const MAX_LINKS = 200;
/** Links here lead somewhere else for each process, such as /dev/stdout, and would make each try a new action. */
const PER_PROCESS = /^\/(dev\/(std|fd)|proc\/)/;
const WILDCARD = /[*?[]|\{.*\.\..*\}/;

/** Finds out where paths lead, within a fixed number of looks at the disk, and keeps the links that it met. */
export class Links {
  readonly found = new Map<string, string>();
  incomplete = false;
  readonly #stats = new Map<string, Stats | undefined>();
  #lookups = 0;

  /** Records where a path leads, and returns that place. It need not exist: a write would create it. */
  follow(path: string): string {
    const [written, real] = [resolve(path), this.#real(path)];
    this.#record(written, real);
    // Some programs remove `..` from a path before they open it, and others leave it to the system.
    if (written !== path) this.#record(written, this.#real(written));
    return real;
  }

  /** What is at a path that has no links left in it. */
  stat(path: string): Stats | undefined {
    if (!this.#stats.has(path) && this.#mayLook()) {
      this.#stats.set(
        path,
        unlessRefused(() => lstatSync(path, { throwIfNoEntry: false })),
      );
    }
    return this.#stats.get(path);
  }

  /** The paths that a shell's wildcards may match. A path without any gives none. */
  matches(pattern: string): string[] {
    if (!WILDCARD.test(pattern)) return [];
    const { root } = parse(pattern);
    let paths = [root];
    for (const part of pattern.slice(root.length).split(sep)) {
      paths = paths.flatMap((folder) =>
        (WILDCARD.test(part) ? this.#namesLike(part, folder) : [part]).map((name) => under(folder, name)),
      );
    }
    return paths;
  }

  /** Only the text before the first wildcard is compared, since a match too many does no harm. */
  #namesLike(part: string, folder: string): string[] {
    const start = part.slice(0, part.search(WILDCARD));
    if (PER_PROCESS.test(under(folder, part)) || !this.#mayLook()) return [];
    const names = unlessRefused(() => readdirSync(folder)) ?? [];
    return names.filter((name) => name.startsWith(start) && this.#mayLook()).sort();
  }

  #real(path: string): string {
    let place = parse(path).root;
    const ahead = path.slice(place.length).split(sep).reverse();
    for (let hops = 0, part = ahead.pop(); part !== undefined; part = ahead.pop()) {
      place = join(place, part);
      if (PER_PROCESS.test(place) || !this.stat(place)?.isSymbolicLink()) continue;
      if (++hops > MAX_HOPS) {
        this.incomplete = true;
        break;
      }
      const target = readlinkSync(place);
      const { root } = parse(target);
      place = root || dirname(place);
      ahead.push(...target.slice(root.length).split(sep).reverse());
    }
    return place;
  }

  /** A path below a linked folder is recorded as that folder, so that one entry serves all that is in it. */
  #record(written: string, real: string): void {
    if (written === real) return;
    const parent = dirname(written);
    const realParent = this.#real(parent);
    if (parent !== written && join(realParent, basename(written)) === real) this.#record(parent, realParent);
    else if ((this.found.get(written) ?? real) !== real || this.found.size >= MAX_LINKS) this.incomplete = true;
    else this.found.set(written, real);
  }

  #mayLook(): boolean {
    this.incomplete ||= ++this.#lookups > MAX_LOOKUPS;
    return this.#lookups <= MAX_LOOKUPS;
  }
}

/** Unlike `join`, this keeps `..`, which after a link means the parent of the link's target. */
export function under(folder: string, path: string): string {
  return isAbsolute(path) ? path : `${folder}${folder.endsWith(sep) ? "" : sep}${path}`;
}

/** Most words are not paths at all, and the call itself can't get through where this process is refused. */
function unlessRefused<Value>(look: () => Value): Value | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
