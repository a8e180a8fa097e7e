export const DEFAULT_CALL_WAIT_SECONDS = 60;
export const DEFAULT_STOP_WAIT_SECONDS = 12 * 60 * 60;

/** A week. A timer of 25 days overflows, here and in Claude Code, which then switches the hook off. */
export const MAX_HOOK_WAIT_SECONDS = 7 * 24 * 60 * 60;

/** The host's limit is the wait and this. A hook needs 3 s; the rest is for a machine that is slow to start Node. */
export const HOST_MARGIN_SECONDS = 30;
