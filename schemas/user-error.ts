/** A fault that the person can mend. Its message names the cause and the remedy, and is shown without a stack trace. */
export class UserError extends Error {}
