import type { Escalation } from "../../schemas/escalation.js";
import { authorizationRoutes } from "../../schemas/routes/authorization.js";
import type { EscalationStatus } from "../../schemas/state.js";
import { UserError } from "../../schemas/user-error.js";
import type { Connection } from "../connection.js";

export async function* escalations(
  bus: Connection,
  status: EscalationStatus | undefined,
  q?: string,
): AsyncIterable<Escalation> {
  let after: string | null | undefined;
  do {
    const page = await bus.call(authorizationRoutes.listEscalations, {
      query: { status, q, after: after ?? undefined },
    });
    yield* page.items;
    after = page.next;
  } while (after);
}

/** By its whole id, or by the start of the id of a pending one. */
export async function findEscalation(bus: Connection, given: string): Promise<Escalation> {
  const digits = /^(?:esc_)?([0-9a-f]{4,32})$/.exec(given)?.[1];
  if (!digits) {
    throw new UserError(
      `${given} is not an escalation's id. Copy one from \`escbus inbox\`, or its first four digits or more.`,
    );
  }
  const id = `esc_${digits}`;
  if (digits.length === 32) return bus.call(authorizationRoutes.getEscalation, { params: { id } });
  const found: Escalation[] = [];
  for await (const escalation of escalations(bus, "pending")) if (escalation.id.startsWith(id)) found.push(escalation);
  if (found.length === 1) return found[0] as Escalation;
  throw new UserError(
    found.length === 0
      ? `No pending escalation of yours starts with ${id}. For one that has ended, give the whole id: see \`escbus inbox --all\`.`
      : `Several escalations start with ${id}. Give more of the id.`,
  );
}
