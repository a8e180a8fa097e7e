import { guard } from "escalation-bus";

const send = guard("send_money", () => console.log("It ran in the process that was to be killed."));
await send(
  { recipient: "GB29NWBK60161331926819", amount: 500 },
  { run: "night", onPending: (handle) => console.log(JSON.stringify(handle)) },
);
