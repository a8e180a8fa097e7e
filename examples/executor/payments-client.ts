// The agent's side. It has no credentials: all that it can send is the grant of the call that is running.
import { currentGrant, NoEffectError } from "escalation-bus";

export async function requestPayment(serviceUrl: string, payment: object): Promise<string> {
  const response = await fetch(serviceUrl, {
    method: "POST",
    headers: { "escbus-grant": currentGrant() },
    body: JSON.stringify(payment),
  });
  const text = await response.text();
  if (response.ok) return text;
  throw response.status === 403 ? new NoEffectError(text) : new Error(text);
}
