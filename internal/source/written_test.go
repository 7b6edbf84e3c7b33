package source

import "testing"

func TestAsWritten(t *testing.T) {
	const text = `package p
func (r *Rows[T]) Next() { C.step(r.p) }
func observer() func() {
	return func() { log() }
}
`
	for _, tt := range []struct {
		name string
		line int
		want string
	}{
		{"Rows.Next.func1", 2, "Rows.Next"},
		{"Rows.Next.Rows.Next.func2.func8", 2, "Rows.Next"},
		{"observer.func1", 4, "observer.func1"},
		{"main.observer.func4", 4, "observer.func4"},
		{"observer.func1.Profile.Samples.2", 4, "observer.func1"},
		{"other.func1", 4, "other.func1"},
		{"init.func1", 1, "init.func1"},
	} {
		if got := AsWritten(tt.name, []byte(text), tt.line); got != tt.want {
			t.Errorf("%s on line %d is %s, want %s", tt.name, tt.line, got, tt.want)
		}
	}
}
