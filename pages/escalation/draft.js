// Keeps an unsent comment in this tab, so that a reload doesn't lose it.
const comment = document.querySelector("textarea[name=comment]");
const key = `comment:${location.pathname.split("/")[2]}`;

if (comment) {
  comment.value ||= sessionStorage.getItem(key) ?? "";
  comment.addEventListener("input", () => sessionStorage.setItem(key, comment.value));
}

document.addEventListener("submit", ({ submitter }) => {
  if (submitter?.name === "disposition") sessionStorage.removeItem(key);
});

// The second half of a double click can land on the page that the first half opened, and must not vote or revoke there.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("main button")) event.preventDefault();
});
