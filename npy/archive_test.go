package npy_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npz"
	"pgregory.net/rapid"

	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/seeded"
	"ndbridge/npy"
)

// The array that the golden files hold.
var matrix = npy.Header{DType: dtype.Int16, Shape: []int{2, 3}}

const matrixData = "\x00\x00\x01\x00\x02\x00\x03\x00\x04\x00\x05\x00"

var errDisk = errors.New("the disk failed")

// must fails the test on an error. It takes rapid's tests too.
func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pack(t rapid.TB, compress bool, names []string, contents func(name string) []byte) []byte {
	t.Helper()
	var file bytes.Buffer
	w := npy.NewArchiveWriter(&file, compress)
	for _, name := range names {
		member, err := w.Create(name)
		must(t, err)
		_, err = member.Write(contents(name))
		must(t, err)
	}
	must(t, w.Close())
	return file.Bytes()
}

// unpack reads each member as a caller does: all its bytes, and never past them.
func unpack(r io.ReaderAt, size int) (names []string, members [][]byte, err error) {
	archive, err := npy.OpenArchive(r, int64(size))
	if err != nil {
		return nil, nil, err
	}
	for _, name := range archive.Names() {
		member, size, err := archive.Open(name)
		if err != nil {
			return nil, nil, err
		}
		contents := make([]byte, size)
		if _, err := io.ReadFull(member, contents); err != nil {
			return nil, nil, err
		}
		members = append(members, contents)
	}
	return archive.Names(), members, nil
}

func unpackBytes(file []byte) ([]string, [][]byte, error) {
	return unpack(bytes.NewReader(file), len(file))
}

func TestArchivesOfNumPy(t *testing.T) {
	transposed := npy.Header{DType: dtype.Int16, Shape: []int{3, 2}, Fortran: true}
	want := [][]byte{
		append(matrix.Encode(), matrixData...),
		append(transposed.Encode(), matrixData...),
		append(npy.Header{DType: dtype.Float32}.Encode(), 0, 0, 0xc0, 0x3f),
	}
	for _, file := range []string{"stored.npz", "deflated.npz"} {
		names, members, err := unpackBytes(golden(t, file))
		if !slices.Equal(names, []string{"matrix", "größe/../x", "arr_0"}) || !reflect.DeepEqual(members, want) {
			t.Errorf("%s: got %q, %q, %v", file, names, members, err)
		}
	}
}

func TestNpyioReadsOurArchives(t *testing.T) {
	for _, compress := range []bool{false, true} {
		file := pack(t, compress, []string{"m"}, func(string) []byte { return append(matrix.Encode(), matrixData...) })
		peer, err := npz.NewReader(bytes.NewReader(file), int64(len(file)))
		must(t, err)
		var got []int16
		must(t, peer.Read("m.npy", &got))
		if !slices.Equal(got, []int16{0, 1, 2, 3, 4, 5}) {
			t.Errorf("npyio read %v", got)
		}
	}
}

func TestNamesAreText(t *testing.T) {
	t.Setenv("GODEBUG", "zipinsecurepath=0")
	name := rapid.OneOf(
		rapid.StringMatching(`[^\x00]{0,12}`),
		rapid.SampledFrom([]string{"", "..", "../x", "/x", "x/", `C:\x`, "x", "x.npy", "a\nb"}))
	seeded.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfNDistinct(name, 0, 4, rapid.ID).Draw(t, "names")
		file := pack(t, rapid.Bool().Draw(t, "compress"), want, func(name string) []byte { return []byte(name) })
		names, members, err := unpackBytes(file)
		if err != nil || !slices.Equal(names, want) {
			t.Fatalf("got %q, %v", names, err)
		}
		for i, contents := range members {
			if string(contents) != want[i] {
				t.Fatalf("member %q holds %q", want[i], contents)
			}
		}
	})
}

func TestRefusedNames(t *testing.T) {
	w := npy.NewArchiveWriter(io.Discard, false)
	_, err := w.Create("taken")
	must(t, err)
	for name, cause := range map[string]string{
		"taken": "twice", "a\x00b": "NUL", "\xff": "UTF-8", strings.Repeat("x", 65532): "limit",
	} {
		if _, err := w.Create(name); !errors.Is(err, errs.ErrValue) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.20q: got %v", name, err)
		}
	}
	file := golden(t, "stored.npz")
	archive, err := npy.OpenArchive(bytes.NewReader(file), int64(len(file)))
	must(t, err)
	if _, _, err := archive.Open("absent"); !errors.Is(err, errs.ErrValue) {
		t.Errorf("a missing array gave %v", err)
	}
}

