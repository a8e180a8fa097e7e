export const DEFAULT_CALL_WAIT_SECONDS = 60;
export const DEFAULT_STOP_WAIT_SECONDS = 12 * 60 * 60;

/** The limit is a week. A timer of 25 days overflows, here and in Claude Code, which then switches the hook off. */
export const MAX_HOOK_WAIT_SECONDS = 7 * 24 * 60 * 60;

/** The host's time-out is the wait plus this margin. A hook needs 3 s; the rest is for a machine that is slow to start Node. */
export const HOST_MARGIN_SECONDS = 30;
