import { readBaseline, writeBaseline } from "./baseline.js";
import { breaks } from "./breaks.js";
import { todaysSurface } from "./surface.js";

const today = await todaysSurface();
const found = process.argv.includes("--breaking") ? [] : breaks(readBaseline(), today);
if (found.length > 0) {
  console.error(`${found.join("\n")}\nNothing was recorded: undo these, or accept them with --breaking.`);
  process.exit(1);
}
writeBaseline(today);
console.error(`Recorded ${today.size} names.`);
