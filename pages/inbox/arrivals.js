// Keeps the inbox current without moving a row. Each changes where it stands, and arrivals are added at the end.
const MAX_ARRIVALS = 30;

const rowsIn = (root) => [...root.querySelectorAll("li[data-seq]")];
const queuedIn = (page) => page.getElementById("queue").dataset.queued.split(" ").filter(Boolean);

function updateInPlace(row, fresh) {
  // A row that the viewer may no longer see has no fresh form.
  row.className = fresh?.className ?? "ended";
  if (!fresh) return;
  row.style.height = `${row.getBoundingClientRect().height}px`;
  const [link, freshLink] = [row.firstElementChild, fresh.firstElementChild];
  if (!link.isEqualNode(freshLink)) link.replaceChildren(...freshLink.childNodes);
}

function announceArrivals(count) {
  const notice = document.getElementById("arrived");
  const text = count === 0 ? "" : `${count} new ${count === 1 ? "request" : "requests"}. `;
  if ((notice.firstChild?.textContent ?? "") === text) return;
  const link = Object.assign(document.createElement("a"), { href: location.pathname + location.search });
  link.append("Sort into the list");
  notice.className = text && "notice info";
  notice.replaceChildren(...(text ? [text, link] : []));
}

async function update(fresh, load) {
  const shown = rowsIn(document);
  if (shown.length === 0) return document.getElementById("queue").replaceWith(fresh.getElementById("queue"));
  const known = new Set(queuedIn(document));
  const arrived = queuedIn(fresh).filter((seq) => !known.has(seq));
  const arrivals = document.getElementById("arrivals");
  const seqs = shown.map((row) => row.dataset.seq);
  const added = arrived.filter((seq) => !seqs.includes(seq)).slice(0, MAX_ARRIVALS - rowsIn(arrivals).length);
  const page = await load(`/inbox/rows?${new URLSearchParams({ seq: [...seqs, ...added].join(" ") })}`);
  const rows = new Map(rowsIn(page).map((row) => [row.dataset.seq, row]));
  for (const row of shown) updateInPlace(row, rows.get(row.dataset.seq));
  arrivals.querySelector("ul").append(...added.flatMap((seq) => rows.get(seq) ?? []));
  arrivals.hidden = rowsIn(arrivals).length === 0;
  announceArrivals(arrived.length);
}

document.addEventListener("refreshed", ({ detail: { fresh, load, pending } }) => pending.push(update(fresh, load)));

// The heights were held for the old width.
let width = innerWidth;
addEventListener("resize", () => {
  if (width !== innerWidth) for (const row of rowsIn(document)) row.style.height = "";
  width = innerWidth;
});