// forge writes members that hold "data", whatever their headers say.
func forge(t *testing.T, headers ...zip.FileHeader) []byte {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, header := range headers {
		member, err := w.CreateRaw(&header)
		must(t, err)
		if !strings.HasSuffix(header.Name, "/") {
			_, err = member.Write([]byte("data"))
			must(t, err)
		}
	}
	must(t, w.Close())
	return file.Bytes()
}

func honest(name string) zip.FileHeader {
	return zip.FileHeader{Name: name, CRC32: crc32.ChecksumIEEE([]byte("data")), CompressedSize64: 4, UncompressedSize64: 4}
}

func TestArchivesOfOtherWriters(t *testing.T) {
	names, _, err := unpackBytes(forge(t,
		zip.FileHeader{Name: "folder/"}, honest("x.npy"), honest("caf\x82.npy"), honest("bare"), honest("x.npy")))
	if !slices.Equal(names, []string{"x", "café", "bare"}) {
		t.Errorf("got %q, %v", names, err)
	}
}

func TestDamagedMembersNameTheCause(t *testing.T) {
	for _, c := range []struct {
		cause string
		spoil func(*zip.FileHeader)
	}{
		{"checksum", func(h *zip.FileHeader) { h.CRC32++ }},
		{"claims a size", func(h *zip.FileHeader) { h.UncompressedSize64 = 5 }},
		{"claims a size", func(h *zip.FileHeader) { h.CompressedSize64, h.UncompressedSize64 = 1<<63, 1<<63 }},
		{"claims a size", func(h *zip.FileHeader) { h.Method, h.UncompressedSize64 = zip.Deflate, 1<<40 }},
		{"damaged", func(h *zip.FileHeader) { h.UncompressedSize64 = 3 }},
		{`member "x"`, func(h *zip.FileHeader) { h.Method = zip.Deflate }},
		{"compression method 12", func(h *zip.FileHeader) { h.Method = 12 }},
		{"encrypted", func(h *zip.FileHeader) { h.Flags = 1 }},
		{"not UTF-8", func(h *zip.FileHeader) { h.Name, h.Flags = "\xff", 1<<11 }},
	} {
		header := honest("x.npy")
		c.spoil(&header)
		_, _, err := unpackBytes(forge(t, header))
		wantFormatError(t, err, c.cause)
	}
}

func TestTruncatedArchives(t *testing.T) {
	file := golden(t, "deflated.npz")
	for n := range len(file) {
		_, _, err := unpackBytes(file[:n])
		wantFormatError(t, err, ".npz archive")
	}
}

// failingDisk fails once it has served a number of reads.
type failingDisk struct {
	io.ReaderAt
	reads int
}

func (d *failingDisk) ReadAt(p []byte, offset int64) (int, error) {
	if d.reads--; d.reads < 0 {
		return 0, errDisk
	}
	return d.ReaderAt.ReadAt(p, offset)
}

func TestFailedReadIsNotCalledDamage(t *testing.T) {
	file := golden(t, "deflated.npz")
	for reads := 0; ; reads++ {
		disk := &failingDisk{bytes.NewReader(file), reads}
		_, _, err := unpack(disk, len(file))
		if disk.reads >= 0 {
			must(t, err)
			return
		}
		if !errors.Is(err, errDisk) || errors.Is(err, npy.ErrFormat) {
			t.Errorf("failing after %d reads gave %v", reads, err)
		}
	}
}

// Zeros come closest to the greatest expansion that Open believes.
func TestMemberOfZeros(t *testing.T) {
	mebibytes := int64(8)
	if os.Getenv("NDBRIDGE_STRESS") == "1" {
		mebibytes = 4100 // This takes zip64.
	}
	var file bytes.Buffer
	w := npy.NewArchiveWriter(&file, true)
	member, err := w.Create("zeros")
	must(t, err)
	zeros := make([]byte, 1<<20)
	for range mebibytes {
		_, err := member.Write(zeros)
		must(t, err)
	}
	must(t, w.Close())

	archive, err := npy.OpenArchive(bytes.NewReader(file.Bytes()), int64(file.Len()))
	must(t, err)
	contents, size, err := archive.Open("zeros")
	must(t, err)
	if read, err := io.Copy(io.Discard, contents); err != nil || read != size || size != mebibytes<<20 {
		t.Errorf("read %d of %d bytes: %v", read, size, err)
	}
}

func FuzzArchive(f *testing.F) {
	f.Add(golden(f, "stored.npz"))
	f.Add(golden(f, "deflated.npz"))
	f.Add(pack(f, true, []string{"a", "b"}, func(string) []byte { return matrix.Encode() }))
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, _, err := unpackBytes(file); err != nil {
			wantFormatError(t, err, "")
		}
	})
}
