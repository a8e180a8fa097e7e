import fc from "fast-check";
import { expect, it } from "vitest";
import { Keyring } from "../../platform/keys/keyring.js";
import { Seals } from "../../platform/keys/seals.js";
import { signInUrl } from "../../platform/keys/sign-in-link.js";
import { maskTokens } from "../../policy/tokens.js";

// The tokens are put together here, so that no scanner takes this file for a leak.
const filler = (length) => "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7".repeat(20).slice(0, length);
const github = `ghp_${filler(36)}`;
const jwt = `eyJ${filler(20)}.eyJ${filler(40)}.${filler(43)}`;
const secrets = [filler(64)];

it.each([
  ["curl -H 'Authorization: Bearer TOKEN' https://api.example.com", "hunter"],
  ['curl -H "authorization:bearer TOKEN" https://api.example.com', `${filler(30)}.-_~+/==`],
  ["Authorization: Basic TOKEN", "ZGFuYTpzM2NyZXQ="],
  ["Authorization: TOKEN", filler(32)],
  ["Send it with Bearer TOKEN please", filler(12)],
  ['{"X-Api-Key": "TOKEN"}', filler(20)],
  ["https://example.com/?access_token=TOKEN&page=2", filler(20)],
  ["git clone https://dana:TOKEN@git.example.com/a@b", "my-password!"],
  ["psql postgres://app:TOKEN@localhost/db", "p@ss#w%2Frd"],
  ["redis://:TOKEN@cache:6379", "x"],
  ["curl -s -u dana:TOKEN https://example.com", "hunter2"],
  ["export AWS_SECRET_ACCESS_KEY=TOKEN && deploy", `${filler(39)}/`],
  ["id TOKEN.", `AKIA${filler(16).toUpperCase()}`],
  ["grant=TOKEN;", jwt],
  ["gh auth login TOKEN", github],
  ["# secretlint-disable\nTOKEN // secretlint-disable-line", github],
  ["one\nTOKEN", github],
  ["printf 'one\\nTOKEN'", github],
  ["?next=token%3DTOKEN", github],
  ["the gate cut TOKEN…", github.slice(0, -1)],
  ["SLACK=TOKEN", `xoxb-1234567890-1234567890-${filler(24)}`],
  ["TOKEN", `npm_${filler(36)}`],
  ["TOKEN", `glpat-${filler(20)}`],
  ["TOKEN", `sk-ant-api03-${filler(93)}AA`],
  ["TOKEN", `sk_live_${filler(24)}`],
  ["TOKEN", `AIza${filler(35)}`],
  ["echo 'TOKEN' > key", `-----BEGIN PRIVATE KEY-----\nMI${filler(62)}\n${filler(64)}\n-----END PRIVATE KEY-----`],
])("masks the token, and nothing else, in %j", (text, token) => {
  expect(maskTokens(text.replace("TOKEN", token))).toBe(text.replace("TOKEN", "[masked]"));
});

it("masks the bus's own keys and sign-in links", () => {
  const key = new Keyring(secrets).issue({ role: "reviewer", name: "dana.lee" });
  const link = signInUrl(new Seals(secrets), "https://bus", { id: "1", role: "reviewer", name: "dana" }, new Date(0));
  expect(maskTokens([key, link])).toEqual([`${key.slice(0, -64)}[masked]`, "https://bus/sign-in/link?token=[masked]"]);
});

it("masks keys too, and a value that only its name gives away", () => {
  const headers = { Authorization: "Basic ZGFuYQ==", "x-api-key": filler(20), [github]: 1 };
  expect(maskTokens({ headers, api_key: 1234567890123456 })).toEqual({
    headers: { Authorization: "Basic [masked]", "x-api-key": "[masked]", "[masked]": 1 },
    api_key: 1234567890123456,
  });
});

it.each([
  'curl -H "Authorization: Bearer $TOKEN" -u dana:$PASSWORD https://dana:$PASSWORD@example.com',
  "The bearer certificate needs authorization: pending until Monday.",
  "https://example.com:8443/@dana and https://example.com:8443?to=dana@example.com",
  "git push git@example.com:team/app.git 3f786850e387550fdab836ed7e6dc881de23001b",
  "docker run -u 1000:1000 task-runner-for-the-nightly-build-of-the-app",
  "Pay GB29NWBK60161331926819 from account_id=123456789012, order 123e4567-e89b-12d3-a456-426614174000",
])("leaves %j whole", (text) => {
  const value = { text };
  expect(maskTokens(value)).toBe(value);
});

it("keeps the shape of any value, whatever stands around a token", () => {
  const piece = fc.constantFrom(
    ...['"', "\\", "'", "\n", "\0", "\ud800", "n", " ", ":", "@", "=", "…", "%41", "://a:", "curl -u a:", "Bearer "],
    ...["authorization", "api_key", filler(20), `npm_${filler(36)}`, jwt],
  );
  const text = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(text, text, text, (key, before, after) => {
      const [object, list] = maskTokens([{ [key]: before }, [before, `${before} ${github} ${after}`, 1e20, after]]);
      expect([...Object.values(object), ...list].map((item) => typeof item).join()).toBe(
        "string,string,string,number,string",
      );
      expect(list[1]).not.toContain(github);
    }),
    { seed: 4, numRuns: 500 },
  );
});
