// `later.ts propose FILE` leaves a handle and exits. `later.ts work FILE` pays when the approval comes.
import { readFileSync, writeFileSync } from "node:fs";
import { guard } from "escalation-bus";

const sendMoney = guard(
  "send_money",
  async ({ recipient, amount }: { recipient: string; amount: number }) => `Sent ${amount} EUR to ${recipient}.`,
);

const [role, file = "handle.json"] = process.argv.slice(2);
const result =
  role === "work"
    ? await sendMoney.resume(JSON.parse(readFileSync(file, "utf8")))
    : await sendMoney({ recipient: "GB29NWBK60161331926819", amount: 500 }, { waitMs: 0 });
if (result.status === "pending") writeFileSync(file, JSON.stringify(result.handle), { mode: 0o600 });
console.log(result.ok ? result.value : result.message);
