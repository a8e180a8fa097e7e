// From this folder:
//   npx escbus serve &
//   ESCBUS_KEY=$(npx escbus key agent:example) npx tsx main.ts
//   npx escbus inbox --as reviewer:me     # in another terminal; then: npx escbus approve ID --as reviewer:me
import { busHooks } from "escalation-bus/claude-agent-sdk";
// For a real model, import `query` from "@anthropic-ai/claude-agent-sdk" instead.
import { query } from "./scripted-query.js";

for await (const message of query({ prompt: "Push the fix.", options: { hooks: busHooks() } })) {
  console.log(message);
}
