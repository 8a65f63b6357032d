// The ticks are kept for the tab, by their links' names. So they last across pages and
// searches, and can never land on other links that have moved into the same rows.
const ticksItem = "billet_ticks";
const formWithTicks = "#ticks:has(#tick-count)";

function rememberedTicks(owner) {
  const kept = JSON.parse(sessionStorage.getItem(ticksItem));
  return new Set(kept?.owner === owner ? kept.links : []);
}

// The form sends the ticks of other pages as hidden fields.
function showTicks(form) {
  const ticked = rememberedTicks(form.dataset.owner);
  const boxes = [...form.querySelectorAll("[name=link][type=checkbox]")];
  const elsewhere = [...ticked].filter((name) => !boxes.some((box) => box.value === name));
  boxes.forEach((box) => { box.checked = ticked.has(box.value); });
  form.querySelectorAll("[name=link][type=hidden]").forEach((field) => field.remove());
  form.append(...elsewhere.map((value) => Object.assign(document.createElement("input"), { type: "hidden", name: "link", value })));
  form.querySelector("#tick-count").textContent = `${ticked.size} ticked${elsewhere.length ? `, ${elsewhere.length} not on this page` : ""}`;
  const all = form.querySelector("[data-tick-all]");
  if (all) {
    all.closest("label").hidden = false;
    all.checked = boxes.every((box) => box.checked);
  }
}

function enableTicks(form) {
  form.addEventListener("change", ({ target }) => {
    const { owner } = form.dataset;
    const ticked = rememberedTicks(owner);
    for (const box of target.name === "link" ? [target] : form.querySelectorAll("[name=link][type=checkbox]")) {
      ticked[target.checked ? "add" : "delete"](box.value);
    }
    sessionStorage.setItem(ticksItem, JSON.stringify({ owner, links: [...ticked] }));
    showTicks(form);
  });
  form.querySelector("button[data-untick]").hidden = false;
  showTicks(form);
}

// untick takes links' names with spaces between, or none for all.
function untick(names) {
  const kept = JSON.parse(sessionStorage.getItem(ticksItem));
  const links = kept?.links.filter((name) => names !== "" && !names.split(" ").includes(name));
  sessionStorage.setItem(ticksItem, JSON.stringify({ owner: kept?.owner, links }));
  refreshTicks();
}

function refreshTicks() {
  document.querySelectorAll(formWithTicks).forEach(showTicks);
}

// showFound takes the answer to a search, which is a whole page.
function showFound(page, address) {
  const [shown, found] = [document, page].map((each) => each.getElementById("results"));
  // If the session has ended or is another team's by now, the header must change too.
  if (found?.querySelector("#ticks").dataset.owner !== shown.querySelector("#ticks").dataset.owner) {
    location.assign(address);
    return;
  }
  shown.replaceWith(found);
  history.replaceState(null, "", address);
  found.querySelectorAll("[data-copy]").forEach(enableCopyButton);
  found.querySelectorAll(formWithTicks).forEach(enableTicks);
}

function searchWhileTyping(form) {
  const pause = 250; // after the last key
  let timer, underWay;
  async function search() {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== ""));
    const address = new URL(`?${query}`, location.href);
    underWay = new AbortController();
    // The old results stay dimmed if this fails, as it may for a half-typed text. Enter then shows why.
    document.getElementById("results").ariaBusy = "true";
    const answer = await fetch(address, { signal: underWay.signal }).catch(() => null);
    const html = answer?.ok && await answer.text().catch(() => null);
    if (html) {
      showFound(new DOMParser().parseFromString(html, "text/html"), address);
    }
  }
  function cancel() {
    clearTimeout(timer);
    underWay?.abort();
  }
  form.elements.q.addEventListener("input", () => {
    cancel();
    timer = setTimeout(search, pause);
  });
  form.addEventListener("submit", cancel);
  addEventListener("beforeunload", cancel);
}

document.querySelectorAll(formWithTicks).forEach(enableTicks);
document.querySelectorAll("#search").forEach(searchWhileTyping);
addEventListener("pageshow", refreshTicks);
addEventListener("click", ({ target }) => {
  if (target.closest("[data-untick]")) {
    untick(target.closest("[data-untick]").dataset.untick);
  }
});
