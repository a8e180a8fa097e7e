import type { Programs } from "../../../../schemas/programs.js";
import { open, plain } from "./shapes.js";

const OUTPUT = { value: "write", cases: { "-|/dev/null|/dev/stdout|/dev/stderr": "text" } };
const METHOD = { cases: { "GET|HEAD|OPTIONS": "text", "*": { adds: "send" } } };
const SENDS_FILE = { value: "read", adds: "send" };
const HEADER = { cases: { "@*": SENDS_FILE, "*method*:*": { adds: "send" } } };

export const NETWORK: Programs = {
  curl: {
    help: "--help -h --version -V --manual -M",
    negations: true,
    operands: "url...",
    flags: `-s|--silent -S|--show-error -f|--fail --fail-with-body --fail-early -L|--location -I|--head
      -i|--include|--show-headers -v|--verbose -k|--insecure -G|--get -g|--globoff -#|--progress-bar --progress-meter
      -N --buffer -4|--ipv4 -6|--ipv6 -0|--http1.0 --http0.9 --http1.1 --http2 --http2-prior-knowledge --http3
      --http3-only -1|--tlsv1 --tlsv1.0 --tlsv1.1 --tlsv1.2 --tlsv1.3 --tls-max= --ciphers= --tls13-ciphers= --curves=
      --compressed --tr-encoding --raw -A|--user-agent= -e|--referer= -m|--max-time= --connect-timeout= --max-redirs=
      --max-filesize= --retry= --retry-delay= --retry-max-time= --retry-all-errors --retry-connrefused -r|--range=
      --limit-rate= --rate= -y|--speed-time= -Y|--speed-limit= --keepalive --keepalive-time= --tcp-nodelay --tcp-fastopen
      --alpn --sessionid --path-as-is -Z|--parallel --parallel-max= --parallel-immediate -q|--disable --noproxy=
      -z|--time-cond= -C|--continue-at= --trace-time --trace-ids --styled-output --ignore-content-length --proto=
      --proto-redir= --cert-status --ssl-no-revoke --ssl-reqd --ca-native --pinnedpubkey= --expect100-timeout=
      --happy-eyeballs-timeout-ms= -j|--junk-session-cookies -R|--remote-time --create-dirs --basic --digest --anyauth
      -u|--user= --oauth2-bearer= --interface= --local-port= -B|--use-ascii -l|--list-only
      --cert-type= --key-type= --pass= --false-start --clobber --npn --post301 --post302 --post303 --ssl --ssl-allow-beast
      --ssl-revoke-best-effort -2|--sslv2 -3|--sslv3 --suppress-connect-headers --disallow-username-in-url --ntlm`,
    options: {
      "--url=": "url",
      "-X|--request=": METHOD,
      "-H|--header=": HEADER,
      "-o|--output= -D|--dump-header= -c|--cookie-jar= --trace= --trace-ascii= --stderr= --etag-save= --libcurl=":
        OUTPUT,
      "-O|--remote-name --remote-name-all -J|--remote-header-name": { adds: "write" },
      "-w|--write-out=": { cases: { "@*": "read unknown", "*%output{*": "unknown" } },
      "-d|--data|--data-ascii= --data-binary= --json=": { adds: "send", cases: { "@*": "read" } },
      "--data-raw= --form-string=": { adds: "send" },
      "--data-urlencode= -F|--form=": { adds: "send", cases: { "*@*|*<*": "unknown" } },
      "--url-query=": { cases: { "*@*": "unknown" } },
      "-T|--upload-file= --etag-compare=": SENDS_FILE,
      "-b|--cookie=": { cases: { "*=*": "text", "*": SENDS_FILE } },
      "--cacert= --capath= --crlfile= -E|--cert= --key=": "read",
      "-n|--netrc --netrc-optional": "secret",
      "-K|--config= -x|--proxy= --resolve= --connect-to= --unix-socket= --output-dir= --netrc-file=": "unknown",
    },
  },
  wget: {
    help: "--help -h --version -V",
    operands: "url...",
    does: "write",
    flags: `-q|--quiet -v|--verbose -nv|--no-verbose -S|--server-response -t|--tries= -T|--timeout= --connect-timeout=
      --read-timeout= -w|--wait= -U|--user-agent= --referer= --max-redirect= --no-check-certificate -4 -6 -c|--continue
      -nc|--no-clobber --progress= --show-progress --limit-rate= --https-only --no-cache --retry-connrefused`,
    options: {
      "--spider": { does: "read" },
      "-O|--output-document=": { ...OUTPUT, does: "read" },
      "-o|--output-file= -a|--append-output= -P|--directory-prefix=": OUTPUT,
      "--header=": HEADER,
      "--method=": METHOD,
      "--post-data= --body-data=": { adds: "send" },
      "--post-file= --body-file=": SENDS_FILE,
    },
  },
  ping: { flags: "-c= -i= -W= -w= -t= -n -q -4 -6", operands: "fetch" },
  "nslookup|host|whois": { flags: "-t= -a", operands: "fetch" },
  dig: plain("-x= -t= -4 -6", "fetch"),
  // Their options can run local commands, and their operands can name any local file.
  "ssh|scp|sftp|rsync|nc|ncat|netcat|socat|telnet|ftp": open("send unknown"),
};
