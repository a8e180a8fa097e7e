export const CRASH_POINTS = [
  "before-commit",
  "after-commit",
  "before-publish",
  "after-publish",
  "before-offset",
] as const;

/** This is called whenever a service passes a point where a crash could lose or repeat work. Tests kill the process there. */
export type CrashPoints = (point: `${string}:${(typeof CRASH_POINTS)[number]}`) => void;
