// Every page works without this. It adds the Copy buttons, and local times from the next page on.
"use strict";

document.cookie = `billet_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; Path=/-/; SameSite=Lax; Max-Age=31536000`;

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

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    button.textContent = await copy(button.dataset.copy).then(() => "Copied", () => "Not copied");
    setTimeout(() => { button.textContent = "Copy"; }, 2000);
  });
}
document.querySelector(".result [data-copy]")?.focus();
