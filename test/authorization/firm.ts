import { startBus } from "../support/bus.js";
import { FIRM } from "./firm-config.js";

export { call, FIRM, MINUTE, pay, QUESTION, tier } from "./firm-config.js";

/** A response as one line: its status, and its error's code or the status of what it holds. */
export const said = ({ status, body }) => [status, body.code ?? body.status].filter(Boolean).join(" ");

export async function openFirm(options = {}) {
  const bus = await startBus({ config: FIRM, services: ["gate", "router", "authorization"], ...options });
  const reviewer = (name) => bus.as(`reviewer:${name}`);
  const read = async (state, source = "operator:ops") =>
    (await bus.as(source).get(`/v1/escalations/${state.escalation.id}`)).body;
  let agents = 0;
  return {
    bus,
    reviewer,
    read,
    operator: bus.as("operator:ops"),

    /** An agent with no history. A `#` in the pattern is where its number goes. */
    agent(pattern = "bot-#") {
      const name = pattern.replace("#", String(++agents));
      const caller = bus.as(`agent:${name}`);
      /** Resolves once the escalation is routed, so that a jump of the clock finds its timers set. */
      const escalate = async (action, more) => {
        const state = await caller.propose(action, more);
        await read(state);
        return state;
      };
      const approved = async (action, more) => {
        const state = await caller.propose(action, more);
        await reviewer("lee").vote(state, "approve");
        return caller.decided(state);
      };
      return { ...caller, name, escalate, approved };
    },

    /** The data of the events of one name that concern this agent. */
    async eventsOf({ name: agent }, name) {
      const all = (await bus.events(name)).map(({ data }) => data);
      return all.filter((data) => (data.agent ?? data.escalation?.agent) === agent);
    },
  };
}
