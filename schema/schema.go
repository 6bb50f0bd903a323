// Package schema generates JSON Schemas for the problem, plant and gain files
// from the structs that read them. The copies in this folder are written by
// `make schemas`.
package schema

import (
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/plant/multicopter"
	"github.com/hindgain/hindgain/problem"
)

// Names lists the files that have a schema.
func Names() []string { return []string{"problem", "plant", "gains"} }

// For returns the schema of one of [Names]. It gives keys and types; sizes and
// ranges, which depend on one another, are checked when a file is read.
func For(name string) (s *jsonschema.Schema, err error) {
	options, err := special()
	if err != nil {
		return nil, err
	}
	var required []string
	switch name = strings.ToLower(name); name {
	case "problem":
		s, err = jsonschema.For[problem.Spec](options)
		required = []string{"states", "inputs", "cost"}
	case "plant":
		s, err = plants(options)
	case "gains", "gain":
		s, err = jsonschema.For[controllers.Gains](options)
		name, required = "gain", []string{"format_version", "kind", "dt", "states", "inputs"}
	default:
		err = fault.Input("there is no schema %q; choose one of %s", name, strings.Join(Names(), ", "))
	}
	if err != nil {
		return nil, err
	}
	match(s, name == "gain")
	s.Schema, s.Title, s.Required = "https://json-schema.org/draft/2020-12/schema", "Hindgain "+name+" file", required
	if name == "gain" {
		s.Properties["format_version"].Enum = []any{controllers.FormatVersion}
		s.Properties["kind"].Enum = []any{controllers.KindLinear, controllers.KindBasis, controllers.KindMLP, controllers.KindPID}
	}
	return s, nil
}

// plants describes a plant file, whose keys depend on its kind.
func plants(options *jsonschema.ForOptions) (*jsonschema.Schema, error) {
	usual, err := jsonschema.For[plant.File](options)
	if err != nil {
		return nil, err
	}
	vehicle, err := jsonschema.For[multicopter.Vehicle](options)
	isVehicle := &jsonschema.Schema{Required: []string{"kind"}, Properties: map[string]*jsonschema.Schema{"kind": {Enum: []any{"multicopter"}}}}
	return &jsonschema.Schema{Type: "object", If: isVehicle, Then: vehicle, Else: usual}, err
}

// special describes the types that read themselves.
func special() (*jsonschema.ForOptions, error) {
	of := func(types ...string) *jsonschema.Schema { return &jsonschema.Schema{Types: types} }
	list := func(items *jsonschema.Schema) *jsonschema.Schema {
		return &jsonschema.Schema{Type: "array", Items: items}
	}
	either := func(about string, forms ...*jsonschema.Schema) *jsonschema.Schema {
		return &jsonschema.Schema{Description: about, AnyOf: forms}
	}
	number := &jsonschema.Schema{Type: "number"}
	types := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[problem.Float]():          of("number", "null"),
		reflect.TypeFor[problem.Each]():           either("One number for all signals, or one for each.", number, list(number)),
		reflect.TypeFor[problem.Bound]():          either("One limit for all inputs, or one for each. Infinity (null in JSON) is none.", of("number", "null"), list(of("number", "null"))),
		reflect.TypeFor[problem.Weights]():        either("A diagonal, or a list of rows.", number, list(number), list(list(number))),
		reflect.TypeFor[problem.Matrix]():         either("A list of rows.", list(list(number))),
		reflect.TypeFor[controllers.AxisModels](): either("One model to a row.", list(list(number))),
	}
	for _, t := range []reflect.Type{reflect.TypeFor[problem.Clock](), reflect.TypeFor[problem.Source]()} {
		long, err := jsonschema.ForType(t, nil)
		if err != nil {
			return nil, err
		}
		types[t] = either("A column's name, or these keys.", &jsonschema.Schema{Type: "string"}, long)
	}
	return &jsonschema.ForOptions{TypeSchemas: types}, nil
}

// match makes a schema as strict as the file's reader. An inner key is never
// required. YAML files may hold no unknown key and no empty value; a stored
// file may hold both.
func match(s *jsonschema.Schema, stored bool) {
	if s == nil {
		return
	}
	if s.Required = nil; stored && s.Properties != nil {
		s.AdditionalProperties = nil
	}
	if !stored && len(s.Types) == 2 && s.Types[0] == "null" {
		s.Type, s.Types = s.Types[1], nil
	}
	inner := slices.Concat(s.AnyOf, []*jsonschema.Schema{s.Items, s.AdditionalProperties, s.Then, s.Else})
	for _, property := range s.Properties {
		inner = append(inner, property)
	}
	for _, part := range inner {
		match(part, stored)
	}
}
