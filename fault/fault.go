// Package fault sorts errors by what the user should do about them. Test with
// [errors.Is]; an error in none of the classes is an I/O or internal failure.
package fault

import (
	"errors"
	"fmt"
)

var (
	// ErrInput marks bad usage or a malformed file: fix it and run again.
	ErrInput = errors.New("bad input")
	// ErrData marks well-formed data that cannot support a fit: record again.
	ErrData = errors.New("the data cannot support a fit")
	// ErrGate marks gains that failed validation: do not fly them.
	ErrGate = errors.New("a validation gate failed")
)

// classed adds a class to an error without adding to its text.
type classed struct{ class, err error }

func (c classed) Error() string   { return c.err.Error() }
func (c classed) Unwrap() []error { return []error{c.class, c.err} }

// Input formats an error of class [ErrInput].
func Input(format string, args ...any) error { return classed{ErrInput, fmt.Errorf(format, args...)} }

// Data formats an error of class [ErrData].
func Data(format string, args ...any) error { return classed{ErrData, fmt.Errorf(format, args...)} }

// Gate formats an error of class [ErrGate].
func Gate(format string, args ...any) error { return classed{ErrGate, fmt.Errorf(format, args...)} }

// KeyError is an [ErrInput] that belongs to one key of a file, such as
// "cost.Q". Whoever read the file adds its name and the key's line.
type KeyError struct{ Path, Problem string }

func (e *KeyError) Error() string { return e.Path + ": " + e.Problem }
func (e *KeyError) Unwrap() error { return ErrInput }

// Key formats a [KeyError].
func Key(path, format string, args ...any) error {
	return &KeyError{path, fmt.Sprintf(format, args...)}
}

// First returns the first error that is not nil, so that a list of checks
// yields one message.
func First(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
