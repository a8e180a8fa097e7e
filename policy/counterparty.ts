import { domainToASCII } from "node:url";
import { anyAddressGlob, type TextTest } from "./glob.js";

const DOMAIN = /(?<=[^/]@)[^@\s/,]+$/;

/** A permit ignores the case of a domain. What comes before the `@` may be case-sensitive, so it must match exactly. */
export function surelyListed(patterns: readonly string[]): TextTest {
  const withLowerDomain = (address: string): string => address.replace(DOMAIN, (domain) => domain.toLowerCase());
  const matches = anyAddressGlob(patterns.map(withLowerDomain));
  return (party) => matches(withLowerDomain(party));
}

/** A deny or an escalate compares the result of `possibleAddresses`. */
export function possiblyListed(patterns: readonly string[]): TextTest {
  return anyAddressGlob(patterns.flatMap(addressSpellings));
}

/** Finds each address in any case, also when it is spaced out or inside `Eve <eve@example.com>, sam@example.com`. */
export function possibleAddresses(parties: readonly string[]): string[] {
  const texts = parties.flatMap((party) => [party, party.replace(/\s/g, ""), ...(party.match(/[^\s,;<>]+/g) ?? [])]);
  return [...new Set(texts)].flatMap(addressSpellings);
}

function addressSpellings(address: string): string[] {
  const lower = address.toLowerCase();
  const ascii = lower.replace(DOMAIN, (domain) =>
    (/[^!-~]/.test(domain) ? domainToASCII(domain) : domain).replace(/\.$/, ""),
  );
  return ascii === lower ? [lower] : [lower, ascii];
}
