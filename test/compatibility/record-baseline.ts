import { addBaseline, BASELINES, readBaseline } from "./baseline.js";
import { breaks } from "./breaks.js";
import { todaysSurface } from "./surface.js";

const today = await todaysSurface();
const found = BASELINES.flatMap((name) => breaks(readBaseline(name), today));
if (found.length > 0) {
  console.error(`${found.join("\n")}\nNothing was recorded: undo these first.`);
  process.exit(1);
}
addBaseline(today);
console.error(`Recorded ${today.size} names.`);
