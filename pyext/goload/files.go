package goload

import (
	"io"
	"reflect"
	"unsafe"

	"ndbridge/internal/host"
)

// fileCallback is how Python offers a file: as one function, told the method's name.
type fileCallback func(method string, data rawBytes, a, b int64) (rawBytes, int64, error)

type (
	fileReader   struct{ do fileCallback }
	fileReaderAt struct{ do fileCallback }
	fileWriter   struct{ do fileCallback }
	fileSeeker   struct{ do fileCallback }
	fileCloser   struct{ do fileCallback }
)

func (f *fileReader) Read(p []byte) (int, error) {
	data, _, err := f.do("read", "", int64(len(p)), 0)
	if err == nil && len(data) == 0 && len(p) > 0 {
		err = io.EOF
	}
	return copy(p, data), err
}

func (f *fileReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	data, _, err := f.do("read_at", "", int64(len(p)), offset)
	if err == nil && len(data) < len(p) {
		err = io.EOF
	}
	return copy(p, data), err
}

func (f *fileWriter) Write(p []byte) (int, error) {
	_, n, err := f.do("write", rawBytes(unsafe.String(unsafe.SliceData(p), len(p))), 0, 0)
	return int(n), err
}

func (f *fileSeeker) Seek(offset int64, whence int) (int64, error) {
	_, position, err := f.do("seek", "", offset, int64(whence))
	return position, err
}

func (f *fileCloser) Close() error {
	_, _, err := f.do("close", "", 0, 0)
	return err
}

// files are tried in turn. Go code asks a reader what else it can do, so a file
// is given few more methods than the interface has.
var files = []func(fileCallback) any{
	func(do fileCallback) any { return &fileReader{do} },
	func(do fileCallback) any { return &fileWriter{do} },
	func(do fileCallback) any { return &fileReaderAt{do} },
	func(do fileCallback) any {
		return &struct {
			fileReader
			fileWriter
			fileCloser
		}{fileReader{do}, fileWriter{do}, fileCloser{do}}
	},
	func(do fileCallback) any {
		return &struct {
			fileReader
			fileReaderAt
			fileWriter
			fileSeeker
			fileCloser
		}{fileReader{do}, fileReaderAt{do}, fileWriter{do}, fileSeeker{do}, fileCloser{do}}
	},
}

// fileFor returns nil if no file could implement the interface.
func fileFor(of reflect.Type) func(fileCallback) any {
	for _, file := range files {
		if of.NumMethod() > 0 && reflect.TypeOf(file(nil)).Implements(of) {
			return file
		}
	}
	return nil
}

// largestRead bounds the buffer for a single Read.
const largestRead = 1 << 20

// bindStreams lets Python use a reader or a writer as a file.
func (t *converter) bindStreams() {
	if t.implements(reflect.TypeFor[io.Reader]()) {
		t.addOperation("read", t.takingSelf(intConverter), func(c *call) {
			reader := t.receiver(c.self()).(io.Reader)
			if limit := c.take(1).Int(); limit >= 0 {
				reader = io.LimitReader(reader, limit)
			}
			data, err := io.ReadAll(interruptible{reader})
			check(err)
			c.out.putBytes(data)
		})
		t.addOperation("read1", t.takingSelf(intConverter), func(c *call) {
			reader, size := t.receiver(c.self()).(io.Reader), c.take(1).Int()
			if size < 0 || size > largestRead {
				size = largestRead
			}
			data := make([]byte, size)
			var n int
			var err error
			for size > 0 && n == 0 && err == nil {
				n, err = interruptible{reader}.Read(data)
			}
			if err != io.EOF { //nolint:errorlint // a reader ends with this very value
				check(err)
			}
			c.out.putBytes(data[:n])
		})
	}
	if t.implements(reflect.TypeFor[io.Writer]()) {
		t.addOperation("write", t.takingSelf(bytesConverter), func(c *call) {
			n, err := t.receiver(c.self()).(io.Writer).Write([]byte(c.take(1).String()))
			check(err)
			c.out.put(tagInt, int64(n))
		})
	}
}

// interruptible lets Ctrl-C end the reading of a stream that has no end.
type interruptible struct{ io.Reader }

func (r interruptible) Read(p []byte) (int, error) {
	if err := host.Poll(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
