package main

import (
	"errors"
	"io"
	"iter"
	"sync"
	"unsafe"

	"ndbridge/internal/atomicfile"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/npy"
)

// Go never calls a Python file object, whose methods may switch greenlets, fork
// or outlive the interpreter. Work on one runs as a coroutine instead, which
// hands each read, write and seek back to Python as a request.

func init() {
	register(map[string]any{
		"resume_stream":  func(key, count int) ([]any, error) { return streamOf(key).resume(count) },
		"abandon_stream": func(key int) { streamOf(key).abandon() },
		"close_stream":   closeStream,
	})
}

// What a step asks of Python. It comes first in the reply.
const (
	finished = iota
	wantsRead
	wantsWrite
	wantsSeek
)

// stream stands for a Python file object. One thread at a time uses it.
type stream struct {
	next   func() ([]any, bool)
	stop   func()
	yield  func([]any) bool
	buffer []byte // of the request, which this keeps on the heap, where it cannot move
	count  int    // Python's answer
	err    error

	draft   *atomicfile.Draft
	archive *npy.Archive
	writer  *npy.ArchiveWriter
	member  io.Writer
}

// streams has keys of Python's choosing, so a forked child's core, which starts
// with none, mistakes no stream for another.
var streams sync.Map

func streamOf(key int) *stream {
	s, found := streams.Load(key)
	if !found {
		s, _ = streams.LoadOrStore(key, new(stream))
	}
	return s.(*stream)
}

func closeStream(key int) {
	if s, found := streams.LoadAndDelete(key); found && s.(*stream).draft != nil {
		host.Yield()
		s.(*stream).draft.Close()
	}
}

// start runs work until its first request. Only the same thread may resume or
// abandon it: Go ends the process otherwise. Python keeps its buffers alive.
func start(key int, work func(*stream) (any, error)) ([]any, error) {
	s := streamOf(key)
	var result []any
	next, stop := iter.Pull(func(yield func([]any) bool) {
		s.yield, result = yield, []any{finished, nil}
		result[1], s.err = work(s)
	})
	s.stop, s.next = stop, func() ([]any, bool) {
		if request, more := next(); more {
			return request, true
		}
		return result, false
	}
	return s.resume(0)
}

func (s *stream) resume(count int) ([]any, error) {
	if s.next == nil {
		return nil, errs.New(errs.ErrForked, "a fork interrupted the reading or writing of the file")
	}
	host.Yield()
	// A step cannot be repeated. It is short, and Python hears Ctrl-C after it.
	ignoreInterrupts(true)
	defer ignoreInterrupts(false)
	s.count = count
	reply, more := s.next()
	if !more {
		s.next, s.stop = nil, nil
		return reply, s.err
	}
	return reply, nil
}

func (s *stream) abandon() {
	if s.stop != nil {
		s.stop()
	}
	s.next, s.stop = nil, nil
}

var errAbandoned = errors.New("the file object raised an exception")

func (s *stream) request(kind int, buffer []byte, offset int64) (int, error) {
	address := int(uintptr(unsafe.Pointer(unsafe.SliceData(buffer))))
	s.buffer = buffer
	defer func() { s.buffer = nil }()
	if !s.yield([]any{kind, address, len(buffer), int(offset)}) {
		return 0, errAbandoned
	}
	return s.count, nil
}

// ReadAt takes a negative offset to mean the current position.
func (s *stream) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.request(wantsRead, p, offset)
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (s *stream) Read(p []byte) (int, error) { return s.ReadAt(p, -1) }

func (s *stream) Write(p []byte) (int, error) { return s.request(wantsWrite, p, -1) }

// Seek is only ever relative to the current position.
func (s *stream) Seek(offset int64, _ int) (int64, error) {
	n, err := s.request(wantsSeek, nil, offset)
	return int64(n), err
}
