import type { EChartsOption, XAXisComponentOption, YAXisComponentOption } from "echarts";
import { BarChart, LineChart, ScatterChart } from "echarts/charts";
import { GridComponent } from "echarts/components";
import { init, use } from "echarts/core";
import { SVGRenderer } from "echarts/renderers";
import type { Calibration, Overview } from "../../schemas/routes/analytics.js";
import { formatCount, percent } from "../../services/analytics/wording/numbers.js";

use([BarChart, LineChart, ScatterChart, GridComponent, SVGRenderer]);

type Timeline = Overview["timeline"];
export type Size = { width: number; height: number };

/** Colours are the stylesheet's variables, so one drawing serves light and dark. */
const colour = (name: string): string => `var(--${name})`;
const LABEL = { color: colour("muted"), hideOverlap: true };
const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** The pages allow no inline style, and ECharts uses it only for fonts and hovering, which the stylesheet covers. */
export function toSvg(option: EChartsOption, size: Size): string {
  const chart = init(null, null, { renderer: "svg", ssr: true, ...size });
  try {
    const grid = { left: 2, right: 8, top: 8, bottom: 2, outerBoundsMode: "same", ...option.grid };
    chart.setOption({ animation: false, ...option, grid });
    return chart
      .renderToSVGString({ useViewBox: true })
      .replace(/<style[\s\S]*?<\/style>| (style|ecmeta_\w+)="[^"]*"/g, "");
  } finally {
    chart.dispose();
  }
}

function valueAxis(formatter: (value: number) => string): XAXisComponentOption & YAXisComponentOption {
  return {
    type: "value",
    splitNumber: 3,
    axisLabel: { ...LABEL, formatter },
    axisLine: { show: false },
    axisTick: { show: false },
    splitLine: { lineStyle: { color: colour("line") } },
  };
}

const COUNTS = { ...valueAxis((value) => compact.format(value)), minInterval: 1 };

const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
const DAY_AND_YEAR = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const MAX_DAYS_WITHOUT_YEAR = 180;

/** Any label may be the only one that fits, so each has its date. */
function timeAxis({ step, points }: Timeline): XAXisComponentOption {
  const day = step === "day" && points.length > MAX_DAYS_WITHOUT_YEAR ? DAY_AND_YEAR : DAY;
  const label = (time: string): string =>
    `${step === "day" ? "" : `${time.slice(11, 16)}\n`}${day.format(new Date(time))}`;
  return {
    type: "category",
    data: points.map(({ key }) => label(key)),
    axisLabel: LABEL,
    axisTick: { show: false },
    axisLine: { lineStyle: { color: colour("line-strong") } },
  };
}

const BAR = { type: "bar", barMinWidth: 3, barMaxWidth: 44, barCategoryGap: "28%", clip: false } as const;

/** Escalations are at the bottom, where their heights can be compared. */
export const VERDICT_SERIES = ["escalated", "denied", "permitted"] as const;

export function barsChart(
  timeline: Timeline,
  series: readonly ((typeof VERDICT_SERIES)[number] | "worker_steps" | "cloud_requests")[],
): EChartsOption {
  return {
    xAxis: timeAxis(timeline),
    yAxis: COUNTS,
    series: series.map((name) => ({
      ...BAR,
      stack: "one",
      color: colour(`chart-${name}`),
      data: timeline.points.map((point) => point[name] || null),
    })),
  };
}

/** A step with no proposals has no rate and no dot. The line goes on past it, so that sparse traffic still shows a course. */
export function rateChart(timeline: Timeline): EChartsOption {
  const data = timeline.points.map(({ escalation_rate }) => escalation_rate);
  const symbolSize = data.filter((rate) => rate !== null).length > 24 ? 4 : 8;
  const dots = { symbol: "circle", symbolSize, showAllSymbol: true, connectNulls: true };
  // Left to round its own steps, the axis would go on to 120%.
  const wholeScale = data.some((rate) => rate !== null && rate > 0.75) && { max: 1, interval: 0.25 };
  return {
    xAxis: timeAxis(timeline),
    yAxis: { ...valueAxis(percent), ...wholeScale },
    series: [{ type: "line", ...dots, clip: false, color: colour("chart-escalated"), data }],
  };
}

const ENDING_COLOURS: Record<string, string> = { Approved: "approved", Narrowed: "narrowed", Rejected: "denied" };

export function endingsChart(counts: readonly [string, number][]): EChartsOption {
  const data = counts.map(([name, value]) => ({
    value,
    itemStyle: { color: colour(`chart-${ENDING_COLOURS[name] ?? "permitted"}`), borderRadius: 3 },
  }));
  const label = { show: true, position: "right", color: colour("text"), textBorderWidth: 0 } as const;
  return {
    grid: { right: 52, top: 0 },
    xAxis: { type: "value", show: false, max: "dataMax" },
    yAxis: {
      ...{ type: "category", inverse: true, axisTick: { show: false }, axisLine: { show: false } },
      axisLabel: { ...LABEL, interval: 0 },
      data: counts.map(([name]) => name),
    },
    series: [
      {
        ...BAR,
        barMaxWidth: 16,
        data,
        label: { ...label, formatter: ({ value }: { value: unknown }) => formatCount(Number(value)) },
      },
    ],
  };
}

export function reliabilityChart({ bins, sample }: Calibration): EChartsOption {
  const axis = { ...valueAxis(percent), min: 0, max: 1, interval: 0.25, nameLocation: "middle" } as const;
  const nameTextStyle = { color: colour("muted") };
  const data = bins.map(({ stated, right, reviewed }) => ({
    value: [stated, right / reviewed],
    symbolSize: 6 + 22 * Math.sqrt(reviewed / sample),
  }));
  const lineStyle = { type: "dashed", width: 1, color: colour("line-strong") } as const;
  return {
    grid: { right: 18, top: 16 },
    xAxis: { ...axis, name: "Stated confidence", nameGap: 28, nameTextStyle },
    yAxis: { ...axis, name: "Found right", nameGap: 44, nameTextStyle },
    series: [
      { type: "line", symbol: "none", clip: false, lineStyle, data: [0, 1].map((end) => [end, end]) },
      { type: "scatter", clip: false, color: colour("chart-escalated"), data },
    ],
  };
}
