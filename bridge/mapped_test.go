package bridge_test

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"ndbridge/bridge"
	"ndbridge/npy"
)

func savedFile(t *testing.T, a *bridge.Array) string {
	path := filepath.Join(t.TempDir(), "a.npy")
	must(t, bridge.SaveFile(path, a))
	return path
}

func mapped(t *testing.T, path string, mode bridge.MapMode) *bridge.Array {
	t.Helper()
	a, err := bridge.MapFile(path, mode)
	must(t, err)
	t.Cleanup(a.Release)
	return a
}

func TestMapModes(t *testing.T) {
	path := savedFile(t, bridge.FromSlice(counting[int32](6), 2, 3).Transpose())
	reader, private, writer := mapped(t, path, bridge.MapReadOnly), mapped(t, path, bridge.MapCopyOnWrite), mapped(t, path, bridge.MapReadWrite)
	wantError(t, reader.Assign(1), bridge.ErrReadOnly, "")
	wantError(t, reader.SetWritable(true), bridge.ErrReadOnly, "")
	earlier := reader.Add(0)
	must(t, private.SetIndex(7, 0, 0))
	must(t, writer.SetIndex(9, 0, 1))
	want(t, earlier, []int32{0, 3, 1, 4, 2, 5}, 3, 2)
	want(t, private, []int32{7, 3, 1, 4, 2, 5})
	want(t, reader, []int32{0, 9, 1, 4, 2, 5})
	loaded, err := bridge.LoadFile(path, cpu)
	must(t, err)
	wantSame(t, loaded, reader)
	want(t, mapped(t, savedFile(t, cpu.Ones(bridge.Int8, 0, 2)), bridge.MapReadOnly), []int8{}, 0, 2)
}

func TestAMappingLastsAsLongAsItsViews(t *testing.T) {
	path := savedFile(t, bridge.FromSlice([]int{1, 2}))
	isMapped := func() bool { return bytes.Contains(contents(t, "/proc/self/maps"), []byte(path)) }
	isOpen := func() bool {
		descriptors, _ := filepath.Glob("/proc/self/fd/*")
		return slices.ContainsFunc(descriptors, func(link string) bool { target, _ := os.Readlink(link); return target == path })
	}
	a := mapped(t, path, bridge.MapReadOnly)
	view := a.Flip()
	a.Release()
	want(t, view, []int{2, 1})
	before := isMapped() && isOpen()
	if view.Release(); !before || isMapped() || isOpen() {
		t.Errorf("mapped with a view: %v, and with none: %v", before, isMapped())
	}
}

func TestSavingOverAMappedFileLosesNothing(t *testing.T) {
	path := savedFile(t, bridge.FromSlice(counting[int64](5000)))
	a := mapped(t, path, bridge.MapReadWrite)
	must(t, bridge.SaveFile(path, a.Index(bridge.Span(1, 3))))
	want(t, a, counting[int64](5000))
	want(t, mapped(t, path, bridge.MapReadOnly), []int64{1, 2})
}

func TestSavingIntoTheOpenFileLosesNothing(t *testing.T) {
	const size = 3 << 20 // several chunks
	path := savedFile(t, bridge.FromSlice(counting[int32](size)))
	reversed := scoped(t).Use(mapped(t, path, bridge.MapReadOnly)).Flip()
	expected := elements[int32](t, reversed)
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	must(t, err)
	_, err = reversed.WriteTo(file)
	must(t, errors.Join(err, file.Close()))
	if !slices.Equal(elements[int32](t, mapped(t, path, bridge.MapReadOnly)), expected) {
		t.Error("the file is not the array that was saved")
	}
}

