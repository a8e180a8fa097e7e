import type { Programs } from "../../../../schemas/programs.js";
import { open } from "./shapes.js";

const PRINTS = open("secret");
const FETCHES = open("secret fetch");

/** Tools of which only the commands that print a credential are known. The rest of each is unknown. */
export const CREDENTIALS: Programs = {
  aws: {
    shared: true,
    flags: "--profile= --region= --output=",
    commands: {
      configure: { does: "unknown", commands: { "get|export-credentials": PRINTS } },
      sts: { commands: { "get-session-token|assume-role|get-federation-token": FETCHES } },
      ecr: { commands: { "get-login-password|get-authorization-token": FETCHES } },
      secretsmanager: { commands: { "get-secret-value": FETCHES } },
      ssm: { commands: { "get-parameter|get-parameters|get-parameters-by-path": FETCHES } },
    },
  },
  gcloud: {
    commands: {
      auth: {
        commands: {
          "print-access-token|print-identity-token": PRINTS,
          "application-default": { commands: { "print-access-token": PRINTS } },
        },
      },
      secrets: { commands: { versions: { commands: { access: FETCHES } } } },
    },
  },
  az: { commands: { account: { commands: { "get-access-token": FETCHES } } } },
  security: { commands: { "find-generic-password|find-internet-password|dump-keychain": PRINTS } },
  "secret-tool": { commands: { "lookup|search": PRINTS } },
  "pass|op|vault|gpg": open("secret unknown"),
};
