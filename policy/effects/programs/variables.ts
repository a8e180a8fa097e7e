import { anyGlob } from "../../glob.js";
import { splitList } from "./table.js";
import type { Word } from "./types.js";
import { isLiteral } from "./words.js";

const changesOnlyOutput = anyGlob(
  splitList(`LANG LANGUAGE LC_* TZ TERM COLUMNS LINES CI NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE COLORTERM
    LS_COLORS LSCOLORS GREP_COLOR GREP_COLORS JQ_COLORS TIME_STYLE QUOTING_STYLE BLOCK_SIZE BLOCKSIZE DEBUG VERBOSE
    LOG_LEVEL NODE_ENV NODE_NO_WARNINGS RUST_LOG RUST_BACKTRACE CARGO_TERM_COLOR PYTHONUNBUFFERED PYTHONUTF8
    PYTHONDONTWRITEBYTECODE PYTHONHASHSEED PYTHONIOENCODING GOOS GOARCH CGO_ENABLED GOMAXPROCS DEBIAN_FRONTEND
    GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS GIT_AUTHOR_* GIT_COMMITTER_* GH_NO_UPDATE_NOTIFIER GH_PROMPT_DISABLED
    GH_FORCE_TTY PIP_DISABLE_PIP_VERSION_CHECK`),
);
const namesPager = anyGlob(splitList("PAGER GIT_PAGER GH_PAGER MANPAGER SYSTEMD_PAGER"));
const namesEditor = anyGlob(splitList("GIT_EDITOR GIT_SEQUENCE_EDITOR"));

/** Whether setting the variable before a program leaves what that program does unchanged. */
export function isHarmlessVariable(name: string, value?: Word): boolean {
  const text = value && isLiteral(value) ? value.text : undefined;
  if (namesPager(name)) return text === "" || text === "cat";
  if (namesEditor(name)) return text === "true" || text === ":";
  return changesOnlyOutput(name);
}

const SECRET_NAME =
  /TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|PRIVATE|APIKEY|COOKIE|WEBHOOK|CONNECTION_STRING|(^|_)(KEYS?|PASS|PAT|AUTH|DSN|JWT)(_|$)|_PWD$|(DATABASE|DB|REDIS|MONGO|MONGODB|POSTGRES|AMQP)_UR[LI]/i;

/** Whether the name suggests that the variable holds a credential. */
export function isSecretVariable(name: string): boolean {
  return SECRET_NAME.test(name) && name !== "SSH_AUTH_SOCK";
}
