// Every page works without the scripts, which are served as one file. Each function adds one comfort.
"use strict";

const root = new URL("..", document.currentScript.src);

// The server shows times in the zone of this cookie, from the next page on.
function tellTimeZone() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const cookie = `billet_zone=${zone}`;
  if (document.cookie.split("; ").includes(cookie)) {
    return;
  }
  document.cookie = `${cookie}; Path=${root.pathname}; SameSite=Lax; Max-Age=31536000`;
  // This page's form can move to the zone at once, unless it shows a time in another.
  const times = [...document.querySelectorAll("[type=datetime-local]")];
  if (times.every((time) => time.value === "")) {
    for (const time of times) {
      time.form.elements.zone.value = zone;
      noteOf(time).textContent = `In ${zone.replaceAll("_", " ")}`;
    }
  }
}

function noteOf(control) {
  return document.getElementById(control.getAttribute("aria-describedby"));
}

// Back to the answer of a form, or a reload of it, would send the form again, or show
// the browser's own error. Replacing the page's entry in the history makes those a plain visit.
function forgetSentForm() {
  if ("posted" in document.body.dataset) {
    // The report of an import or an update has no address of its own, so the entry keeps it.
    history.replaceState({ report: document.getElementById("result")?.outerHTML }, "", location.href);
  } else if (history.state?.report) {
    document.querySelector("main > h1, main > :has(h1)").insertAdjacentHTML("afterend", history.state.report);
  }
}

// A form with changes says so, and the browser asks before leaving it.
function guardUnsavedChanges(form) {
  let isLeavingOnPurpose = false;
  form.addEventListener("input", (event) => {
    if (!event.target.closest("[data-saves-nothing]")) {
      form.dataset.edits = "unsaved";
    }
  });
  form.addEventListener("submit", () => { isLeavingOnPurpose = true; });
  form.querySelector("[data-discards]")?.addEventListener("click", () => { isLeavingOnPurpose = true; });
  addEventListener("pageshow", () => { isLeavingOnPurpose = false; });
  addEventListener("beforeunload", (event) => {
    if (form.dataset.edits === "unsaved" && !isLeavingOnPurpose) {
      event.preventDefault();
    }
  });
}

// The server copes with a form that is sent twice, but an upload would start over.
function ignoreSecondClick(form) {
  let sentAt = -Infinity;
  form.addEventListener("submit", (event) => {
    const pause = 3000; // after which another click is meant
    if (event.timeStamp - sentAt < pause) {
      event.preventDefault();
    } else {
      sentAt = event.timeStamp;
    }
  });
  addEventListener("pageshow", () => { sentAt = -Infinity; });
}

// A browser refuses to send a half-typed date, and says nothing if the field is folded away.
function explainHalfTypedDate(control) {
  const note = noteOf(control);
  const { textContent, className } = note;
  control.addEventListener("invalid", () => {
    control.closest("details")?.setAttribute("open", "");
    note.textContent = control.type === "date" ? "Enter a whole date, or clear it." : "Enter both a date and a time, or clear them.";
    note.className = "error";
  });
  control.addEventListener("input", () => Object.assign(note, { textContent, className }));
}

async function copy(text) {
  if (navigator.clipboard) {
    return navigator.clipboard.writeText(text);
  }
  // Browsers keep the clipboard API from pages on plain HTTP.
  document.addEventListener("copy", (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  }, { once: true });
  if (!document.execCommand("copy")) {
    throw new Error("the browser would not copy");
  }
}

function enableCopyButton(button) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    button.textContent = await copy(button.dataset.copy).then(() => "Copied", () => "Not copied");
    setTimeout(() => { button.textContent = "Copy"; }, 2000);
  });
}

// Only the browser knows the path under which a proxy serves Billet.
function showServerAddress(element) {
  element.textContent = new URL("..", root).href.slice(0, -1);
}

// A browser scrolls to the focus as soon as it has that tag. On a slow line, the element's text comes later and may end below the screen.
function bringFocusIntoSight() {
  document.querySelector("[autofocus]:focus")?.scrollIntoView({ block: "nearest" });
}

tellTimeZone();
forgetSentForm();
bringFocusIntoSight();
document.querySelectorAll("form[method=post]").forEach(ignoreSecondClick);
document.querySelectorAll("[type=date], [type=datetime-local]").forEach(explainHalfTypedDate);
document.querySelectorAll("[data-copy]").forEach(enableCopyButton);
document.querySelectorAll("[data-edits]").forEach(guardUnsavedChanges);
document.querySelectorAll("[data-server]").forEach(showServerAddress);
document.querySelector(".result [data-copy]")?.focus();
