import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { Signer } from "../../platform/keys/signer.js";
import { CHECKPOINT_TYPE, ExportRow } from "../../schemas/audit.js";
import { verifyExport } from "../../services/audit/verify.js";
import { startBus, TEST_SECRET } from "../support/bus.js";
import { escbus } from "../support/cli.js";
import { CONFIG, evaluated, exportedLines, publicKeys, recorded } from "./record.js";

const EVENTS = 2005;
const sha256 = (text) => createHash("sha256").update(text).digest("hex");
let bus: Awaited<ReturnType<typeof startBus>>;
let lines = [];
let keys = { keys: [] };

beforeAll(async () => {
  bus = await startBus({ config: CONFIG, services: ["audit"] });
  const odd = evaluated("odd", "GB29", { justification: "Ünï 日本語 \u0000 \u2028 \u202e \u009b \ud800 \r\n" });
  await bus.publish("service:gate", odd, ...Array.from({ length: EVENTS - 1 }, (_, n) => evaluated(`p${n}`)));
  await recorded(bus, EVENTS);
  [lines, keys] = [await exportedLines(bus), await publicKeys(bus)];
});
afterAll(() => bus.stop());

function saved(name, text) {
  writeFileSync(join(bus.dataFolder, name), text);
  return join(bus.dataFolder, name);
}

/** As docs/guides/audit.md defines it, with none of the product's code. */
function rehashed(rows) {
  let previous = "0".repeat(64);
  return rows.map((line) => {
    const { seq, at, name, hash } = JSON.parse(line);
    if (!seq) return line;
    previous = sha256(`${previous} ${seq} ${at} ${name} ${sha256(line.slice(line.indexOf('"event":') + 8, -1))}`);
    return line.replace(hash, previous);
  });
}

const faultOf = async (rows, ...more) => {
  const { ok, line, seq, reason } = await verifyExport(rows, keys, ...more);
  return ok ? "verified" : `${line} ${seq} ${reason}`;
};

describe("an export", () => {
  it("has rows of the published shape, and a checkpoint after each thousand and at its end", () => {
    const rows = lines.map((line) => ExportRow.parse(JSON.parse(line)));
    expect(rows.flatMap((row, index) => ("checkpoint" in row ? [index + 1] : []))).toEqual([1001, 2002, 2008]);
    expect(rehashed(lines)).toEqual(lines);
  });

  it("keeps an agent's text exactly, and escapes what a terminal would obey", () => {
    expect(JSON.parse(lines[0]).event.data.proposal.justification).toBe(
      "Ünï 日本語 \u0000 \u2028 \u202e \u009b \ud800 \r\n",
    );
    expect(lines[0]).toContain(String.raw`"Ünï 日本語 \u0000 \u2028 \u202e \u009b \ud800 \r\n"`);
  });

  it("verifies", async () => {
    expect(await verifyExport(lines, keys)).toEqual({
      ok: true,
      events: EVENTS,
      dropped: 0,
      head: JSON.parse(lines.at(-2)).hash,
      signed_at: expect.any(String),
      unsealed_through: 0,
    });
  });
});

