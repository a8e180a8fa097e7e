// With examples/mandates/banking.yaml and the key of agent:bank-1. The second payment waits for dana.
import { guard } from "escalation-bus";

const sendMoney = guard(
  "send_money",
  async ({ recipient, amount }: { recipient: string; amount: number }) => `Sent ${amount} EUR to ${recipient}.`,
  { onPending: (_, state) => console.error(`Waiting for a person: ${state.escalation?.url}`) },
);

for (const amount of [40, 500]) {
  const result = await sendMoney({ recipient: "GB29NWBK60161331926819", amount });
  console.log(result.ok ? result.value : result.message);
}
