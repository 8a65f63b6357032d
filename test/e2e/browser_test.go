package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"billet/test/testbed"
)

// stepTimeout is generous, because Chromium is slow to answer while other tests keep the machine busy.
const stepTimeout = 2 * time.Minute

// proxyHost is a name for loopback that a browser does not trust as it does localhost.
const proxyHost = "billet.test"

// browser is one tab of a real Chromium, which can reach loopback only.
type browser struct {
	fixture
	ctx context.Context
}

func (f fixture) browser() browser {
	f.Helper()
	testbed.NeedServers(f)
	program, err := testbed.Find("chromium", "chromium-browser", "google-chrome")
	f.check(err)
	// Chromium's own User-Agent says HeadlessChrome, which Billet counts as a bot.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.UserAgent(chrome), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP "+proxyHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Env("TZ=Europe/Oslo"),
		chromedp.IgnoreCertErrors)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopWaiting := context.WithTimeout(context.Background(), 15*time.Minute)
	ctx, stopProgram := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	f.Cleanup(func() { closeTab(); stopProgram(); stopWaiting() })
	b := browser{f, ctx}
	f.check(chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800)))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	b.check(chromedp.Do(ctx, steps...))
}

// doAndAwaitPage runs steps that lead to another page, and waits for it.
func (b browser) doAndAwaitPage(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	_, err := chromedp.RunResponse(ctx, steps...)
	b.check(err)
}

func (b browser) open(url string) {
	b.Helper()
	b.doAndAwaitPage(chromedp.Navigate(url))
}

func (b browser) click(selector string) {
	b.Helper()
	b.doAndAwaitPage(chromedp.Click(chromedp.CSS(selector)))
}

// runAndAwaitPage runs a script that leads to another page, even one that the browser had kept, and waits for it.
func (b browser) runAndAwaitPage(script string) {
	b.Helper()
	b.eval(`document.body.dataset.left = "true"; addEventListener("pagehide", () => delete document.body.dataset.left); ` + script + `; ""`)
	b.eventually(stepTimeout, func() error {
		arrived, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && !document.body.dataset.left`))
		if !arrived {
			return errors.Join(errors.New("the next page has not come"), err)
		}
		return nil
	})
}

func (b browser) back()   { b.runAndAwaitPage("history.back()") }
func (b browser) reload() { b.runAndAwaitPage("location.reload()") }

// doubleClick clicks again while a slow answer to the first click is on its way.
func (b browser) doubleClick(selector string) {
	b.Helper()
	b.runAndAwaitPage(fmt.Sprintf("{ const button = document.querySelector(%q); button.click(); setTimeout(() => button.click(), 100) }", selector))
}

// anotherTab shares the browser's cookies, and comes to the front.
func (b browser) anotherTab() browser {
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.Cleanup(closeTab)
	b.check(chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800)))
	return browser{b.fixture, ctx}
}

// expectInSight checks that an element can be read without scrolling.
func (b browser) expectInSight(selector string) {
	b.Helper()
	b.eventually(stepTimeout, func() error { // a page scrolls to its autofocus with its first frame
		script := `(e => (({ top, bottom }) => e.checkVisibility() && top >= 0 && bottom <= innerHeight ? "" :
			"from " + top + " to " + bottom + " of " + innerHeight + ", scrolled by " + scrollY + ", with the focus on " + document.activeElement.cloneNode().outerHTML
		)(e.getBoundingClientRect()))(document.querySelector(%q))`
		if place := b.eval(fmt.Sprintf(script, selector)); place != "" {
			return fmt.Errorf("%s is out of sight: %s", selector, place)
		}
		return nil
	})
}

// typeAndSubmit types into whatever has the focus, and presses Enter.
func (b browser) typeAndSubmit(text string) {
	b.Helper()
	b.eventually(stepTimeout, func() error { // autofocus comes with the first frame
		if tag := b.eval("document.activeElement.tagName"); tag != "INPUT" {
			return fmt.Errorf("the focus is on %s", tag)
		}
		return nil
	})
	b.doAndAwaitPage(chromedp.KeyEvent(text + kb.Enter))
}

// fill replaces a field's value, and leaves the focus in it.
func (b browser) fill(id, value string) {
	b.Helper()
	b.eval(fmt.Sprintf("(f => { f.value = %q; f.focus(); return '' })(document.getElementById(%q))", value, id))
}

// upload sends a file through the import form.
func (b browser) upload(text string) {
	b.Helper()
	path := filepath.Join(b.TempDir(), "links.csv")
	b.check(os.WriteFile(path, []byte(text), 0o600))
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#file"), []string{path}))
	b.click("#import button")
}

// download follows a link, and returns the file that it saves under a name like pattern.
func (b browser) download(selector, pattern string) (text string) {
	b.Helper()
	folder := b.TempDir()
	_, err := chromedp.Call(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
	b.check(err)
	b.do(chromedp.Click(chromedp.CSS(selector)))
	b.eventually(stepTimeout, func() error {
		names, _ := filepath.Glob(filepath.Join(folder, pattern)) // the pattern is well formed
		file, err := os.ReadFile(strings.Join(names, ""))
		text = string(file)
		if err == nil && text == "" {
			return errors.New("the file is empty")
		}
		return err
	})
	return text
}

func (b browser) eval(script string) string {
	b.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	b.check(err)
	return result
}

func (b browser) text(selector string) string {
	b.Helper()
	return b.eval(fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.value ?? e.textContent).join('|')", selector))
}

func (b browser) expectText(selector, want string) {
	b.Helper()
	if got := b.text(selector); !strings.Contains(got, want) {
		b.Fatalf("%s at %s reads %q, want %q", selector, b.eval("location.href"), got, want)
	}
}

func (b browser) signIn(u user) {
	b.Helper()
	b.open(u.api + "/-/sign-in")
	b.typeAndSubmit(u.token)
}

// press clicks something that leads to no other page, such as a menu's button.
func (b browser) press(selector string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// openTab goes to one of the views of a link's page.
func (b browser) openTab(name string) {
	b.Helper()
	b.click(fmt.Sprintf(".views a[href*=%s]", name))
}

// awaitText is expectText for what a script changes.
func (b browser) awaitText(selector, want string) {
	b.Helper()
	b.eventually(stepTimeout, func() error {
		if got := b.text(selector); got != want {
			return fmt.Errorf("%s reads %q, want %q", selector, got, want)
		}
		return nil
	})
}
