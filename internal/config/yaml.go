package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hindgain/hindgain/fault"
)

const (
	maxDepth  = 32      // the deepest real key is five levels down
	maxValues = 1 << 20 // counted with aliases expanded
)

// Unbounded is implemented by types in which .inf means "no limit". It reaches
// their UnmarshalJSON as null. Everywhere else numbers must be finite.
type Unbounded interface{ AllowsInfinity() }

// Shorthand is implemented by structs that may be written as one word.
type Shorthand interface{ SetShorthand(string) }

// Places remembers the line of each key of a decoded file.
type Places struct {
	name  string
	lines map[string]int
	count int
}

// Locate puts the file's name, and the line if err is a [fault.KeyError], in
// front of err.
func (p *Places) Locate(err error) error {
	if err == nil {
		return nil
	}
	var key *fault.KeyError
	if errors.As(err, &key) {
		for path := key.Path; path != ""; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
			if line, ok := p.lines[path]; ok {
				return fmt.Errorf("%s:%d: %w", p.name, line, err)
			}
		}
	}
	return fmt.Errorf("%s: %w", p.name, err)
}

// YAML decodes one document into the struct that v points to. Keys are its
// json tags, in any letter case. Unknown or repeated keys, NaN and empty list
// entries are errors; the YAML library alone would let the last two through.
func YAML(name string, data []byte, v any) (*Places, error) {
	decoder := yaml.NewDecoder(Text(bytes.NewReader(data)))
	var doc, extra yaml.Node
	if err := decoder.Decode(&doc); err == io.EOF || err == nil && len(doc.Content) == 0 {
		return nil, fault.Input("%s is empty; `hindgain init` writes an example", name)
	} else if err != nil {
		return nil, fault.Input("%s is not valid YAML: %v%s; use plain spaces and no tabs, and close every bracket and quote", name, err, culprit(data, err))
	}
	if err := decoder.Decode(&extra); err != io.EOF && (err != nil || len(extra.Content) > 0 && !isNull(extra.Content[0])) {
		return nil, fault.Input("%s holds more than one YAML document; remove the --- between them", name)
	}
	p := &Places{name: name, lines: map[string]int{}}
	return p, p.set(reflect.ValueOf(v).Elem(), doc.Content[0], "", 0)
}

var lineInError = regexp.MustCompile(`line (\d+)`)

