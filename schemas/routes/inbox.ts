import type { ApiRoute } from "./route.js";

export const inboxRoutes = {} as const satisfies Record<string, ApiRoute>;
