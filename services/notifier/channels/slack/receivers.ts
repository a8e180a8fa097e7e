import {
  App,
  isValidSlackRequest,
  type Logger,
  LogLevel,
  type Receiver,
  SocketModeReceiver,
  webApi,
} from "@slack/bolt";
import type { onRequestHookHandler } from "fastify";
import { Admission } from "../../../../platform/http/admission.js";
import { sendProblem } from "../../../../platform/http/problem.js";
import { whenOver } from "../../../../platform/http/request-end.js";
import { Refusal } from "../../../../schemas/errors.js";
import { type NotifierContext, SEND_TIMEOUT_MS } from "../channel.js";
import { answerInteractions } from "./interactions.js";
import { clientOptionsOf, type SlackSettings } from "./settings.js";

const EVENTS_PATH = "/slack/events";
const MAX_EVENT_BYTES = 1024 * 1024;
const RECONNECT_MS = 5000;
const NO_RECEIVER: Receiver = { init(): void {}, start: async () => {}, stop: async () => {} };

export interface SlackConnection {
  client: webApi.WebClient;
  /** Says why no click would arrive now, if that is known. */
  connectionFault(): string | undefined;
}

/** Each failure that matters is reported where it is handled, and Bolt's own debugging lines hold whole payloads. */
function boltLogger({ log }: NotifierContext): Logger {
  const trace = (message: unknown): void => log.debug(`Bolt: ${String(message)}`);
  const ignore = (): void => {};
  return {
    debug: ignore,
    info: ignore,
    warn: trace,
    error: trace,
    setLevel: ignore,
    setName: ignore,
    getLevel: () => LogLevel.WARN,
  };
}

/** Bolt's own HTTP receiver can't share the bus's server, so the route is served here. */
function receiveOverHttp(app: App, { http, clock }: NotifierContext, signingSecret: string): void {
  // A signature can be checked only once the body is read, so until then every sender shares one allowance.
  const admission = new Admission();
  const onRequest: onRequestHookHandler = ({ headers }, reply, done) => {
    const bytes = Math.min(Number(headers["content-length"] ?? MAX_EVENT_BYTES), MAX_EVENT_BYTES);
    const release = admission.admit("slack", bytes);
    if (release instanceof Refusal) return void sendProblem(reply, release);
    whenOver(reply, release);
    done();
  };
  const options = { bodyLimit: MAX_EVENT_BYTES, onRequest };
  http.app.post<{ Body: Buffer | undefined }>(EVENTS_PATH, options, async (request, reply) => {
    const body = request.body?.toString() ?? "";
    const headers = {
      "x-slack-signature": String(request.headers["x-slack-signature"]),
      "x-slack-request-timestamp": Number(request.headers["x-slack-request-timestamp"]),
    };
    if (!isValidSlackRequest({ signingSecret, body, headers, nowMilliseconds: clock.now().getTime() })) {
      const detail = "The request is not signed with SLACK_SIGNING_SECRET, or was signed over five minutes ago.";
      return sendProblem(reply, new Refusal("unauthenticated", detail));
    }
    const payload = new URLSearchParams(body).get("payload");
    if (!payload)
      return sendProblem(reply, new Refusal("invalid_request", "Only Slack's interactivity requests belong here."));
    let acknowledged = false;
    const ack = async (response: unknown): Promise<void> => {
      acknowledged = true;
      reply.send(response);
    };
    await app.processEvent({ body: JSON.parse(payload), ack });
    return acknowledged ? reply : sendProblem(reply, new Refusal("unavailable", "The click was not taken. Try again."));
  });
}

/** Left to reconnect by itself, the client throws outside any promise of ours when Slack can't be reached, and ends the process. */
function keepSocketOpen(
  { client }: SocketModeReceiver,
  { every, onStop, log }: NotifierContext,
): SlackConnection["connectionFault"] {
  let fault: string | undefined = "Socket Mode has not connected yet.";
  const connector = every(RECONNECT_MS, async () => {
    if (!fault) return;
    try {
      await client.start();
      log.info("Slack's Socket Mode is connected");
    } catch (error) {
      fault = `Socket Mode can't connect; check SLACK_APP_TOKEN. ${error instanceof Error ? error.message : "The socket closed."}`;
      throw new Error(fault);
    }
  });
  client.on("connected", () => {
    fault = undefined;
  });
  client.on("disconnected", () => {
    if (fault) return;
    fault = "Socket Mode is reconnecting.";
    connector.wake();
  });
  // This is not awaited, because it never resolves if the socket is already closed.
  onStop(() => void client.disconnect());
  return () => fault;
}

export function connectSlack(context: NotifierContext, settings: SlackSettings): SlackConnection {
  const { botToken, appToken, signingSecret } = settings;
  const logger = boltLogger(context);
  const clientOptions = clientOptionsOf(settings, SEND_TIMEOUT_MS);
  const socket = appToken
    ? new SocketModeReceiver({
        appToken,
        logger,
        autoReconnectEnabled: false,
        installerOptions: { clientOptions: { ...clientOptions } },
      })
    : undefined;
  const app = new App({
    // Given a `token` instead, Bolt would ask Slack about it at start, and fail the process if Slack were down.
    authorize: async () => ({ botToken }),
    ignoreSelf: false,
    convoStore: false,
    receiver: socket ?? NO_RECEIVER,
    socketMode: socket !== undefined,
    clientOptions,
    logger,
  });
  app.error(async (err) => context.log.warn({ err }, "a click in Slack could not be handled"));
  answerInteractions(app, context);
  if (signingSecret) receiveOverHttp(app, context, signingSecret);
  const client = new webApi.WebClient(botToken, { ...clientOptions, logger });
  return { client, connectionFault: socket ? keepSocketOpen(socket, context) : () => undefined };
}
