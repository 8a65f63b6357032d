
// A form that carries an uploaded file has no address of its own either. So its entry
// in the history keeps it and its choices, for a reload or a step back.
function rememberUpload(form) {
  const kept = history.state?.upload;
  if (kept && !("posted" in document.body.dataset)) {
    form.innerHTML = kept.html;
    [...form.elements].forEach((control, i) => { if (kept.values[i] !== null) control.value = kept.values[i]; });
  }
  if (form.querySelector("[data-uploaded]")) {
    const html = form.innerHTML;
    const remember = () => {
      const values = [...form.elements].map((control) => control.matches("select, [type=text]") ? control.value : null);
      history.replaceState({ ...history.state, upload: { html, values } }, "");
    };
    remember();
    form.addEventListener("change", remember);
  }
}

document.querySelectorAll("form#import").forEach(rememberUpload);
