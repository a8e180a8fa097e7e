import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const named = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");

/** For each vendor's API: its path, the conversation in a request, and a reply that is a text or a `{ tool, input }`. */
const APIS = [
  {
    path: /\/v1\/messages(\?|$)/,
    conversation: (body) => body.messages,
    isModels: ({ role }) => role === "assistant",
    reply({ tool, input, say }) {
      const usage = { input_tokens: 1, output_tokens: 1 };
      const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model: "scripted", content: [] };
      const [content_block, delta] = tool
        ? [
            { type: "tool_use", id: `toolu_${randomUUID()}`, name: tool, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(input) },
          ]
        : [
            { type: "text", text: "" },
            { type: "text_delta", text: say },
          ];
      return named([
        { type: "message_start", message: { ...message, usage } },
        { type: "content_block_start", index: 0, content_block },
        { type: "content_block_delta", index: 0, delta },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
        { type: "message_stop" },
      ]);
    },
  },
  {
    path: /\/v1\/responses$/,
    conversation: (body) => body.input,
    isModels: ({ role, type }) => role === "assistant" || /_call$/.test(type),
    reply({ tool, input, say }) {
      const call = { call_id: `call_${randomUUID()}`, name: tool };
      const item = !tool
        ? { type: "message", role: "assistant", content: [{ type: "output_text", text: say }] }
        : { ...call, type: "function_call", arguments: JSON.stringify(input) };
      const response = { id: `resp_${randomUUID()}` };
      return named([
        { type: "response.created", response },
        { type: "response.output_item.done", item },
        { type: "response.completed", response },
      ]);
    },
  },
  {
    path: /:streamGenerateContent/,
    conversation: (body) => body.contents,
    isModels: ({ role }) => role === "model",
    reply({ tool, input, say }) {
      const parts = [tool ? { functionCall: { name: tool, args: input } } : { text: say }];
      return `data: ${JSON.stringify({ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] })}\n\n`;
    },
  },
];

/**
 * A model that follows scripts. Each is a generator, under a word from the prompt that starts its conversation. It yields
 * the model's turns, and gets back, as JSON, whatever the host added to the conversation in answer.
 */
export function scriptedModel(scripts) {
  const faults = [];
  const unfinished = new Set(Object.keys(scripts));
  const server = createServer(async (request, response) => {
    const api = APIS.find(({ path }) => path.test(request.url));
    const body = await text(request);
    if (!api) return response.writeHead(404).end();
    const asked = JSON.parse(body);
    const conversation = api.conversation(asked);
    // A request without tools is the host's own, such as one for a title.
    const word = asked.tools?.length > 0 && Object.keys(scripts).find((each) => body.includes(each));
    let turn = { say: "Done." };
    try {
      const news = JSON.stringify(conversation.slice(conversation.findLastIndex(api.isModels) + 1));
      const next = word && (await scripts[word].next(news));
      if (next?.done) unfinished.delete(word);
      turn = next?.value ?? turn;
    } catch (error) {
      faults.push(error);
    }
    response.writeHead(200, { "content-type": "text/event-stream" }).end(api.reply(turn));
  });
  return { server, faults, unfinished };
}
