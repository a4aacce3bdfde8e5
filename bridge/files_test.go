package bridge_test

import (
	"bytes"
	"io/fs"
	"os"
	"testing"

	"ndbridge/bridge"
	"ndbridge/npy"
)

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func TestSaveFileReplacesInOneStep(t *testing.T) {
	t.Chdir(t.TempDir())
	s := scoped(t)
	a := s.Own(bridge.FromSlice([]int{1, 2}))
	must(t, os.WriteFile("a.npy", []byte("old"), 0o600))
	must(t, os.Symlink("a.npy", "link.npy"))

	wantError(t, bridge.SaveFile("a.npy", a.BroadcastTo(1<<50, 2)), bridge.ErrOutOfMemory, "a.npy")
	wantError(t, bridge.SaveArchive("a.npy", map[string]*bridge.Array{"a": a, "z\x00": a}), bridge.ErrValue, "NUL")
	if files, _ := os.ReadDir("."); string(contents(t, "a.npy")) != "old" || len(files) != 2 {
		t.Errorf("failures changed the file, or left others: %v", files)
	}

	must(t, bridge.SaveFile("link.npy", a))
	back, err := bridge.LoadFile("a.npy", nil)
	must(t, err)
	want(t, s.Own(back), []int{1, 2})
	if info, err := os.Stat("a.npy"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v and %v, want the old permissions", info, err)
	}
}

func TestLoadFileRefuses(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("empty", nil, 0o600))
	must(t, os.WriteFile("forged", npy.Header{DType: bridge.Uint8, Shape: []int{1 << 60}}.Encode(), 0o600))
	wantError(t, second(bridge.LoadFile("missing", nil)), fs.ErrNotExist, "missing")
	wantError(t, second(bridge.LoadFile("empty", nil)), bridge.ErrFormat, "empty")
	wantError(t, second(bridge.LoadFile("forged", nil)), bridge.ErrFormat, "truncated")
	wantError(t, second(bridge.LoadArchive("forged", nil)), bridge.ErrFormat, ".npz")
}

func TestAStringLeavesTheRestOfAnArchiveReadable(t *testing.T) {
	t.Chdir(t.TempDir())
	s := scoped(t)
	var file bytes.Buffer
	archive := npy.NewArchiveWriter(&file, false)
	header := npy.Header{DType: bridge.Uint32, Shape: []int{1}}.Encode()
	for name, descr := range map[string]string{"x": "<u4", "title": "<U1"} {
		member, err := archive.Create(name)
		must(t, err)
		must(t, second(member.Write(append(bytes.Replace(header, []byte("<u4"), []byte(descr), 1), 'a', 0, 0, 0))))
	}
	must(t, archive.Close())
	must(t, os.WriteFile("a.npz", file.Bytes(), 0o600))

	arrays, err := bridge.LoadArchive("a.npz", nil)
	must(t, err)
	want(t, s.Own(arrays["x"]), []uint32{'a'})
	wantError(t, arrays["title"].Err(), bridge.ErrFormat, `array "title": unsupported dtype`)
	wantError(t, bridge.SaveArchive("b.npz", arrays), bridge.ErrFormat, "title")
}

func TestArchives(t *testing.T) {
	t.Chdir(t.TempDir())
	s := scoped(t)
	must(t, bridge.SaveArchive("a.npz", map[string]*bridge.Array{
		"a": s.Own(bridge.FromSlice([]float32{1, 2, 3, 4}, 2, 2)).Transpose(),
		"π": s.Own(bridge.FromSlice([]byte("payload"))),
	}))
	arrays, err := bridge.LoadArchive("a.npz", nil)
	must(t, err)
	want(t, s.Own(arrays["a"]), []float32{1, 3, 2, 4}, 2, 2)
	want(t, s.Own(arrays["π"]), []byte("payload"))

	damaged := bytes.Replace(contents(t, "a.npz"), []byte("payload"), []byte("paYload"), 1)
	must(t, os.WriteFile("a.npz", damaged, 0o600))
	wantError(t, second(bridge.LoadArchive("a.npz", nil)), bridge.ErrFormat, "checksum")
}
