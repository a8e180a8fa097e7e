import { z } from "zod";
import { Name } from "../primitives.js";
import type { ApiRoute } from "./route.js";

export const ChannelResult = z.object({
  channel: z.string(),
  result: z.enum(["sent", "failed", "skipped"]),
  detail: z.string(),
});
export type ChannelResult = z.infer<typeof ChannelResult>;

export const notifierRoutes = {
  testNotifications: {
    method: "POST",
    path: "/v1/notifications/test",
    summary: "Send a reviewer a test message on every channel, and report how each went.",
    roles: ["operator"],
    body: z.strictObject({ reviewer: Name }),
    response: z.object({ reviewer: Name, results: z.array(ChannelResult), warnings: z.array(z.string()) }),
  },
} as const satisfies Record<string, ApiRoute>;
