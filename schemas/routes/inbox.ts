import { z } from "zod";
import { SessionsEnded, SpotCheckMarked } from "../events/authorization.js";
import { SpotCheckRouted } from "../events/router.js";
import { Label, Name, Time } from "../primitives.js";
import { MAX_COMMENT_LENGTH } from "../vote.js";
import { type ApiRoute, PageQuery, pageOf } from "./route.js";

const PEOPLE = ["reviewer", "operator", "auditor"] as const;

/** Only a path on this site passes. Browsers read `//host` and `/\host` as another site. */
export const LocalPath = z
  .string()
  .max(2000)
  .regex(/^\/(?![/\\])[!-~]*$/, "must be a path on the bus, such as /history");

export const Finding = z.strictObject({
  finding: SpotCheckMarked.shape.finding,
  comment: z.string().max(MAX_COMMENT_LENGTH).optional(),
});
export type Finding = z.infer<typeof Finding>;

export const SpotCheck = z.object({
  ...SpotCheckRouted.shape,
  requested_at: Time,
  marked: z.object({ ...Finding.shape, reviewer: Name, at: Time }).optional(),
});
export type SpotCheck = z.infer<typeof SpotCheck>;

export const inboxRoutes = {
  signInLink: {
    method: "POST",
    path: "/v1/sign-in-links",
    summary: "A link that signs this key's holder in to the web inbox, once.",
    roles: PEOPLE,
    body: z.strictObject({ next: LocalPath.optional().describe("The page to go on to.") }),
    response: z.object({ url: z.string(), expires_at: Time }),
  },
  endSessions: {
    method: "POST",
    path: "/v1/sessions/end",
    summary: "End every web session and sign-in link of this key's holder. An operator can name anyone.",
    roles: PEOPLE,
    body: z.strictObject({ person: z.strictObject({ role: z.enum(PEOPLE), name: Name }).optional() }),
    response: SessionsEnded.omit({ session_id: true }),
  },
  listSpotChecks: {
    method: "GET",
    path: "/v1/spot-checks",
    summary: "The spot-checked permits that this key may see, oldest first.",
    roles: PEOPLE,
    query: z.strictObject({ status: z.enum(["open", "marked"]).default("open"), ...PageQuery }),
    response: pageOf(SpotCheck),
  },
  markSpotCheck: {
    method: "POST",
    path: "/v1/spot-checks/{id}/finding",
    summary: "Say whether a permit was right or wrong. The first finding stands.",
    roles: ["reviewer"],
    params: z.object({ id: Label }),
    body: Finding,
    response: SpotCheck,
    errors: ["not_a_reviewer", "already_decided"],
  },
} as const satisfies Record<string, ApiRoute>;
