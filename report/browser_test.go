package report_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"
)

// elements are all that a page is made of. Any other came from a user's text.
var elements = strings.Fields(`html head meta link title style body header main section nav div h1 h2 h3 p b a small pre
	ul li dl dt dd table thead tbody tr th td figure figcaption svg g path circle rect use text`)

func TestPagesInBrowser(t *testing.T) {
	const phone = 400
	browser := startChromium(t)
	t.Run("a faulty page is caught", func(t *testing.T) {
		v := browser.open(t, []byte(`<!doctype html><img src="absent.png"><script>console.error("x")</script>
			<figure style="width:500px"><figcaption>speed</figcaption><svg><g class="x"><text>1</text><text>2</text></g></svg></figure>`), phone)
		if len(v.Requests) != 1 || len(v.Errors) == 0 || v.Overflow <= 0 || len(v.Unitless) != 1 || len(v.Crowded) != 1 {
			t.Errorf("some faults went unseen: %+v", v)
		}
	})
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			v := browser.open(t, kind.html(t), phone)
			if v.Overflow > 0 {
				t.Errorf("the page is %d px wider than a window of %d", v.Overflow, phone)
			}
			foreign := slices.DeleteFunc(v.Elements, func(e string) bool { return slices.Contains(elements, e) })
			for fault, found := range map[string][]string{"requests": v.Requests, "console messages": v.Errors,
				"axes with no unit": v.Unitless, "crowded ticks": v.Crowded, "foreign elements": foreign} {
				if len(found) > 0 {
					t.Errorf("%s: %q", fault, found)
				}
			}
			for _, text := range kind.shows {
				if !strings.Contains(v.Text, text) {
					t.Errorf("the page does not show %q", text)
				}
			}
			for _, link := range v.Links {
				if u, err := url.Parse(link); err != nil || u.Scheme != "file" || u.Host != "" || u.Fragment+u.RawQuery != "" {
					t.Errorf("the link %q does not lead to a file", link)
				}
			}
		})
	}
}
