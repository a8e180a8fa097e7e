import { domainToASCII } from "node:url";
import type { Tool } from "../../schemas/config.js";
import { Denial } from "../denial.js";
import { anyGlob, type TextTest } from "../glob.js";
import { possibleLocations } from "./locations.js";
import { resolvePath } from "./path.js";
import { mayBeUnderPath } from "./path-prefix.js";
import { hasParentSegment, percentDecoded, startsAtBoundary } from "./spelling.js";
import { certainUrl, mayBeUnderUrl, parsedUrl, possibleUrls, urlSpellings } from "./url.js";

/** With no type, a permit compares the target as a name, and a deny also tries it as a path and as a URL. */
export type TargetType = Tool["target_type"];
export type TargetTest = (target: Target) => boolean;

export function targetTypeOf({ kind, target_type }: Pick<Tool, "kind" | "target_type">): TargetType {
  if (target_type) return target_type;
  if (kind === "file") return "path";
  return kind === "network" ? "url" : undefined;
}

/** A target is what a call acts on. Each of its readings is worked out once, and only if a clause asks for it. */
export class Target {
  /** Reviewers and `when` see this spelling, and holds and limits are stored under it. */
  readonly normal: string;
  readonly certainPath?: string;
  readonly url = once(() => certainUrl(this.written));
  readonly urls = once(() => possibleUrls(this.written));
  readonly locations = once(() => possibleLocations(this.written, this.cwd));
  readonly leavesFolder = once(() => hasParentSegment(this.written) || hasParentSegment(this.normal));
  readonly nameSpellings = once(() => [this.written, percentDecoded(this.written)].map((name) => name.toLowerCase()));
  readonly urlSpellings = once(() => {
    const urls = this.urls();
    return urls && urlSpellings(this.written, urls);
  });

  constructor(
    readonly type: TargetType,
    readonly written: string,
    readonly cwd?: string,
  ) {
    const path = type === "path" ? resolvePath(written, cwd) : undefined;
    this.certainPath = path?.certain;
    this.normal = path?.normal ?? (type === "url" ? this.#normalUrl() : written);
    if (path && /^\.\.(\/|$)/.test(path.normal)) {
      throw unusable("The path leaves a folder that the call doesn't name. Send an absolute path or cwd.");
    }
  }

  #normalUrl(): string {
    const url = this.url() ?? parsedUrl(this.written);
    if (!url) throw unusable("The target is not a URL. Send a whole one, such as https://example.com/page.");
    // Tidying a URL that may have two hosts would hide one of them from the reviewer.
    return this.urls()?.every(({ hostname }) => hostname === url.hostname) ? url.href : this.written;
  }
}

function unusable(message: string): Denial {
  return new Denial("invalid_request", message);
}

export function once<T>(compute: () => T): () => T {
  let result: { value: T } | undefined;
  return () => {
    result ??= { value: compute() };
    return result.value;
  };
}

/** A permit needs the target to be certainly under the prefix. */
export function surelyUnder(prefix: string): TargetTest {
  const [path, url] = [resolvePath(prefix).certain, parsedUrl(prefix)];
  return (target) => {
    if (target.type === "path") return !!path && !!target.certainPath && startsAtPath(target.certainPath, path);
    if (target.leavesFolder()) return false;
    if (target.type === "url") return startsAtBoundary(target.url()?.href ?? "", url?.href ?? prefix, "/?#");
    // As plain text, https://example.com would cover https://example.com.other.test.
    const hasOtherHost = !target.type && url && /^https?:/.test(url.protocol) && target.url()?.host !== url.host;
    return !hasOtherHost && target.written.startsWith(prefix);
  };
}

function startsAtPath(path: string, prefix: string): boolean {
  // The root of a disk doesn't hold the Windows share //nas/share.
  return startsAtBoundary(path, prefix, "/") && !(prefix === "/" && path.startsWith("//"));
}

/** A deny or an escalate takes any spelling that a disk, a shell or a server may read as under the prefix. */
export function possiblyUnder(prefix: string): TargetTest {
  const [underPath, underUrl, name] = [mayBeUnderPath(prefix), mayBeUnderUrl(prefix), prefix.toLowerCase()];
  const isUrl = /^(?!file:)[a-z][\w+.-]+:(\/|$)/i.test(prefix);
  return (target) => {
    const { type = "any", written } = target;
    const mayBeName = type === "any" || type === "name";
    if (mayBeName && target.nameSpellings().some((spelling) => spelling.startsWith(name))) return true;
    if (type === "name") return false;
    if (isUrl) return underUrl(target.urlSpellings());
    return (type !== "url" || /^\W*file:/i.test(written)) && underPath(target.locations());
  };
}

export function hostTest(hosts: readonly string[]): TextTest {
  return anyGlob(hosts.map((host) => (domainToASCII(host) || host.toLowerCase()).replace(/\.$/, "")));
}

export function onHost(hosts: readonly string[], mustBeCertain: boolean): TargetTest {
  const matches = hostTest(hosts);
  const isListed = (url: URL | undefined): boolean => url !== undefined && matches(url.hostname);
  return (target) => (mustBeCertain ? isListed(target.url()) : (target.urls()?.some(isListed) ?? true));
}
