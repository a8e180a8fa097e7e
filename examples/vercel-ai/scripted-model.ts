import { MockLanguageModelV3 } from "ai/test";

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

/** Makes these calls in one turn, and then says "Done." */
export function scriptedModel(calls: { name: string; args: object }[]): MockLanguageModelV3 {
  const toolCalls = calls.map(({ name, args }, at) => ({
    type: "tool-call" as const,
    toolCallId: `call_${at}`,
    toolName: name,
    input: JSON.stringify(args),
  }));
  return new MockLanguageModelV3({
    async doGenerate({ prompt }) {
      const answered = prompt.at(-1)?.role === "tool";
      return {
        content: answered ? [{ type: "text", text: "Done." }] : toolCalls,
        finishReason: { unified: answered ? "stop" : "tool-calls", raw: undefined },
        usage,
        warnings: [],
      };
    },
  });
}