func TestATruncatedFileIsAnError(t *testing.T) {
	for _, size := range []int{8, 1 << 24} { // Within its last page, nothing would fault.
		path := filepath.Join(t.TempDir(), "a.npy")
		a, err := bridge.CreateMappedFile(path, bridge.Uint8, size)
		must(t, err)
		s := scoped(t)
		s.Own(a)
		must(t, os.Truncate(path, 130))
		_, viewing := bridge.View[uint8](a)
		for _, err := range append(failuresOf(a), viewing) {
			wantError(t, err, bridge.ErrFormat, "a.npy was truncated")
		}
		must(t, os.Truncate(path, int64(128+size)))
		want(t, a.Max(), []uint8{0})
	}
}

func failuresOf(a *bridge.Array) []error {
	_, err := bridge.ToSlice[uint8](a)
	return []error{err, a.Sum().Err(), a.Add(1).Err(), a.Assign(1), a.Sort(0, bridge.Ascending).Err(), a.CumSum(0).Err()}
}

// An array over the slice stands for an operation that had begun when the file shrank.
func TestAFaultIsAnError(t *testing.T) {
	for _, size := range []int{1 << 13, 1 << 24} { // on the caller's goroutine, and on workers
		path := filepath.Join(t.TempDir(), "a.npy")
		a, err := bridge.CreateMappedFile(path, bridge.Uint8, size)
		must(t, err)
		s := scoped(t)
		memory, err := bridge.View[uint8](s.Own(a))
		must(t, errors.Join(err, os.Truncate(path, 200)))
		for _, err := range failuresOf(s.Own(bridge.Wrap(memory))) {
			wantError(t, err, bridge.ErrFormat, "memory fault")
		}
		want(t, s.Own(cpu.Ones(bridge.Int64, 3)).Sum(), []int64{3})
	}
}

func TestWhatCannotBeMapped(t *testing.T) {
	t.Chdir(t.TempDir())
	pair := npy.Header{DType: bridge.Int16, Shape: []int{2}}.Encode()
	unaligned := append(bytes.Clone(pair[:len(pair)-1]), " \n1234"...)
	unaligned[8]++
	for cause, data := range map[string][]byte{
		"it is empty": nil,
		"not a .npy":  []byte("PK\x03\x04 an archive"),
		"truncated":   append(pair, 1, 2, 3),
		"big-endian":  append(npy.Header{DType: bridge.Int16, BigEndian: true}.Encode(), 1, 2),
		"not aligned": unaligned,
	} {
		must(t, os.WriteFile("a", data, 0o600))
		_, err := bridge.MapFile("a", bridge.MapReadOnly)
		kind := bridge.ErrFormat
		if cause == "big-endian" || cause == "not aligned" {
			kind = bridge.ErrSharing
		}
		wantError(t, err, kind, cause)
	}
	must(t, syscall.Mkfifo("pipe", 0o600))
	_, err := bridge.MapFile("pipe", bridge.MapReadOnly)
	wantError(t, err, bridge.ErrSharing, "regular file")
	_, err = bridge.MapFile("missing", bridge.MapReadOnly)
	wantError(t, err, fs.ErrNotExist, "missing")
}

func TestAFileTooLargeToNumberItsBytes(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := bridge.CreateMappedFile("a", bridge.Int8, math.MaxInt)
	wantError(t, err, syscall.EFBIG, "too large")
}

func TestWrapSharesItsSlice(t *testing.T) {
	data := counting[float64](6)
	a := bridge.Wrap(data, -1, 2)
	doubled := a.Multiply(2)
	data[0] = 7
	must(t, a.SetIndex(9, 2))
	want(t, doubled, []float64{0, 2, 4, 6, 8, 10}, 3, 2)
	want(t, a, data)

	// Two arrays over one slice are known to overlap.
	must(t, bridge.Wrap(data[1:]).Assign(bridge.Wrap(data[:5])))
	a.Release()
	want(t, bridge.Wrap(data), []float64{7, 7, 1, 2, 3, 9})

	only := bridge.Wrap(counting[int64](1 << 16))
	collect()
	want(t, only, counting[int64](1<<16))
	wantError(t, bridge.Wrap(data, 4).Err(), bridge.ErrShape, "wrap")
}