describe("the verifier", () => {
  const lineIndex = () => fc.oneof(fc.nat(lines.length - 2), fc.constantFrom(0, 999, 1000, 1001, 2001, 2006));
  const namesTheLine = (damage) =>
    fc.assert(
      fc.asyncProperty(lineIndex(), fc.nat(), async (index, n) => {
        expect((await verifyExport(damage(index, n), keys)).line).toBe(index + 1);
      }),
      { seed: 7, numRuns: 30 },
    );

  it("names a row in which any character was changed", () =>
    namesTheLine((index, n) => {
      const line = lines[index];
      // The last character of base64 has spare bits.
      const at = n % (line.length - 3);
      return lines.with(index, line.slice(0, at) + (line[at] === "1" ? "2" : "1") + line.slice(at + 1));
    }));
  it("names a removed row", () => namesTheLine((index) => lines.toSpliced(index, 1)));
  it("names swapped rows", () => namesTheLine((index) => lines.toSpliced(index, 2, lines[index + 1], lines[index])));
  it("names a repeated row", () => namesTheLine((index) => lines.toSpliced(index, 0, lines[index - 1] ?? lines[1])));
  it("names where the file was cut off", () => namesTheLine((index) => lines.slice(0, index)));

  it("finds a cut just after a checkpoint", async () => {
    expect(await faultOf(lines.slice(0, 1001))).toBe(
      "1002 1001 the closing checkpoint is missing: the file was cut off",
    );
  });

  it("finds a row after the end", async () => {
    expect(await faultOf([...lines, lines[0]])).toBe("2009 2006 this row was added after the closing checkpoint");
  });

  it("finds an edit that a JSON parser would hide", async () => {
    const edited = lines.with(4, lines[4].replace('"amount":5', '"amount":900,"amount":5'));
    expect(await faultOf(edited)).toBe("5 5 event 5 does not match its hash: it was edited");
  });

  it("finds an edit whose hashes were all made again, at the next checkpoint", async () => {
    const forged = rehashed(lines.with(1500, lines[1500].replace('"amount":5', '"amount":6')));
    expect(await faultOf(forged)).toMatch(/^2002 1001 the bus signed another chain/);
  });

  it("refuses a body that was blanked as retention would", async () => {
    const body = lines[6].slice(lines[6].indexOf('"event":') + 8, -1);
    const blanked = lines.with(6, lines[6].replace(`"event":${body}`, `"digest":"${sha256(body)}","event":null`));
    expect(await faultOf(blanked)).toBe("7 7 event 7 was blanked, and not by the bus's retention");
  });

  it("refuses a closing checkpoint from another secret, or signed for another use", async () => {
    const claims = {
      seq: 1,
      hash: JSON.parse(lines[0]).hash,
      dropped_through: 0,
      unsealed_through: 0,
      closing: true,
      iat: 1,
    };
    const closedBy = (secret, type) => [
      lines[0],
      JSON.stringify({ checkpoint: new Signer([secret]).sign(type, claims) }),
    ];
    expect(await faultOf(closedBy(TEST_SECRET, CHECKPOINT_TYPE))).toBe("verified");
    expect(await faultOf(closedBy("another-secret-0123456789", CHECKPOINT_TYPE))).toMatch(
      /^2 2 none of these keys signed/,
    );
    expect(await faultOf(closedBy(TEST_SECRET, "escbus-grant+jwt"))).toMatch(/^2 2 this checkpoint's signature/);
  });

  it("checks that the chain continues an earlier head", async () => {
    expect(await faultOf(lines, JSON.parse(lines[9]).hash)).toBe("verified");
    expect(await faultOf(lines, "f".repeat(64))).toMatch(/the chain was rolled back or replaced$/);
  });
});

describe("escbus audit verify", () => {
  it("takes what export printed, with fetched keys and no key of its own", async () => {
    const exported = await escbus(["audit", "export"], {
      env: { ESCBUS_URL: bus.url, ESCBUS_KEY: bus.key("auditor:ada") },
    });
    const { code, stdout } = await escbus(["audit", "verify", "-"], {
      env: { ESCBUS_URL: bus.url },
      input: exported.stdout,
    });
    expect([exported.code, code]).toEqual([0, 0]);
    expect(stdout).toMatch(/^Verified: 2005 events, complete as signed at \S+\nHead: [0-9a-f]{64}\n$/);
  });

  it("checks the running bus when no file is named", async () => {
    const env = { ESCBUS_URL: bus.url, ESCBUS_KEY: bus.key("operator:olga") };
    const { code, stdout } = await escbus(["audit", "verify", "--json"], { env });
    expect([code, JSON.parse(stdout).events]).toEqual([0, EVENTS]);
  });

  it("takes files that were saved again with a BOM, CRLF and blank lines", async () => {
    const file = saved("windows.jsonl", `\ufeff${lines.join("\r\n")}\r\n\r\n`);
    const result = await escbus([
      "audit",
      "verify",
      file,
      "--keys",
      saved("keys.json", `\ufeff${JSON.stringify(keys)}\r\n`),
    ]);
    expect([result.code, result.stderr]).toEqual([0, ""]);
  });

  it("exits 1 and names the first bad row", async () => {
    const file = saved("short.jsonl", lines.toSpliced(2, 1).toSpliced(50, 1).join("\n"));
    expect(await escbus(["audit", "verify", file, "--url", bus.url])).toEqual({
      code: 1,
      stdout: "Not verified. Line 3: event 3 should be here, not 4: a row was removed, repeated or moved.\n",
      stderr: "",
    });
  });

  it("says what is wrong with a missing file or bad keys", async () => {
    const missing = await escbus(["audit", "verify", "absent.jsonl", "--url", bus.url]);
    expect([missing.code, missing.stderr]).toEqual([1, expect.stringMatching(/^Can't read absent.jsonl\. [^\n]+\n$/)]);
    const bad = await escbus(["audit", "verify", "-", "--keys", saved("bad.json", "{}")]);
    expect([bad.code, bad.stderr]).toEqual([1, expect.stringMatching(/bad.json is not a set of public keys[^\n]+\n$/)]);
  });
});
