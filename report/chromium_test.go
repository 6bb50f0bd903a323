package report_test

import (
	"bufio"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

// chromium drives one tab of a headless browser by the DevTools protocol, over
// a pair of pipes: JSON messages, each ended by a zero byte.
type chromium struct {
	to, from *os.File
	replies  *bufio.Reader
	session  string
	calls    int

	loaded           bool
	requests, errors []string
}

func startChromium(t *testing.T) *chromium {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH, so no page is opened in a browser")
	} else if runtime.GOOS == "windows" {
		t.Skip("the browser's pipes cannot be passed to it on Windows")
	}
	cmd := exec.Command(path, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it will not start as root otherwise
	}
	commands, to, err := os.Pipe()
	check(t, err)
	from, replies, err := os.Pipe()
	check(t, err)
	cmd.ExtraFiles = []*os.File{commands, replies}
	check(t, cmd.Start())
	commands.Close()
	replies.Close()
	c := &chromium{to: to, from: from, replies: bufio.NewReader(from)}
	t.Cleanup(func() {
		to.Close() // which tells the browser to exit
		impatience := time.AfterFunc(30*time.Second, func() { cmd.Process.Kill() })
		defer impatience.Stop()
		cmd.Wait()
		from.Close()
	})
	var tab struct{ TargetID, SessionID string }
	c.call(t, "Target.createTarget", object{"url": "about:blank"}, &tab)
	c.call(t, "Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab)
	c.session = tab.SessionID
	for _, domain := range []string{"Page", "Network", "Log", "Runtime"} {
		c.call(t, domain+".enable", nil, nil)
	}
	return c
}

type object = map[string]any

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

// next reads a message, and notes the events that matter.
func (c *chromium) next(t *testing.T) (m message) {
	check(t, c.from.SetReadDeadline(time.Now().Add(2*time.Minute)))
	text, err := c.replies.ReadBytes(0)
	check(t, err)
	check(t, json.Unmarshal(text[:len(text)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		c.loaded = true
	case "Network.requestWillBeSent":
		var event struct{ Request struct{ URL string } }
		check(t, json.Unmarshal(m.Params, &event))
		c.requests = append(c.requests, event.Request.URL)
	case "Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown":
		c.errors = append(c.errors, string(m.Params))
	}
	return m
}

func (c *chromium) call(t *testing.T, method string, params object, result any) {
	c.calls++
	request := object{"id": c.calls, "method": method}
	if params != nil {
		request["params"] = params
	}
	if c.session != "" {
		request["sessionId"] = c.session
	}
	text, err := json.Marshal(request)
	check(t, err)
	_, err = c.to.Write(append(text, 0))
	check(t, err)
	m := c.next(t)
	for m.ID != c.calls {
		m = c.next(t)
	}
	if m.Error != nil {
		t.Fatalf("%s: %s", method, m.Error)
	}
	if result != nil {
		check(t, json.Unmarshal(m.Result, result))
	}
}

// view is what the browser made of a page.
type view struct {
	Requests, Errors []string // beyond the page itself
	Overflow         int      // px past the window's width
	Text             string
	Elements         []string // every kind on the page
	Links            []string
	Unitless         []string // axis labels
	Crowded          []string // tick labels that overlap or leave the window
}

const inspect = `(() => {
	const all = selector => [...document.querySelectorAll(selector)], root = document.documentElement;
	const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
	const crowded = e => {
		const box = e.getBoundingClientRect(), next = e.nextElementSibling;
		return box.left < 0 || box.right > root.clientWidth || next && meet(box, next.getBoundingClientRect());
	};
	return {
		Overflow: root.scrollWidth - root.clientWidth,
		Text: document.title + "\n" + document.body.textContent,
		Elements: [...new Set(all("*").map(e => e.localName))],
		Links: all("main a").map(e => e.href),
		Unitless: all("figure:not(.space) > :is(figcaption, p)").map(e => e.textContent).filter(label => !/\(.+\)/.test(label)),
		Crowded: all(".x text, .y text").filter(crowded).map(e => e.closest("figure").textContent),
	};
})()`

// open shows a page in a window of the given width.
func (c *chromium) open(t *testing.T, html []byte, width int) view {
	path := filepath.Join(t.TempDir(), "report.html")
	check(t, os.WriteFile(path, html, 0o600))
	address := (&url.URL{Scheme: "file", Path: path}).String()
	c.call(t, "Emulation.setDeviceMetricsOverride", object{"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false}, nil)
	c.loaded, c.requests, c.errors = false, nil, nil
	c.call(t, "Page.navigate", object{"url": address}, nil)
	for !c.loaded {
		c.next(t)
	}
	var reply struct{ Result struct{ Value view } }
	c.call(t, "Runtime.evaluate", object{"expression": inspect, "returnByValue": true}, &reply)
	v := reply.Result.Value
	if len(v.Elements) == 0 || len(c.requests) == 0 || c.requests[0] != address {
		t.Fatalf("the browser did not show the page; it asked for %q", c.requests)
	}
	v.Requests, v.Errors = c.requests[1:], c.errors
	return v
}
