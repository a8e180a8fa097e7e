import { mkdirSync, writeFileSync } from "node:fs";
import { generatedFiles } from "./generated-files.js";

mkdirSync("schemas/generated/events", { recursive: true });
for (const [path, text] of generatedFiles()) writeFileSync(`schemas/generated/${path}`, text);
