// <price-predictor base="URL">: server/predictor.py answers it, and describes the use.
// The server draws and escapes every fragment. This script only carries requests and puts the answers in place.
const SERVER_DOWN = "The server does not answer. Check that appraiser serve is still running, and try again.";
const SERVER_FAULT = "The server failed, through no fault of yours. Its terminal says why.";
const BY_STATUS = {
  400: "The server refused the request. Open the address that appraiser serve printed.",
  401: "The server does not accept this page's token. It may have been restarted with another.",
  403: "The server takes this page for another site's. Open the address that appraiser serve printed.",
  404: "The server no longer has this model. Reload the page.",
  502: SERVER_DOWN,
  503: SERVER_DOWN,
  504: "The server took too long to answer. Try again, or with a smaller file.",
};

async function refusal(response, tooLarge) {
  const { status } = response;
  const { detail } = await response.json().catch(() => ({}));
  const problems = Array.isArray(detail) ? detail : [];
  const told = problems.map(({ msg }) => msg).join(". ") || detail;
  const isOfRows = status === 413 && /rows/.test(told);
  const message = status === 413 && !isOfRows ? tooLarge : (BY_STATUS[status] ?? ((status < 500 && told) || SERVER_FAULT));
  return Object.assign(new Error(message), { status, problems });
}

// Runs `action` when the form is sent, and shows in the form's own <output> what it returns or throws.
function whenSent(form, action) {
  const button = form.querySelector("button");
  const status = form.querySelector("output");
  const say = (text, kind) => Object.assign(status, { value: text, className: text ? `note ${kind}` : "" });
  form.addEventListener("input", () => say(""));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (button.ariaDisabled) return; // a button that is really disabled would lose the keyboard's focus
    button.ariaDisabled = true;
    say("");
    try {
      say((await action()) ?? "", "");
    } catch (error) {
      say(error.message, "problem");
      if (!error.isShown) status.scrollIntoView({ block: "nearest" });
    }
    button.ariaDisabled = null;
  });
}

class PricePredictor extends HTMLElement {
  token = "";
  #answered = null; // the listing that the answer on show belongs to

  connectedCallback() {
    if (!this.#part("listing")) this.#start();
  }

  // Shows the forms. If they are there already, it only checks that the server lets the page in.
  async open() {
    const forms = await (await this.#request("page/forms")).text();
    if (!this.#part("listing")) {
      this.innerHTML = forms;
      this.#listen();
    }
    for (const status of this.querySelectorAll("output")) status.value = "";
    this.#fields()[0].focus({ preventScroll: true });
  }

  async #start() {
    try {
      await this.open();
    } catch (error) {
      const message = Object.assign(document.createElement("p"), { textContent: error.message, className: "problem", role: "alert" });
      const retry = Object.assign(document.createElement("button"), { textContent: "Try again", className: "retry" });
      retry.addEventListener("click", () => this.#start());
      this.replaceChildren(...(error.isShown ? [] : [message, retry]));
    }
  }

  #part(id) {
    return this.querySelector(`#${id}`);
  }

  #fields() {
    return [...this.querySelectorAll(".field [name]")];
  }

  #listing() {
    const filled = this.#fields().filter(({ value }) => value.trim());
    return JSON.stringify(Object.fromEntries(filled.map(({ name, value }) => [name, value])));
  }

  #listen() {
    const form = this.#part("listing");
    whenSent(form, () => this.#appraise());
    whenSent(this.#part("upload"), () => this.#appraiseFile());
    form.addEventListener("input", ({ target }) => {
      this.#mark(target, "");
      this.#noteChange();
    });
    form.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || !event.target.matches("textarea")) return;
      event.preventDefault(); // a textarea would take Enter as a new line
      form.querySelector("button").click();
    });
  }

  // A page that asks for the token itself cancels the event "locked".
  async #request(path, options = {}, tooLarge = "") {
    const url = new URL(path, new URL(this.getAttribute("base"), document.baseURI));
    const headers = { ...options.headers, ...(this.token && { Authorization: `Bearer ${this.token}` }) };
    const response = await fetch(url, { ...options, headers }).catch(() => Promise.reject(new Error(SERVER_DOWN)));
    if (response.ok) return response;
    const error = await refusal(response, tooLarge);
    error.isShown = error.status === 401 && !this.dispatchEvent(new Event("locked", { cancelable: true }));
    throw error;
  }

  #noteChange() {
    this.#part("outdated").hidden = this.#answered === null || this.#answered === this.#listing();
  }

  #mark(field, problem) {
    field.ariaInvalid = problem ? true : null;
    this.#part(`${field.id}-problem`).textContent = problem;
  }

  async #appraise() {
    const [body, answer] = [this.#listing(), this.#part("answer")];
    const tooLarge = "The text is too long for the server. Keep its first few paragraphs.";
    try {
      const options = { method: "POST", headers: { "Content-Type": "application/json" }, body };
      answer.innerHTML = await (await this.#request("page/answer", options, tooLarge)).text();
      this.#answered = body;
      answer.firstElementChild.scrollIntoView({ block: "nearest" });
    } catch (error) {
      answer.replaceChildren(); // the last answer belongs to another listing
      this.#answered = null;
      throw this.#atFields(error);
    } finally {
      this.#noteChange();
    }
  }

  // Each problem goes under its field, and the first of these comes into view.
  #atFields(error) {
    const problemOf = ({ name }) => error.problems?.find(({ loc }) => loc.at(-1) === name)?.msg;
    const bad = this.#fields().filter(problemOf);
    if (!bad.length) return error;
    for (const field of bad) this.#mark(field, problemOf(field).replace(/^(Input|String) should/, "This should"));
    bad[0].focus({ preventScroll: true });
    bad[0].closest(".field").scrollIntoView({ block: "nearest" });
    const names = bad.map((field) => field.labels[0].textContent).join(", ");
    return Object.assign(new Error(`Correct or clear ${names}.`), { isShown: true });
  }

  async #appraiseFile() {
    const form = this.#part("upload");
    const body = new FormData(form);
    const file = body.get("file");
    const most = Number(form.dataset.mostBytes);
    const tooLarge = `The file is over the limit of ${most / 1e6} MB. Split it, or use appraiser predict.`;
    // A browser reports either of these as a lost connection.
    if (file.size >= most) throw new Error(tooLarge);
    await file.arrayBuffer().catch(() => {
      throw new Error("The file has been changed or moved since you chose it. Choose it again.");
    });

    const response = await this.#request("predict/file", { method: "POST", body }, tooLarge).catch((error) => {
      throw error.status === 422 ? new Error(`${error.message.replace(/\.?$/, ".")} Correct the file and choose it again.`) : error;
    });
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await response.blob());
    link.download = file.name.replace(/\.[^.]*$/, "-appraised$&");
    link.click();
    URL.revokeObjectURL(link.href);
    const missing = JSON.parse(response.headers.get("Missing-Columns"));
    const doubts = JSON.parse(response.headers.get("Doubtful-Cells"));
    const lacking = missing.length ? [`The file lacks: ${missing.join(", ")}.`] : [];
    return [`Saved as ${link.download}.`, ...lacking, ...doubts].join(" ");
  }
}

customElements.define("price-predictor", PricePredictor);
