package latency

import "errors"

// Files of a stored run.
const (
	File        = "load.json"         // a [Result]
	momentsFile = "load-moments.json" // its Moments, if there may be a trace to set them beside
)

// Save adds the result and its moments to a run that is being written.
func (r *Result) Save(draft interface{ WriteJSON(string, any) error }) error {
	return errors.Join(draft.WriteJSON(File, r), draft.WriteJSON(momentsFile, r.Moments))
}

// A Run is a stored run.
type Run interface {
	Has(name string) bool
	ReadJSON(name string, v any) error
}

// Read returns a run's result, or nil if it has none.
func Read(run Run) (*Result, error) {
	if !run.Has(File) {
		return nil, nil
	}
	r := new(Result)
	err := run.ReadJSON(File, r)
	if err == nil && run.Has(momentsFile) {
		err = run.ReadJSON(momentsFile, &r.Moments)
	}
	return r, err
}
