import type { RoleName } from "../../../../schemas/programs.js";
import { each, type Role } from "../reading.js";
import { isSecretVariable } from "../variables.js";
import { isLiteral, quote } from "../words.js";
import { awkProgram } from "./awk.js";
import { COMMAND_ROLES } from "./commands.js";
import { FILE_ROLES } from "./files.js";
import { FILTER_ROLES } from "./filters.js";
import { GIT_ROLES } from "./git.js";
import { jqFilter } from "./jq.js";
import { NETWORK_ROLES } from "./network.js";
import { sedScript } from "./sed.js";
import { TAR_ROLES } from "./tar.js";

export const ROLES: Record<RoleName, Role> = {
  ...FILE_ROLES,
  ...FILTER_ROLES,
  ...COMMAND_ROLES,
  ...NETWORK_ROLES,
  ...GIT_ROLES,
  ...TAR_ROLES,
  "sed-script": sedScript,
  "awk-program": awkProgram,
  "jq-filter": jqFilter,
  text: () => {},
  install: (_words, reading) => reading.add({ effect: "install" }),
  secret: (_words, reading) => reading.add({ effect: "read", secret: true }),
  variable: each((word, reading) => {
    if (!isLiteral(word) || isSecretVariable(word.text)) reading.add({ effect: "read", secret: true });
  }),
  unknown: ([word], reading) =>
    reading.unknown(`what ${reading.parsed.program.name} does ${word ? `with ${quote(word)} ` : "here "}isn't known`),
};
