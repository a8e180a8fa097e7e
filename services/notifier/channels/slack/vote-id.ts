import { derivedId } from "../../../../schemas/ids.js";

export interface Click {
  conversation: string;
  user: string;
}

/** A vote's id says where it was cast and by whom, so whichever replica hears that it was refused knows whom to tell. */
export function voteIdOf({ conversation, user }: Click, interaction: string): string {
  return `slack:${conversation}:${user}:${derivedId(interaction)}`;
}

export function clickOf(voteId: string): Click | undefined {
  const [, conversation, user] = /^slack:(\w+):(\w+):/.exec(voteId) ?? [];
  return conversation && user ? { conversation, user } : undefined;
}
