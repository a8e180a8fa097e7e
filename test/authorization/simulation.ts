import { Refusal } from "../../schemas/errors.js";
import { expireIfDue } from "../../services/authorization/escalations/ending.js";
import { withSnapshot } from "../../services/authorization/escalations/state.js";
import { viewOf } from "../../services/authorization/escalations/view.js";
import { castVote } from "../../services/authorization/escalations/votes.js";
import { onTime, onVote, route } from "../../services/router/rules.js";
import { pay } from "./firm-config.js";
import { at, raised } from "./raised.js";

/**
 * Runs the router's and authorization's rules against each other. Nothing that one sends reaches the other until a
 * move delivers it, and a move may deliver any event, any number of times.
 */
export function simulate(policy, proposal, moves) {
  const first = route(raised(policy, proposal), policy, at(0));
  const events = [...first.events];
  const history = { events, grants: [], votes: [], endings: [] };
  let { routing } = first;
  let state = withSnapshot(undefined, first.events[0].data);
  let minute = 0;
  const pages = [viewOf(state)];

  function authorization(step) {
    state = step.state;
    events.push(...step.events);
    if (step.grant) history.grants.push(step.grant);
    if (state.status !== "pending") history.endings.push(viewOf(state));
  }

  function router(step) {
    routing = step.routing;
    events.push(...step.events);
  }

  function deliver(event) {
    if (event.name === "vote-recorded") router(onVote(routing, event, policy, at(minute)));
    if (event.name === "escalation-routed") authorization({ state: withSnapshot(state, event.data), events: [] });
  }

  function vote({ reviewer, disposition, amount, pagesAgo, twice }) {
    authorization(expireIfDue(state, at(minute)));
    pages.push(viewOf(state));
    const page = pages[Math.max(0, pages.length - 1 - pagesAgo)];
    const more = { narrow: { action: pay(amount) }, answer: { option: "stop" } }[disposition];
    const request = {
      reviewer,
      via: `reviewer:${reviewer}`,
      vote: { disposition, digest: page.digest, comment: "Approved!", ...more },
    };
    const cast = () => castVote(state, request, { policy, now: at(minute), signGrant: JSON.stringify });
    const step = cast();
    if (step instanceof Refusal) return;
    authorization(step);
    const repeat = twice ? cast() : undefined;
    history.votes.push({ reviewer, disposition, meant: more?.action ?? page.action, minute, repeat });
  }

  for (const move of moves) {
    if (move.type === "vote") vote(move);
    if (move.type === "deliver") deliver(events[events.length - 1 - (move.back % events.length)]);
    if (move.type === "wait") minute += move.minutes;
    if (move.type === "tick") router(onTime(routing, policy, at(minute)));
    if (move.type === "expire") authorization(expireIfDue(state, at(minute)));
  }
  const beforeSilence = viewOf(state);
  for (const event of [...events]) deliver(event);
  const agreed = { status: state.status, router: events.findLast(({ name }) => name === "escalation-routed").data };
  for (const event of [...events]) if (event.name === "escalation-routed") deliver(event);
  const deadlines = agreed.status === "pending" ? [agreed.router.expires_at, viewOf(state).expires_at] : [];
  authorization(expireIfDue(state, at(minute + 1000)));
  return { ...history, beforeSilence, deadlines, last: viewOf(state) };
}
