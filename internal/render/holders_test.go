package render

import "testing"

func TestShortPath(t *testing.T) {
	for path, want := range map[string]string{
		"example.com/app/store.cache[value].(*list.Element)":                                                                          "store.cache[value].(*list.Element)",
		"net/http.(*Server).Serve.s.Handler.(*http.ServeMux).tree.emptyChild.handler.(http.HandlerFunc).(main.(*server).handle).seen": "http.(*Server).Serve.s.Handler…(main.(*server).handle).seen",
	} {
		if got := shortPath(path); got != want {
			t.Errorf("%s is shortened to %s, want %s", path, got, want)
		}
	}
}
