//go:build go1.24

package harness

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"reflect"
	"sync"
)

// A callLog holds the arguments of each call of a callback.
type callLog struct {
	mu    sync.Mutex // the callee may call from several goroutines
	calls []string
}

// callback makes a function whose results depend on its arguments alone. The
// Value's Text has a 1 for each parameter that prints without addresses.
func (x *execution) callback(t reflect.Type, v Value) reflect.Value {
	var choices [][]reflect.Value
	for _, choice := range v.Elems {
		var results []reflect.Value
		for i, result := range choice.Elems {
			results = append(results, x.build(t.Out(i), result, ""))
		}
		choices = append(choices, results)
	}
	var log *callLog
	if v.Bits&CallLogged != 0 {
		log = new(callLog)
		x.logs = append(x.logs, log)
	}
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		var printable []any
		for i, arg := range args {
			if v.Text[i] == '1' {
				printable = append(printable, arg.Interface())
			}
		}
		if log != nil {
			log.mu.Lock()
			log.calls = append(log.calls, fmt.Sprint(printable))
			log.mu.Unlock()
		}
		switch manner := v.Bits &^ CallLogged; manner {
		case CallPick:
			return choices[crc32.ChecksumIEEE(fmt.Append(nil, printable))%uint32(len(choices))]
		case CallIdentity:
			return args[:1]
		default:
			return []reflect.Value{relate(manner, fmt.Sprint(printable[0]), fmt.Sprint(printable[1]), t.Out(0))}
		}
	})
}

// relate compares two texts, giving a bool or an integer as the result type asks.
func relate(manner uint64, a, b string, result reflect.Type) reflect.Value {
	order := cmp.Compare(a, b)
	if manner == CallOrderWithTie {
		order = cmp.Compare(len(a), len(b))
	}
	switch {
	case result.Kind() != reflect.Bool:
		return reflect.ValueOf(order).Convert(result)
	case manner == CallEqual:
		return reflect.ValueOf(order == 0).Convert(result)
	}
	return reflect.ValueOf(order < 0).Convert(result)
}

// sequence makes an iterator of type t.
func (x *execution) sequence(t reflect.Type, v Value) reflect.Value {
	var steps [][]reflect.Value
	for _, step := range v.Elems {
		var yielded []reflect.Value
		for i, elem := range step.Elems {
			yielded = append(yielded, x.build(t.In(0).In(i), elem, ""))
		}
		steps = append(steps, yielded)
	}
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		for _, yielded := range steps {
			if !args[0].Call(yielded)[0].Bool() {
				break
			}
		}
		return nil
	})
}
