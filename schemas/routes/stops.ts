import { z } from "zod";
import { Label } from "../primitives.js";
import { Stop, StopBody } from "../stop.js";
import { type ApiRoute, PageQuery, pageOf } from "./route.js";

export const stopRoutes = {
  setStop: {
    method: "POST",
    path: "/v1/stops",
    summary: "Stop agents: nothing of theirs is permitted or redeemed until the stop is lifted.",
    roles: ["operator"],
    body: StopBody,
    response: Stop,
  },
  listStops: {
    method: "GET",
    path: "/v1/stops",
    summary: "The stops that are on, oldest first.",
    roles: ["operator"],
    query: z.object(PageQuery),
    response: pageOf(Stop),
  },
  liftStop: {
    method: "POST",
    path: "/v1/stops/{id}/lift",
    summary: "Lift a stop. Another stop may still hold the same agents.",
    roles: ["operator"],
    params: z.object({ id: Label }),
    response: Stop,
    errors: ["not_found"],
  },
} as const satisfies Record<string, ApiRoute>;
