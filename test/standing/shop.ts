import { openFirm } from "../authorization/firm.js";
import { SHOP } from "./shop-config.js";

export { MINUTE, said } from "../authorization/firm.js";
export * from "./shop-config.js";

export const codes = ({ verdict }) => verdict.reasons.map(({ code }) => code);

export async function openShop(options = {}) {
  const firm = await openFirm({ config: SHOP, ...options });
  return {
    ...firm,
    /** Proposes the action, has lee approve it with a standing approval, and gives that approval. */
    async allow(agent, action, length = "1h", more = {}) {
      const state = await agent.propose(action, more);
      const { status, body } = await firm.reviewer("lee").vote(state, "approve", { standing: { for: length } });
      if (status !== 200) throw new Error(JSON.stringify(body));
      return (await agent.decided(state)).decision.standing[0];
    },
    live: async ({ name }) => (await firm.operator.get(`/v1/standing-approvals?agent=${name}`)).body.items,
    shown: async ({ id }) => (await firm.operator.get(`/v1/standing-approvals/${id}`)).body,
  };
}
