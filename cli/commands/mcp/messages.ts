import { z } from "zod";
import { jsonFault } from "../../../schemas/json-limits.js";
import { JsonObject } from "../../../schemas/primitives.js";

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
const INVALID_PARAMS = -32602;

export const Id = z.union([z.string(), z.int()]);
export type Id = z.infer<typeof Id>;

// Both shapes are closed. Some servers match names without regard to case, and would read a `Method` or an `Arguments`.
const Message = z.strictObject({
  jsonrpc: z.literal("2.0"),
  id: Id.nullable().optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.unknown().optional(),
});
export type Message = z.infer<typeof Message>;

const CallParams = z.strictObject({
  name: z.string(),
  arguments: JsonObject.nullish(),
  _meta: z.looseObject({ progressToken: Id.optional() }).optional(),
  task: JsonObject.optional(),
  inputResponses: JsonObject.optional(),
  requestState: z.string().optional(),
});

export interface CallRequest {
  id: Id;
  params: z.infer<typeof CallParams>;
}

export type ParsedMessage =
  | { type: "call"; request: CallRequest }
  | { type: "other"; message: Message }
  | { type: "refused"; id?: Id | null; code: number; why: string };

/** Any spelling that a lenient server might take for a tool call. */
function resemblesToolCall(method: string): boolean {
  return /^[^A-Z]*TOOLS[^A-Z]*CALL[^A-Z]*$/.test(method.toUpperCase());
}

function firstIssue({ issues: [issue] }: z.ZodError): string {
  return [issue?.path.join("."), issue?.message].filter(Boolean).join(": ");
}

/** One message from the client. What is not understood is refused, never passed on. */
export function readMessage(value: unknown): ParsedMessage {
  const envelope = Message.safeParse(value);
  if (!envelope.success) {
    const id = Id.safeParse(Object(value).id).data ?? null;
    return {
      type: "refused",
      id,
      code: INVALID_REQUEST,
      why: `Not a JSON-RPC 2.0 message (${firstIssue(envelope.error)}).`,
    };
  }
  const { id, method, params } = envelope.data;
  if (method === undefined || !resemblesToolCall(method)) return { type: "other", message: envelope.data };
  if (method !== "tools/call" || id === undefined || id === null) {
    return { type: "refused", id, code: INVALID_REQUEST, why: 'A tool call needs the method "tools/call" and an id.' };
  }
  const call = jsonFault(params) ?? CallParams.safeParse(params);
  if (typeof call !== "string" && call.success) return { type: "call", request: { id, params: call.data } };
  const fault = typeof call === "string" ? call : `${firstIssue(call.error)}.`;
  return { type: "refused", id, code: INVALID_PARAMS, why: `The call's params can't be read. ${fault}` };
}

export function errorReply(id: Id | null, code: number, message: string): Message {
  return { jsonrpc: "2.0", id, error: { code, message } };
}

export function textContent(text: string): { type: "text"; text: string } {
  return { type: "text", text };
}

/** A tool's error, which the model reads, in the form that this request's revision and mode expect. */
export function toolError({ id, params }: CallRequest, text: string): Message {
  if (params.task) return errorReply(id, INVALID_REQUEST, text);
  const typed = params._meta?.["io.modelcontextprotocol/protocolVersion"] !== undefined;
  const result = { content: [textContent(text)], isError: true, ...(typed && { resultType: "complete" }) };
  return { jsonrpc: "2.0", id, result };
}
