import type { ApiRoute } from "./route.js";

export const auditRoutes = {} as const satisfies Record<string, ApiRoute>;
