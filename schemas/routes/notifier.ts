import type { ApiRoute } from "./route.js";

export const notifierRoutes = {} as const satisfies Record<string, ApiRoute>;
