import type { JSX } from "preact";
import type { Calibration, Overview, Selection } from "../../schemas/routes/analytics.js";
import { warnings } from "../../services/analytics/wording/advice.js";
import { formatCount, percent, utcTime } from "../../services/analytics/wording/numbers.js";
import * as words from "../../services/analytics/wording/tables.js";
import type { Page } from "../layout/layout.js";
import { Empty } from "../parts/basics.js";
import { FOUND_WRONG_PATH } from "../spot-checks/address.js";
import { addressOf, escalationsAddress } from "./address.js";
import { barsChart, endingsChart, rateChart, reliabilityChart, VERDICT_SERIES } from "./charts.js";
import { Filters } from "./filters.js";
import { AgentCards, FleetCards } from "./fleet.js";
import { AsTable, Card, Chart, Figure, Rows } from "./parts.js";
import type { Filter } from "./query.js";
import { WatchingBoard, WatchingNotices } from "./watching.js";

function Verdicts({ timeline, totals }: Overview): JSX.Element {
  const legend = (
    <ul class="legend row small muted">
      {VERDICT_SERIES.map((name) => (
        <li class={name}>{name}</li>
      ))}
    </ul>
  );
  const label = `Verdicts by ${timeline.step}`;
  const endings = words.endingsTable(totals);
  return (
    <>
      <Card title={label} span="two-thirds" aside={legend}>
        <Chart label={label} option={barsChart(timeline, VERDICT_SERIES)} span="two-thirds" height={230} />
        <AsTable table={words.timelineTable(timeline)} />
      </Card>
      <Card title={endings.title} span="third">
        <Chart label={endings.title} option={endingsChart(words.endings(totals))} span="third" height={230} />
        <AsTable table={endings} />
      </Card>
    </>
  );
}

/** Each series has its own axis, since a worker step or a cloud request is no escalation and they must never look summed. */
function SeparateSeries({ timeline, totals }: Overview): JSX.Element {
  const counts = [
    ["Worker steps", "worker_steps", "A unit moved to the next worker. No person is involved."],
    ["Cloud requests", "cloud_requests", "Proposals to use a cloud model, whatever their verdict."],
  ] as const;
  const rate = "Human escalation rate";
  return (
    <>
      <Card title={rate} span="third" aside={<strong>{percent(totals.escalation_rate)}</strong>}>
        <Chart label={`${rate} by ${timeline.step}`} option={rateChart(timeline)} span="third" height={120} />
        <p class="small muted">The share of proposals that went to a person.</p>
      </Card>
      {counts.map(([title, name, meaning]) => (
        <Card title={title} span="third" aside={<strong>{formatCount(totals[name])}</strong>}>
          {totals[name] ? (
            <Chart
              label={`${title} by ${timeline.step}`}
              option={barsChart(timeline, [name])}
              span="third"
              height={120}
            />
          ) : (
            <p class="no-chart small muted">
              {totals[name] === 0 ? "None in this period" : "Not kept for this filter"}
            </p>
          )}
          <p class="small muted">{meaning}</p>
        </Card>
      ))}
    </>
  );
}

function Reliability(calibration: Calibration): JSX.Element {
  const { sample, brier } = calibration;
  const table = words.binsTable(calibration);
  return (
    <Card title="Is confidence earned?" span="third">
      {brier === null ? (
        <p class="no-chart small muted">No reviewed proposal states a confidence</p>
      ) : (
        <>
          <Chart label={table.title} option={reliabilityChart(calibration)} span="third" height={250} />
          <p class="small muted">
            Brier score <strong>{brier.toFixed(3)}</strong> on a sample of {formatCount(sample)}. Dots below the line
            are overconfident. {words.NOT_A_RANDOM_SAMPLE}
          </p>
          <AsTable table={table} />
        </>
      )}
    </Card>
  );
}

function EscalationLinks({ selection }: { selection: Selection }): JSX.Element | null {
  const [waiting, ended] = [escalationsAddress(selection, "/"), escalationsAddress(selection)];
  if (!waiting) return null;
  return (
    <>
      <a href={waiting}>Those waiting</a> · <a href={ended}>Those ended</a>
    </>
  );
}

function CutNotice({
  timeline,
  selection,
}: {
  timeline: Overview["timeline"];
  selection: Selection;
}): JSX.Element | null {
  const first = timeline.points[0]?.key;
  if (!timeline.cut || !first) return null;
  return (
    <p class="notice info whole">
      The charts show the last {timeline.points.length} days, from {utcTime(first)} UTC. The figures cover the whole
      period. <a href={addressOf({ ...selection, until: first })}>Show the days before</a>
    </p>
  );
}

function Board({ overview, selection }: { overview: Overview; selection: Selection }): JSX.Element {
  const { totals, fleet, agent } = overview;
  const [proposals, asked, ...others] = words.headlines(totals);
  const [misses, falseAlarms] = words.missesAndFalseAlarms(totals);
  const reviewValue = words.reviewValueTable(totals);
  const alerts = warnings(overview);
  return (
    <div class="board">
      <Figure {...proposals} class="card quarter" />
      <Figure {...asked} class="card quarter">
        {totals.escalated > 0 && <EscalationLinks selection={selection} />}
      </Figure>
      {others.map((headline) => (
        <Figure {...headline} class="card quarter" />
      ))}
      {alerts.length > 0 && (
        <ul class="notice warn whole alerts">
          {alerts.map((text) => (
            <li>{text}</li>
          ))}
        </ul>
      )}
      {agent && <AgentCards agent={agent} selection={selection} />}
      <CutNotice timeline={overview.timeline} selection={selection} />
      <Verdicts {...overview} />
      <SeparateSeries {...overview} />
      <Card title={reviewValue.title} span="third">
        <Rows table={reviewValue} />
      </Card>
      <Card title="Misses and false alarms" span="third">
        <Figure {...misses} class="inset">
          {totals.spot_checks.wrong > 0 && <a href={FOUND_WRONG_PATH}>See all that were found wrong</a>}
        </Figure>
        <Figure {...falseAlarms} class="inset" />
        <p class="small muted">
          The first is what the mandate lets through. The second is what it may not need to ask.
        </p>
      </Card>
      <Reliability {...overview.calibration} />
      {fleet && <FleetCards fleet={fleet} selection={selection} />}
    </div>
  );
}

export function dashboardPage(overview: Overview, filter: Filter, now: Date): Page {
  const { selection } = filter;
  const [hasReal, hasWatched] = [overview.timeline.points.length > 0, overview.totals.watched.calls > 0];
  const body = (
    <>
      <Filters filter={filter} overview={overview} now={now} />
      <WatchingNotices watching={overview.watching} />
      {hasWatched && <WatchingBoard overview={overview} selection={selection} />}
      {hasWatched && hasReal && <h2>What was enforced</h2>}
      {hasReal && <Board overview={overview} selection={selection} />}
      {!hasReal && !hasWatched && (
        <Empty title="No proposals in this period">Choose a longer period, or another filter.</Empty>
      )}
    </>
  );
  return { title: "Dashboard", section: "Dashboard", assets: ["dashboard/dashboard.css"], body };
}
