//go:build go1.24

package recorder

import (
	"fmt"
	"go/token"
	"net/url"
	"reflect"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

// names knows which types and values a test in the function's package can name.
type names struct {
	config Config
	own    string // that package's path at run time, which for a program is "main"

	// foreign and local give the variables that hold a reference: those of other
	// packages, and those of this one that are as its initialisation left them.
	foreign, local map[key]string

	spellings map[reflect.Type]string
	flatness  map[reflect.Type]bool
	functions map[uintptr]string
	files     map[key]fileRole
}

func newNames(c Config) *names {
	n := &names{
		config: c, own: reflect.TypeOf(c.Marker).PkgPath(), foreign: map[key]string{},
		spellings: map[reflect.Type]string{}, flatness: map[reflect.Type]bool{}, functions: map[uintptr]string{}, files: map[key]fileRole{},
	}
	for _, v := range c.Variables {
		if v.Package != "" {
			register(n.foreign, v, qualified(v.Package, v.Name))
		}
	}
	return n
}

func qualified(path, name string) string { return PathStart + path + PathEnd + name }

// setOwn lets values be named by these variables of the function's package. Code
// compares with such variables, so a copy would not do.
func (n *names) setOwn(variables []Variable) {
	n.local = map[key]string{}
	for _, v := range variables {
		register(n.local, v, v.Name)
	}
}

// forgetOwn has an argument recorded even if a variable holds it, since the call may change it.
func (n *names) forgetOwn(arg reflect.Value) {
	if k := arg.Kind(); k == reflect.Pointer || k == reflect.Map || k == reflect.Slice {
		delete(n.local, keyOf(arg))
	}
}

func register(table map[key]string, v Variable, name string) {
	pointer := reflect.ValueOf(v.Pointer)
	value := pointer.Elem()
	if value.Type().Size() == 0 {
		table[key{length: inInterface, typ: value.Type()}] = name // such as binary.BigEndian
		return
	}
	table[keyOf(pointer)] = "&" + name
	if k, ok := identity(value); ok && table[k] == "" {
		table[k] = name
	}
}

// inInterface, as a key's length, tells a variable of interface type from one of
// the type that it holds. The first cannot be assigned to the second.
const inInterface = -1

// identity returns a key that is equal only for the same reference, or for
// interfaces that hold it.
func identity(v reflect.Value) (k key, ok bool) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Func, reflect.Chan:
		return keyOf(v), !v.IsNil()
	case reflect.Slice:
		return keyOf(v), v.Len() > 0
	case reflect.Interface:
		if v.IsNil() {
			return key{}, false
		}
		if k, ok = (key{typ: v.Elem().Type()}), true; k.typ.Size() > 0 {
			k, ok = identity(v.Elem())
		}
		k.length = inInterface
	}
	return k, ok
}

// variable returns the name of a variable that holds v, or "".
func (n *names) variable(v reflect.Value) string {
	k, ok := identity(v)
	if !ok {
		return ""
	} else if name := n.foreign[k]; name != "" {
		return name
	}
	return n.local[k]
}

// declared returns the name of a package's type or function, or "".
func (n *names) declared(path, name string) string {
	switch {
	case path == n.own && n.config.Declared[name]:
		return name
	case path != n.own && n.config.Importable[path] && token.IsExported(name):
		return qualified(path, name)
	}
	return ""
}

// function returns the name of a function that is no closure or method, or "".
func (n *names) function(v reflect.Value) string {
	name, ok := n.functions[v.Pointer()]
	if !ok {
		symbol := runtime.FuncForPC(v.Pointer()).Name()
		dot := max(0, strings.LastIndexByte(symbol, '.'))
		path, _ := url.PathUnescape(symbol[:dot]) // the linker writes yaml.v3 as yaml%2ev3
		name = n.declared(path, strings.TrimPrefix(symbol[dot:], "."))
		n.functions[v.Pointer()] = name
	}
	return name
}

// spell returns a type as Go source, or "" if it cannot be named.
func (n *names) spell(t reflect.Type) string {
	spelling, ok := n.spellings[t]
	if !ok {
		if spelling = n.compose(t); strings.Contains(spelling, unnameable) {
			spelling = ""
		}
		n.spellings[t] = spelling
	}
	return spelling
}

// unnameable stands for a part of a type that cannot be named.
const unnameable = "\x00"

func (n *names) compose(t reflect.Type) string {
	if t.Name() != "" {
		return n.composeNamed(t)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return "*" + n.compose(t.Elem())
	case reflect.Slice:
		return "[]" + n.compose(t.Elem())
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), n.compose(t.Elem()))
	case reflect.Map:
		return fmt.Sprintf("map[%s]%s", n.compose(t.Key()), n.compose(t.Elem()))
	case reflect.Chan:
		return fmt.Sprintf("%v %s", t.ChanDir(), n.compose(t.Elem()))
	case reflect.Func:
		return n.signature(t, "")
	case reflect.Struct:
		var list []string
		for i := range t.NumField() {
			f := t.Field(i)
			if f.Anonymous || f.PkgPath != "" && f.PkgPath != n.own {
				return unnameable
			}
			list = append(list, strings.TrimSuffix(f.Name+" "+n.compose(f.Type)+" "+strconv.QuoteToASCII(string(f.Tag)), ` ""`))
		}
		return "struct{" + strings.Join(list, "; ") + "}"
	}
	if t.NumMethod() == 0 {
		return "any"
	}
	return unnameable
}

func (n *names) composeNamed(t reflect.Type) string {
	switch {
	case t.Name() == "uint8" && t.PkgPath() == "":
		return "byte"
	case t.PkgPath() == "":
		return t.Name()
	}
	// Type arguments are in the name, with whole paths: List[example.com/shop.Item].
	return regexp.MustCompile(`[\pL\pN_/.~%-]+\.[\pL\pN_·]+`).ReplaceAllStringFunc(t.PkgPath()+"."+t.Name(), func(full string) string {
		dot := strings.LastIndexByte(full, '.')
		path, _ := url.PathUnescape(full[:dot])
		if name := n.declared(path, full[dot+1:]); name != "" {
			return name
		}
		return unnameable
	})
}

// signature spells a function type, with a prefix for each result.
func (n *names) signature(t reflect.Type, prefix string) string {
	var params, results []string
	for i := range t.NumIn() {
		if params = append(params, n.compose(t.In(i))); t.IsVariadic() && i == t.NumIn()-1 {
			params[i] = "..." + n.compose(t.In(i).Elem())
		}
	}
	for i := range t.NumOut() {
		results = append(results, prefix+n.compose(t.Out(i)))
	}
	return strings.TrimSuffix("func("+strings.Join(params, ", ")+") ("+strings.Join(results, ", ")+")", " ()")
}

// flat reports whether a type's memory is all of its state.
func (n *names) flat(t reflect.Type) bool {
	if t.Kind() <= reflect.Complex128 {
		return true
	}
	if t.Kind() != reflect.Struct && t.Kind() != reflect.Array {
		return false
	}
	flat, ok := n.flatness[t]
	if ok {
		return flat
	}
	if t.Kind() == reflect.Array {
		flat = n.flat(t.Elem())
	} else if flat = !isLock(t); flat {
		for i := range t.NumField() {
			flat = flat && n.flat(t.Field(i).Type)
		}
	}
	n.flatness[t] = flat
	return flat
}
