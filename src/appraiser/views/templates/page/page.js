// The server draws and escapes every fragment. This script only carries requests and puts the answers in place.
const element = (id) => document.getElementById(id);
let token = "";

async function request(path, options = {}) {
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  if (response.ok) return response;
  throw Object.assign(new Error(await complaint(response)), { status: response.status });
}

async function complaint(response) {
  if (response.status === 413) return "That is more than this server takes. Use appraiser predict for large files.";
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  return Array.isArray(detail) ? detail.map(({ loc, msg }) => `${loc.at(-1)}: ${msg}`).join(". ") : detail;
}

// Runs `action` when the form is sent, and shows in the form's own <output> what it returns or throws.
function whenSent(form, action) {
  const button = form.querySelector("button");
  const status = form.querySelector("output");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    button.disabled = true;
    status.value = "";
    try {
      status.value = (await action(new FormData(form))) ?? "";
      status.className = "note";
    } catch (error) {
      status.value = error.message;
      status.className = "note problem";
    }
    button.disabled = false;
  });
}

async function appraise(fields) {
  const listing = Object.fromEntries([...fields].filter(([, value]) => value.trim()));
  const answer = element("answer");
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await request("page/answer", { method: "POST", headers, body: JSON.stringify(listing) });
    answer.innerHTML = await response.text();
    answer.firstElementChild.scrollIntoView({ block: "nearest", behavior: "smooth" });
  } catch (error) {
    answer.replaceChildren(); // the last answer belongs to another listing
    throw error;
  }
}

async function appraiseFile(fields) {
  const response = await request("predict/file", { method: "POST", body: fields });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = fields.get("file").name.replace(/\.[^.]*$/, "-appraised$&");
  link.click();
  URL.revokeObjectURL(link.href);
  const missing = JSON.parse(response.headers.get("Missing-Columns"));
  const doubts = JSON.parse(response.headers.get("Doubtful-Cells"));
  const lacking = missing.length ? [`The file lacks: ${missing.join(", ")}.`] : [];
  return [`Saved as ${link.download}.`, ...lacking, ...doubts].join(" ");
}

async function open() {
  element("page").innerHTML = await (await request("page/forms")).text();
  whenSent(element("listing"), appraise);
  whenSent(element("upload"), appraiseFile);
  element("listing").addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault(); // a textarea would take Enter as a new line
    event.currentTarget.requestSubmit();
  });
}

whenSent(element("unlock"), (fields) => {
  token = fields.get("token").trim();
  return open().catch((error) => Promise.reject(error.status === 401 ? new Error("That is not the token.") : error));
});
open().catch(() => (element("unlock").hidden = false));
