// With examples/mandates/banking.yaml on a cluster, KAFKA_BROKERS, and the key of agent:bank-1.
import { guard } from "escalation-bus";
import { KafkaClient } from "escalation-bus/kafka";

const client = await KafkaClient.connect();
const sendMoney = guard(
  "send_money",
  async ({ recipient, amount }: { recipient: string; amount: number }) => `Sent ${amount} EUR to ${recipient}.`,
  { client },
);

for (const amount of [40, 500]) {
  const result = await sendMoney({ recipient: "GB29NWBK60161331926819", amount });
  console.log(result.ok ? result.value : result.message);
}
await client.close();
