// The server draws every screen whole. This script sends forms and follows links, and morphs the answer into the page,
// so that focus, scrolling and half-typed text stay as they are.
"use strict";

const POLLING_PAUSE = 400;
const TYPING_PAUSE = 500;
const NO_ANSWER = "Appraiser does not answer. Start it again with “appraiser serve”, and open the link that it prints. Your work is saved.";

const element = (id) => document.getElementById(id);
const edited = new Set(); // fields with a value that the server has not seen
const queued = new Map(); // forms that wait behind an earlier request, with what they last sent
let requests = Promise.resolve();
let shownPath = location.pathname;
let polling, typing, announced;

function complain(message) {
  element("problem").firstElementChild.textContent = message;
  element("problem").hidden = !message;
}

// One request at a time, so that an older answer never replaces a newer one.
function request(action) {
  requests = requests.then(action).catch((error) => complain(error.message));
  return requests;
}

async function load(url, options) {
  const response = await fetch(url, options).catch(() => Promise.reject(new Error(NO_ANSWER)));
  if (!response.ok) {
    const { detail } = await response.json().catch(() => ({}));
    throw new Error(detail ?? `Appraiser could not do that (error ${response.status}). Reload the page and try again.`);
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const isElsewhere = new URL(response.url).pathname !== shownPath;
  history[isElsewhere ? "pushState" : "replaceState"](null, "", response.url);
  shownPath = location.pathname;
  show(page, isElsewhere);
}

function show(page, isElsewhere) {
  const focused = document.activeElement;
  const home = focused.closest("#review, #status, #main")?.id;
  document.title = page.title;
  Idiomorph.morph(element("screen"), page.getElementById("screen"), { callbacks: { beforeNodeMorphed, beforeAttributeUpdated } });
  if (isElsewhere) scrollTo(0, 0);
  if (isElsewhere || (home && document.activeElement === document.body)) {
    const refuge = (!isElsewhere && element(home === "main" ? "status" : home)) || document.querySelector("h1");
    refuge.tabIndex = -1;
    refuge.focus({ preventScroll: true });
  }
  settle();
}

// A grid draws its own children, and a field is the user's until the server has seen its value.
function beforeNodeMorphed(old, fresh) {
  if (old.localName !== "data-grid") return !edited.has(old) && !queued.has(old.form) && !old.hasAttribute?.("data-keep");
  if (old.getAttribute("src") !== fresh.getAttribute("src")) old.setAttribute("src", fresh.getAttribute("src"));
  return false;
}

// What the user has unfolded stays so, and a heading that was given the focus keeps it.
const beforeAttributeUpdated = (name, node, change) => name !== "open" && !(name === "tabindex" && change === "remove");

function settle() {
  const news = [...document.querySelectorAll("[data-announce]")].map((each) => each.textContent).join(" ");
  if (news !== announced) {
    element("announcer").textContent = announced = news;
    document.querySelector(".refusal")?.scrollIntoView({ block: "nearest" });
  }
  clearTimeout(polling);
  if (document.querySelector("[data-polls]")) polling = setTimeout(() => request(() => load(location.href)), POLLING_PAUSE);
}

function send(form, submitter) {
  const body = new FormData(form, submitter);
  const bytes = body.getAll("files").reduce((sum, file) => sum + file.size, 0);
  const isUpload = "mostBytes" in form.dataset;
  for (const field of form.elements) edited.delete(field);
  if (isUpload) form.reset();
  if (isUpload && bytes > form.dataset.mostBytes) return complain(form.dataset.tooLarge);
  const url = form.action;
  complain("");
  form.ariaBusy = true;
  queued.set(form, body);
  request(() => {
    if (queued.get(form) === body) queued.delete(form);
    return load(url, { method: "POST", body });
  }).finally(() => (form.ariaBusy = null));
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented) return;
  event.preventDefault();
  if (form.ariaBusy && event.submitter) return; // a double click
  if (!form.dataset.confirm || confirm(form.dataset.confirm)) send(form, event.submitter);
});

document.addEventListener("input", ({ target }) => {
  if (!target.closest("[data-keep]")) edited.add(target);
  if (!("whileTyping" in target.dataset)) return;
  clearTimeout(typing);
  typing = setTimeout(() => edited.has(target) && send(target.form), TYPING_PAUSE);
});

document.addEventListener("change", ({ target }) => {
  const isSent = "whileTyping" in target.dataset && !edited.has(target);
  if (target.closest("[data-on-change]") && !isSent) send(target.form);
});

document.addEventListener("click", (event) => {
  if (event.target.matches("#problem button")) return complain("");
  const link = event.target.closest("#review a");
  if (!link) return;
  event.preventDefault();
  request(() => load(link.href));
});

document.addEventListener("keydown", (event) => {
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  if (!isPlain || event.target.matches("input, select, textarea")) return;
  document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`)?.click();
});

// A file may be dropped anywhere on a screen that takes one.
document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  const input = document.querySelector(".drop input");
  if (!input) return complain("This step takes no file. Go to “Your file”, “New listings” or “Competitors”.");
  input.form.scrollIntoView({ block: "center" });
  input.files = event.dataTransfer.files;
  send(input.form);
});

addEventListener("popstate", () => location.pathname === shownPath || location.reload());
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("DOMContentLoaded", settle);
