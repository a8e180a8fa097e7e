import type { ToolCall, ToolMessage } from "@langchain/core/messages";
import type { Command, LangGraphRunnableConfig } from "@langchain/langgraph";
import { ToolNode, type ToolNodeOptions } from "@langchain/langgraph/prebuilt";
import { type GraphOptions, gateToolCall } from "./adapters/tool-message.js";

export type { PendingApproval } from "./adapters/tool-message.js";

export type GuardedToolNodeOptions = GraphOptions<LangGraphRunnableConfig> & ToolNodeOptions;

/** A `ToolNode` that gates every call, whenever its tool was added. */
export class GuardedToolNode extends ToolNode {
  readonly #options: GraphOptions<LangGraphRunnableConfig>;

  constructor(tools: ToolNode["tools"], { name, tags, handleToolErrors, ...options }: GuardedToolNodeOptions = {}) {
    super(tools, { name, tags, handleToolErrors });
    this.#options = options;
  }

  protected override runTool(
    call: ToolCall,
    config: LangGraphRunnableConfig,
    state: unknown,
  ): Promise<ToolMessage | Command> {
    // The outcome depends on what the tool threw, which ToolNode would turn into "fix your mistakes".
    const throwing = Object.create(this, { handleToolErrors: { value: false } });
    return gateToolCall(this.#options, {
      call,
      context: config,
      signal: config.signal,
      rethrows: !this.handleToolErrors,
      run: (allowed, signal) => super.runTool.call(throwing, allowed, { ...config, signal }, state),
    });
  }
}
