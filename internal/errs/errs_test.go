package errs

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestNewMatchesItsKindAndItsCause(t *testing.T) {
	err := New(ErrFormat, "byte %d: %w", 7, io.EOF)
	if err.Error() != "byte 7: EOF" {
		t.Errorf("the text is %q", err)
	}
	if !errors.Is(err, ErrFormat) || !errors.Is(err, io.EOF) || errors.Is(err, ErrValue) {
		t.Error("the error matches the wrong targets")
	}
}

func explode() { panic("boom") }

func TestRecover(t *testing.T) {
	guarded := func(work func()) (err error) {
		defer Recover(&err)
		work()
		return io.EOF
	}
	if err := guarded(func() {}); !errors.Is(err, io.EOF) {
		t.Errorf("without a panic the error became %v", err)
	}
	err := guarded(explode)
	if !errors.Is(err, ErrPanic) || !strings.Contains(err.Error(), "boom") || !strings.Contains(err.Error(), "explode") {
		t.Errorf("got %v, want an ErrPanic with the cause and the stack", err)
	}
}
