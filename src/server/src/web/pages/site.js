// Every page works without this script. It adds local times, drafts, copying and live results.

const DRAFTS = "tribunal/draft/";
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];

/**
 * @template {Element} T
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T[]}
 */
function all(root, selector, kind) {
  return [...root.querySelectorAll(selector)].flatMap((element) => (element instanceof kind ? [element] : []));
}

/** @type {(root: ParentNode) => void} */
function localise(root) {
  for (const time of all(root, "time", HTMLTimeElement)) {
    const date = new Date(time.dateTime);
    const isDeadline = time.closest(".deadline") !== null;
    time.title = date.toLocaleString(undefined, { dateStyle: "full", timeStyle: "long" });
    time.textContent = date.toLocaleString(undefined, {
      year: date.getFullYear() === new Date().getFullYear() ? undefined : "numeric",
      month: "short", day: "numeric", hour: "2-digit", minute: "2-digit",
      timeZoneName: isDeadline ? "short" : undefined,
    });
    if (!isDeadline) continue;

    // Round towards the present, so that nobody is told they have more time than they do.
    const seconds = (date.getTime() - Date.now()) / 1000;
    const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= 2 * size) ?? ["second", 1];
    time.textContent += ` (${new Intl.RelativeTimeFormat("en").format(Math.trunc(seconds / size), unit)})`;
  }
}

/** @type {(response: Response, id: string) => Promise<HTMLElement | null>} */
async function partOf(response, id) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  localise(page);
  return page.getElementById(id);
}

/** @type {(part: HTMLElement) => void} */
function keepFresh(part) {
  if (!part.dataset.refresh) return;
  setTimeout(async () => {
    const isInUse = document.hidden || part.contains(document.activeElement);
    const fresh = isInUse ? null : await fetch(location.href).then((response) => partOf(response, part.id), () => null);
    if (fresh) part.replaceWith(fresh);
    keepFresh(fresh ?? part);
  }, 1000 * Number(part.dataset.refresh));
}

/** @type {(box: HTMLElement) => void} */
function offerCopying(box) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
  const [text] = all(box, "pre", HTMLElement);
  button.addEventListener("click", async () => {
    // Without TLS a browser has no clipboard to offer, so the text is selected for Ctrl-C.
    getSelection()?.selectAllChildren(text);
    await navigator.clipboard?.writeText(text.textContent ?? "");
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  box.append(button);
}

/** @type {(form: HTMLFormElement) => void} */
function keepDraft(form) {
  const key = DRAFTS + form.dataset.draft;
  const [code] = all(form, "[name=code]", HTMLTextAreaElement);
  const [language] = all(form, "[name=language]", HTMLSelectElement);

  if (!code.value) {
    const usual = localStorage.getItem(`${key}/language`) ?? localStorage.getItem(DRAFTS);
    if ([...language.options].some((option) => option.value === usual)) language.value = usual ?? "";
    code.value = localStorage.getItem(key) ?? "";
  }
  const save = () => {
    localStorage.setItem(key, code.value);
    for (const name of [`${key}/language`, DRAFTS]) localStorage.setItem(name, language.value);
  };

  // Once an old submission's code has been edited, a reload must show the draft instead.
  form.addEventListener("input", () => {
    save();
    const address = new URL(location.href);
    if (!address.searchParams.has("from")) return;
    address.searchParams.delete("from");
    history.replaceState(null, "", address);
  });
}

/** Sends a trial run without leaving the page, so that chosen files stay chosen. @type {(form: HTMLFormElement) => void} */
function runInPlace(form) {
  const [outcome] = all(document, "#outcome", HTMLElement);
  form.addEventListener("submit", async (event) => {
    const button = event.submitter;
    if (!(button instanceof HTMLButtonElement) || button.value !== "run") return;
    event.preventDefault();

    const body = new FormData(form, button);
    outcome.replaceChildren(Object.assign(document.createElement("p"), { className: "verdict", textContent: "Running…" }));
    const sent = fetch(form.getAttribute("action") ?? "", { method: "POST", body });
    const result = await sent.then((response) => partOf(response, "outcome"), () => null);
    const failure = "It could not be run. Check its size and your connection, or reload this page.";
    outcome.replaceChildren(...(result?.childNodes ?? [failure]));
    outcome.scrollIntoView({ block: "nearest" });
  });
}

/** @type {(live: HTMLElement) => void} */
function follow(live) {
  const [rows, status, waiting, reason] = ["tbody", ".mark", "#waiting", "#waiting span"].map((selector) => all(live, selector, HTMLElement)[0]);
  const events = new EventSource(live.dataset.events ?? "");
  events.addEventListener("open", () => rows.replaceChildren());
  events.addEventListener("running", () => {
    rows.replaceChildren();
    status.textContent = "running";
  });
  events.addEventListener("waiting", (event) => {
    reason.textContent = JSON.parse(event.data).reason;
    waiting.hidden = !reason.textContent;
  });
  events.addEventListener("case", (event) => rows.insertAdjacentHTML("beforeend", event.data));
  events.addEventListener("done", () => {
    events.close();
    location.reload();
  });
  // A proxy's error page, as during a restart, stops the browser from reconnecting by itself.
  events.addEventListener("error", () => {
    if (events.readyState === EventSource.CLOSED) setTimeout(() => follow(live), 5000);
  });
}

document.addEventListener("submit", (event) => {
  const [form, button] = [event.target, event.submitter];
  if (!(form instanceof HTMLFormElement)) return;

  const question = button?.dataset.confirm ?? form.dataset.confirm;
  if (question && !confirm(question)) return event.preventDefault();
  if (form.dataset.busy && button) Object.assign(button, { textContent: form.dataset.busy, disabled: true });

  // Signing out deletes the drafts, so that the next person at this computer cannot read them.
  const drafts = form.id === "sign-out" ? Object.keys(localStorage) : [];
  drafts.filter((key) => key.startsWith(DRAFTS)).forEach((key) => localStorage.removeItem(key));
});

localise(document);
setInterval(() => all(document, ".deadline", HTMLElement).forEach(localise), 10000);
all(document, ".copyable", HTMLElement).forEach(offerCopying);
all(document, "[data-refresh]", HTMLElement).forEach(keepFresh);
all(document, "#live", HTMLElement).forEach(follow);
all(document, "#editor", HTMLFormElement).forEach(runInPlace);
all(document, "#editor", HTMLFormElement).forEach(keepDraft);
