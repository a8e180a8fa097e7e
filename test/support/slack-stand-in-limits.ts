import { z } from "zod";

// Block Kit as far as the bus uses it, with Slack's documented limits. A block or a field that is not here is refused.

const plain = (max) =>
  z.strictObject({ type: z.literal("plain_text"), text: z.string().min(1).max(max), emoji: z.boolean().optional() });
const text = (max) =>
  z.union([
    plain(max),
    z.strictObject({ type: z.literal("mrkdwn"), text: z.string().min(1).max(max), verbatim: z.boolean().optional() }),
  ]);
const id = z.string().max(255);
const block = (type, shape) => z.strictObject({ type: z.literal(type), block_id: id.optional(), ...shape });
const element = (type, shape) => z.strictObject({ type: z.literal(type), action_id: id, ...shape });
const distinct = (key) => (items) => {
  const given = items.flatMap((item) => item[key] ?? []);
  return new Set(given).size === given.length;
};

const Button = element("button", {
  text: plain(75),
  value: z.string().max(2000).optional(),
  url: z.url().max(3000).optional(),
  style: z.enum(["primary", "danger"]).optional(),
});
const Option = z.strictObject({ text: plain(75), value: z.string().max(150) });
const Options = z.array(Option).min(1).max(100).refine(distinct("value"));
const Span = z.strictObject({
  type: z.literal("text"),
  text: z.string().min(1).max(3000),
  style: z.object({ bold: z.boolean() }).optional(),
});
const RichText = z.strictObject({
  type: z.enum(["rich_text_section", "rich_text_preformatted", "rich_text_quote"]),
  elements: z.array(Span).min(1),
});

const Block = z.discriminatedUnion("type", [
  block("header", { text: plain(150) }),
  block("section", {
    text: text(3000).optional(),
    fields: z.array(text(2000)).min(1).max(10).optional(),
    accessory: Button.optional(),
  }),
  block("context", { elements: z.array(text(3000)).min(1).max(10) }),
  block("rich_text", { elements: z.array(RichText).min(1) }),
  block("actions", { elements: z.array(Button).min(1).max(25).refine(distinct("action_id")) }),
  block("input", {
    label: plain(2000),
    optional: z.boolean().optional(),
    element: z.discriminatedUnion("type", [
      element("plain_text_input", {
        multiline: z.boolean().optional(),
        initial_value: z.string().optional(),
        max_length: z.int().max(3000).optional(),
      }),
      element("static_select", { options: Options, initial_option: Option.optional() }),
      element("multi_static_select", { options: Options, initial_options: Options.optional() }),
    ]),
  }),
]);

const blocks = (max) => z.array(Block).min(1).max(max).refine(distinct("block_id"));
const MessageBlocks = blocks(50);
const View = z
  .strictObject({
    type: z.literal("modal"),
    title: plain(24),
    submit: plain(24).optional(),
    close: plain(24).optional(),
    callback_id: id.optional(),
    private_metadata: z.string().max(3000).optional(),
    blocks: blocks(100),
  })
  .refine((view) => view.submit || view.blocks.every(({ type }) => type !== "input"));

const bytes = (value) => Buffer.byteLength(JSON.stringify(value));

/** Slack's error code for a message, if it would refuse it. */
export function messageFault(message) {
  if (!message.text || message.text.length > 4000) return "msg_too_long";
  if (!MessageBlocks.safeParse(message.blocks).success) return "invalid_blocks";
  // Undocumented: Bolt's users have met this at about 13,200 characters.
  return bytes(message.blocks) > 13_000 ? "msg_blocks_too_long" : undefined;
}

export function viewFault(view) {
  if (!View.safeParse(view).success) return "invalid_arguments";
  return bytes(view) > 250_000 ? "view_too_large" : undefined;
}

function nodesIn(value) {
  return typeof value === "object" && value !== null ? [value, ...Object.values(value).flatMap(nodesIn)] : [];
}

/** All the text that a reader sees in a message or a view, a block to a line. */
export function wordsIn({ blocks: shown }) {
  const textIn = (each) => nodesIn(each).flatMap((node) => (typeof node.text === "string" ? node.text : []));
  return shown.map((each) => textIn(each).join(" ")).join("\n");
}

/** The text in which Slack would act on a mention or a link. */
export function liveMarkupIn(message) {
  return [
    message.text ?? "",
    ...nodesIn(message.blocks).flatMap((node) => (node.type === "mrkdwn" ? node.text : [])),
  ].join("\n");
}

export function buttonsIn({ blocks: shown }) {
  return nodesIn(shown).filter(({ type }) => type === "button");
}
