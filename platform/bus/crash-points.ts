export const CRASH_POINTS = [
  "before-commit",
  "after-commit",
  "before-publish",
  "after-publish",
  "before-offset",
] as const;

/** Told each time that a service passes a point at which dying would be most awkward. Tests kill the process there. */
export type CrashPoints = (point: `${string}:${(typeof CRASH_POINTS)[number]}`) => void;
