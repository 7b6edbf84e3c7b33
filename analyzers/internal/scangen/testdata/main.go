// This program compares generated scanners with package regexp, on seeded texts.
package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"regexp/syntax"
)

type scanner struct {
	pattern, method, template string
	function                  any
}

func main() {
	for i, s := range scanners {
		rng := rand.New(rand.NewPCG(uint64(i), 0))
		tree, _ := syntax.Parse(s.pattern, syntax.Perl)
		method := reflect.ValueOf(regexp.MustCompile(s.pattern)).MethodByName(s.method)
		for range 300 {
			text := mutate(rng, sample(rng, tree))
			if rng.IntN(3) == 0 {
				text += mutate(rng, sample(rng, tree))
			}
			args, more := []any{text}, []any{}
			switch s.method {
			case "Match", "Find", "FindIndex":
				args[0] = []byte(text)
			case "FindAllString", "FindAllStringSubmatch":
				args = append(args, rng.IntN(4)-1)
			case "ReplaceAllLiteralString":
				args = append(args, "$1")
			case "ReplaceAllStringFunc":
				args = append(args, func(s string) string { return "<" + s + ">" })
			case "ReplaceAllString":
				more = []any{s.template}
			case "Split":
				more = []any{-1}
			}
			if got, want := call(reflect.ValueOf(s.function), args), call(method, append(args, more...)); !reflect.DeepEqual(got, want) {
				fmt.Printf("%#q.%s(%q) = %#v, want %#v\n", s.pattern, s.method, text, got, want)
				defer os.Exit(1)
				break
			}
		}
	}
}

func call(fn reflect.Value, args []any) any {
	var values []reflect.Value
	for _, arg := range args {
		values = append(values, reflect.ValueOf(arg))
	}
	return fn.Call(values)[0].Interface()
}

// sample returns a text that re is likely to match.
func sample(rng *rand.Rand, re *syntax.Regexp) (text string) {
	count := 1
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return noise[rng.IntN(len(noise))]
	case syntax.OpCharClass:
		return string(re.Rune[rng.IntN(len(re.Rune))])
	case syntax.OpAlternate:
		return sample(rng, re.Sub[rng.IntN(len(re.Sub))])
	case syntax.OpQuest:
		count = rng.IntN(2)
	case syntax.OpStar, syntax.OpPlus:
		count = rng.IntN(4)
	case syntax.OpRepeat:
		count = []int{re.Min, re.Min, re.Min, re.Min + 1, re.Max, re.Max + 1}[rng.IntN(6)]
	}
	for range count {
		for _, sub := range re.Sub {
			text += sample(rng, sub)
		}
	}
	return text
}

var noise = []string{"a", "b", "c", "s", "m", "K", "0", "9", "-", ".", " ", "\n", "$", "é", "\u212a", "\ufffd", "\xff", "\xc3", "\xa9"}

// mutate inserts and deletes a few bytes.
func mutate(rng *rand.Rand, text string) string {
	for rng.IntN(2) == 0 {
		i := rng.IntN(len(text) + 1)
		if rng.IntN(3) == 0 && i < len(text) {
			text = text[:i] + text[i+1:]
		} else {
			text = text[:i] + noise[rng.IntN(len(noise))] + text[i:]
		}
	}
	return text
}