// culprit quotes the line that a syntax error names, with invisible characters spelled out.
func culprit(data []byte, err error) string {
	text, _ := io.ReadAll(Text(bytes.NewReader(data)))
	lines := strings.Split(string(text), "\n")
	if match := lineInError.FindStringSubmatch(err.Error()); match != nil {
		if n, _ := strconv.Atoi(match[1]); 1 <= n && n <= len(lines) {
			return fmt.Sprintf(", near %.60q", strings.TrimSuffix(lines[n-1], "\r"))
		}
	}
	return ""
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func (p *Places) fail(n *yaml.Node, path, format string, args ...any) error {
	if path != "" {
		path += ": "
	}
	return fault.Input("%s:%d: %s%s", p.name, n.Line, path, fmt.Sprintf(format, args...))
}

// enter follows an alias and enforces the limits.
func (p *Places) enter(n *yaml.Node, path string, depth int) (*yaml.Node, error) {
	if p.count++; p.count > maxValues || depth > maxDepth {
		return nil, p.fail(n, path, "the file is over the limit of %d values or %d levels; check its aliases", maxValues, maxDepth)
	}
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if isNull(n) {
		return nil, p.fail(n, path, "the value is empty; give one or remove it")
	}
	return n, nil
}

func (p *Places) set(v reflect.Value, n *yaml.Node, path string, depth int) error {
	n, err := p.enter(n, path, depth)
	if err != nil {
		return err
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	if custom, ok := v.Addr().Interface().(json.Unmarshaler); ok {
		_, unbounded := custom.(Unbounded)
		tree, err := p.numbers(n, path, depth, unbounded)
		if err != nil {
			return err
		}
		text, _ := json.Marshal(tree) // finite numbers and lists always encode
		if err := custom.UnmarshalJSON(text); err != nil {
			return p.fail(n, path, "%v", err)
		}
		return nil
	}
	if short, ok := v.Addr().Interface().(Shorthand); ok && n.Kind == yaml.ScalarNode {
		short.SetShorthand(n.Value)
		return nil
	}
	switch v.Kind() {
	case reflect.Struct, reflect.Map:
		return p.setKeys(v, n, path, depth)
	case reflect.Slice:
		if n.Kind != yaml.SequenceNode {
			return p.fail(n, path, "expected a list, such as [a, b]")
		}
		v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
		for i, item := range n.Content {
			at := fmt.Sprintf("%s[%d]", path, i)
			p.lines[at] = item.Line
			if err := p.set(v.Index(i), item, at, depth+1); err != nil {
				return err
			}
		}
	case reflect.String:
		if n.Kind != yaml.ScalarNode {
			return p.fail(n, path, "expected one word or quoted text")
		}
		v.SetString(n.Value)
	case reflect.Bool:
		if n.Decode(v.Addr().Interface()) != nil {
			return p.fail(n, path, "expected true or false, found %q", n.Value)
		}
	default:
		return p.setNumber(v, n, path)
	}
	return nil
}

func (p *Places) setNumber(v reflect.Value, n *yaml.Node, path string) error {
	x, err := p.number(n, path, false)
	switch {
	case err != nil:
		return err
	case v.CanFloat():
		v.SetFloat(x)
	case x != math.Trunc(x) || math.Abs(x) > 1<<53 || x < 0 && v.CanUint():
		return p.fail(n, path, "expected a whole number, found %s", n.Value)
	case v.CanUint():
		v.SetUint(uint64(x))
	default:
		v.SetInt(int64(x))
	}
	return nil
}

func (p *Places) setKeys(v reflect.Value, n *yaml.Node, path string, depth int) error {
	if n.Kind != yaml.MappingNode {
		return p.fail(n, path, "expected keys and values, written as key: value")
	}
	if v.Kind() == reflect.Map {
		v.Set(reflect.MakeMap(v.Type()))
	}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, name := n.Content[i], n.Content[i].Value
		var field reflect.Value
		if v.Kind() == reflect.Map {
			field = reflect.New(v.Type().Elem()).Elem()
		} else if field, name = fieldOf(v, name); !field.IsValid() {
			return p.fail(key, path, "unknown key %q; the keys here are %s", key.Value, name)
		}
		at := strings.TrimPrefix(path+"."+name, ".")
		if first, twice := p.lines[at]; twice {
			return p.fail(key, at, "given twice (first on line %d); remove one", first)
		}
		p.lines[at] = key.Line
		if err := p.set(field, n.Content[i+1], at, depth+1); err != nil {
			return err
		}
		if v.Kind() == reflect.Map {
			v.SetMapIndex(reflect.ValueOf(name), field)
		}
	}
	return nil
}

// fieldOf returns the field for key and its proper spelling or, when there is
// none, a list of the keys that exist.
func fieldOf(v reflect.Value, key string) (reflect.Value, string) {
	var known []string
	for _, f := range reflect.VisibleFields(v.Type()) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		if strings.EqualFold(name, key) {
			return v.FieldByIndex(f.Index), name
		}
		known = append(known, name)
	}
	return reflect.Value{}, strings.Join(known, ", ")
}

// numbers reads a number or nested lists of numbers.
func (p *Places) numbers(n *yaml.Node, path string, depth int, unbounded bool) (any, error) {
	n, err := p.enter(n, path, depth)
	if err != nil {
		return nil, err
	}
	if n.Kind != yaml.SequenceNode {
		x, err := p.number(n, path, unbounded)
		if math.IsInf(x, 0) {
			return nil, err
		}
		return x, err
	}
	list := make([]any, len(n.Content))
	for i, item := range n.Content {
		at := fmt.Sprintf("%s[%d]", path, i)
		p.lines[at] = item.Line
		if list[i], err = p.numbers(item, at, depth+1, unbounded); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (p *Places) number(n *yaml.Node, path string, unbounded bool) (x float64, err error) {
	if n.Kind != yaml.ScalarNode {
		return 0, p.fail(n, path, "expected a number")
	}
	if x, err = strconv.ParseFloat(n.Value, 64); err != nil && n.Decode(&x) != nil {
		return 0, p.fail(n, path, "%q is not a number; use a decimal point, commas between entries and no unit", n.Value)
	}
	if math.IsNaN(x) || math.IsInf(x, 0) && !unbounded {
		return 0, p.fail(n, path, "%s is NaN or infinite; give a finite number", n.Value)
	}
	return x, nil
}
