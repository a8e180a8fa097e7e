// Every page works without this. It shows times in the reader's zone, and keeps live pages up to date.
const POLL_MS = 4000;
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    time.title = time.textContent;
    time.textContent = dateAndTime.format(new Date(time.dateTime));
  }
}

function announce(text) {
  const notice = document.getElementById("live-notice");
  if (notice.firstChild?.textContent === text) return;
  const link = Object.assign(document.createElement("a"), { href: location.pathname + location.search });
  link.append("Reload");
  notice.className = text ? "notice warn" : "";
  notice.replaceChildren(...(text ? [text, " ", link] : []));
}

function replaceRegions(fresh) {
  const focused = document.activeElement.closest("[data-live] a")?.getAttribute("href");
  for (const region of document.querySelectorAll("[data-live]")) {
    const replacement = fresh.getElementById(region.id);
    if (replacement && !replacement.isEqualNode(region)) region.replaceWith(replacement);
  }
  if (focused) document.querySelector(`[data-live] a[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  document.title = fresh.title;
  document.body.dataset.version = fresh.body.dataset.version;
}

async function pageIn(response) {
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  showLocalTimes(page);
  return page;
}

/** A page's own script may follow the change too. If it fails, the version stays, so the next poll tries again. */
function tellScripts(fresh) {
  const load = async (url) => pageIn(await fetch(url, { redirect: "error", signal: AbortSignal.timeout(15_000) }));
  const pending = [];
  document.dispatchEvent(new CustomEvent("refreshed", { detail: { fresh, load, pending } }));
  return Promise.all(pending);
}

/** Resolves to whether there is any use in asking again. */
async function refresh() {
  const response = await fetch(location.href, {
    headers: { "escbus-version": document.body.dataset.version },
    redirect: "manual",
    signal: AbortSignal.timeout(15_000),
  });
  if (response.type === "opaqueredirect") {
    announce("Your session has ended.");
    return false;
  }
  if (!response.ok) throw new Error(response.statusText);
  announce("");
  if (response.status === 204) return true;

  const fresh = await pageIn(response);
  // What a person is deciding on is never swapped for another thing to decide. It may give way to its ending.
  const [shown, current] = [document, fresh].map((page) => page.querySelector("[data-subject]")?.dataset.subject);
  if (shown !== current && current !== undefined) {
    // A rejection holds for the narrower action too.
    for (const button of document.querySelectorAll("main button:not([value=reject])")) button.disabled = true;
    announce("This has changed since you opened it.");
    return false;
  }
  if (shown !== current) document.querySelector("main").replaceWith(fresh.querySelector("main"));
  await tellScripts(fresh);
  replaceRegions(fresh);
  return fresh.body.dataset.version !== undefined;
}

async function poll() {
  try {
    if (!document.hidden && !(await refresh())) return;
  } catch {
    announce("The bus is not answering, so this page may be out of date.");
  }
  setTimeout(poll, POLL_MS);
}

showLocalTimes(document);
if (document.body.dataset.address) history.replaceState(null, "", document.body.dataset.address);
if (document.body.dataset.version) setTimeout(poll, POLL_MS);
