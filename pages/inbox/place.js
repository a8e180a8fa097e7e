// Remembers in this tab where the reviewer left the inbox, so that Next and the way back both go on from there.
const place = JSON.parse(sessionStorage.getItem("place")) ?? { search: "", rows: [] };
const save = (changes) => sessionStorage.setItem("place", JSON.stringify({ ...place, ...changes }));

function leaveInbox(opened) {
  const rows = [...document.querySelectorAll("li[data-seq]")].map((row) => ({
    seq: row.dataset.seq,
    path: row.firstElementChild.pathname,
  }));
  save({ search: location.search, rows, top: opened.getBoundingClientRect().top });
}

function leaveEscalation(link) {
  const index = place.rows.findIndex(({ path }) => path === location.pathname);
  const rest = index < 0 ? [] : place.rows.slice(index).map(({ seq }) => seq);
  const query = new URLSearchParams(place.search);
  if (link.dataset.place === "next") query.set("below", rest.slice(1).join(" "));
  else save({ returnTo: rest });
  link.search = query.toString();
}

document.addEventListener("click", ({ target }) => {
  const [row, link] = [target.closest("li[data-seq]"), target.closest("a[data-place]")];
  if (row) leaveInbox(row);
  if (link) leaveEscalation(link);
});

if (place.returnTo && document.getElementById("queue")) {
  const row = place.returnTo.map((seq) => document.querySelector(`li[data-seq="${seq}"]`)).find(Boolean);
  row?.firstElementChild.focus({ preventScroll: true });
  if (row) scrollBy(0, row.getBoundingClientRect().top - place.top);
  save({ returnTo: undefined });
}
