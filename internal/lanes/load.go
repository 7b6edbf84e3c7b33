package lanes

import "time"

// A Window is a stretch of a trace, divided into equal columns.
type Window struct {
	From    time.Duration `json:"from"`
	To      time.Duration `json:"to"`
	Columns int           `json:"columns"`
}

func (w Window) step() float64 { return float64(w.To-w.From) / float64(w.Columns) }

func (w Window) edge(column int) time.Duration {
	return w.From + time.Duration(float64(column)*w.step())
}

// A load is the mean number of spans of each colour in each column of a window.
type load struct {
	Window
	scale float64 // columns in a nanosecond

	// Until settled, these are the differences between neighbouring columns,
	// so that a long span costs no more to add than a short one.
	means [numColours][]float64
}

func newLoad(w Window) *load { return &load{Window: w, scale: 1 / w.step()} }

// add counts weight spans between two times.
func (l *load) add(colour Colour, start, end time.Duration, weight float64) {
	start, end = max(start, l.From), min(end, l.To)
	if end <= start {
		return
	}
	if l.means[colour] == nil {
		l.means[colour] = make([]float64, l.Columns+2)
	}
	rise := func(at time.Duration, by float64) {
		position := float64(at-l.From) * l.scale
		column := int(position)
		late := (position - float64(column)) * by
		l.means[colour][column] += by - late
		l.means[colour][column+1] += late
	}
	rise(start, weight)
	rise(end, -weight)
}

// addLoad counts a settled load of finer columns.
func (l *load) addLoad(fine *load) {
	first := max(int(float64(l.From-fine.From)*fine.scale), 0)
	for colour, means := range fine.means {
		for i := first; i < len(means) && fine.edge(i) < l.To; i++ {
			if means[i] > 0 {
				l.add(Colour(colour), fine.edge(i), fine.edge(i+1), means[i])
			}
		}
	}
}

func (l *load) settle() *load {
	const roundingError = 1e-9
	for colour, means := range l.means {
		if means == nil {
			continue
		}
		var sum float64
		for i, difference := range means {
			if sum += difference; sum > roundingError {
				means[i] = sum
			} else {
				means[i] = 0
			}
		}
		l.means[colour] = means[:l.Columns]
	}
	return l
}
