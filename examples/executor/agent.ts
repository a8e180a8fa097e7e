// With payments-service.ts running, and the key of agent:bank-1.
import { guard } from "escalation-bus";
import { requestPayment } from "./payments-client.js";

const service = process.env.PAYMENTS_URL ?? "http://127.0.0.1:7500";
const sendMoney = guard("send_money", (payment) => requestPayment(service, payment), { passGrant: true });

const result = await sendMoney({ recipient: "GB29NWBK60161331926819", amount: 40 });
console.log(result.ok ? result.value : result.message);
