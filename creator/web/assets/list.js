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
  form.querySelector("[data-untick]").hidden = false;
  showTicks(form);
}

function refreshTicks() {
  document.querySelectorAll(formWithTicks).forEach(showTicks);
}

// The server makes the whole page for each search, and its results take the place of these.
function searchWhileTyping(form) {
  const pause = 250; // after the last key
  let timer, underWay;
  async function search() {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== ""));
    const address = new URL(`?${query}`, location.href);
    underWay = new AbortController();
    document.getElementById("results").ariaBusy = "true";
    try {
      const answer = await fetch(address, { signal: underWay.signal });
      const results = new DOMParser().parseFromString(await answer.text(), "text/html").getElementById("results");
      if (!answer.ok || !results) {
        throw new Error("the whole page says what went wrong");
      }
      document.getElementById("results").replaceWith(results);
      history.replaceState(null, "", address);
      results.querySelectorAll("[data-copy]").forEach(enableCopyButton);
      results.querySelectorAll(formWithTicks).forEach(enableTicks);
    } catch (error) {
      if (error.name !== "AbortError") {
        location.assign(address);
      }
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
    sessionStorage.removeItem(ticksItem);
    refreshTicks();
  }
});
