package atomicfile

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func replace[T any](t *testing.T, variable *T, value T) {
	original := *variable
	*variable = value
	t.Cleanup(func() { *variable = original })
}

// withOldFile runs a test beside a file "old", with and without unnamed files.
func withOldFile(t *testing.T, test func(*testing.T)) {
	for _, kind := range []string{"unnamed", "named"} {
		t.Run(kind, func(t *testing.T) {
			if kind == "named" {
				replace(t, &openUnnamed, func(string, os.FileMode) (*os.File, error) { return nil, unix.EOPNOTSUPP })
			}
			t.Chdir(t.TempDir())
			must(t, os.WriteFile("old", []byte("old"), 0o600))
			test(t)
		})
	}
}

func writeNew(w io.Writer) error {
	_, err := io.WriteString(w, "new")
	return err
}

func wantFile(t *testing.T, path, contents string, neighbours int) {
	t.Helper()
	got, err := os.ReadFile(path)
	if files, _ := os.ReadDir("."); string(got) != contents || len(files) != neighbours {
		t.Errorf("%s holds %q (%v), among %v", path, got, err, files)
	}
}

func stat(t *testing.T, path string) (s unix.Stat_t) {
	must(t, unix.Stat(path, &s))
	return s
}

func TestModeAndOwnerAreKeptAndANewFileFollowsTheUmask(t *testing.T) {
	withOldFile(t, func(t *testing.T) {
		must(t, os.Chmod("old", 0o626))
		_ = os.Chown("old", 12, 34) // which takes root
		before := stat(t, "old")
		must(t, Write("old", writeNew))
		if s := stat(t, "old"); s.Mode != before.Mode || s.Uid != before.Uid || s.Gid != before.Gid || s.Ino == before.Ino {
			t.Errorf("%+v became %+v", before, s)
		}
		long := strings.Repeat("n", 255)
		must(t, errors.Join(Write(long, writeNew), os.WriteFile("plain", nil, 0o666)))
		if wantFile(t, "old", "new", 3); stat(t, long).Mode != stat(t, "plain").Mode {
			t.Errorf("a new file has mode %o", stat(t, long).Mode)
		}
	})
}

func TestLinksAreFollowed(t *testing.T) {
	withOldFile(t, func(t *testing.T) {
		must(t, errors.Join(os.MkdirAll("a/b", 0o700), os.Symlink("a/b", "deep"), os.Symlink("loop", "loop"),
			os.Symlink("../../old", "a/b/up"), os.Symlink("deep/../missing", "dangling")))
		must(t, errors.Join(Write("deep/up", writeNew), Write("dangling", writeNew)))
		wantFile(t, "old", "new", 5)
		wantFile(t, "a/missing", "new", 5)
		if err := Write("loop", writeNew); !errors.Is(err, unix.ELOOP) {
			t.Errorf("a loop gave %v", err)
		}
	})
}

func TestAFailureLeavesTheOldFileAlone(t *testing.T) {
	for _, step := range []string{"write", "sync", "rename"} {
		withOldFile(t, func(t *testing.T) {
			write := writeNew
			switch step {
			case "write":
				write = func(w io.Writer) error { return errors.Join(writeNew(w), unix.ENOSPC) }
			case "sync":
				replace(t, &syncFile, func(*os.File) error { return unix.ENOSPC })
			case "rename":
				replace(t, &rename, func(string, string) error { return unix.ENOSPC })
			}
			if err := Write("old", write); !errors.Is(err, unix.ENOSPC) {
				t.Errorf("%s: got %v", step, err)
			}
			wantFile(t, "old", "old", 1)
		})
	}
}
