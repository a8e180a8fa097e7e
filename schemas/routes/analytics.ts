import type { ApiRoute } from "./route.js";

export const analyticsRoutes = {} as const satisfies Record<string, ApiRoute>;
