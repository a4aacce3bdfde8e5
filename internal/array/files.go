package array //bridge:export

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"ndbridge/npy"
)

// LoadFile is [Load] from a .npy file.
func LoadFile(path string, d *Device) (a *Array, err error) {
	err = readFile(path, func(file *os.File, size int64) (err error) {
		a, err = readArray(file, size, d)
		return err
	})
	return a, WithOpName("load "+path, err)
}

// SaveFile is [Save] to a .npy file. The file is replaced in one step, so a
// failure leaves the old one as it was.
func SaveFile(path string, a *Array) error {
	if err := a.Err(); err != nil {
		return err
	}
	return WithOpName("save "+path, replaceFile(path, a.writeTo))
}

// LoadArchive reads every array of a .npz file, compressed or not, as [Load]
// does. The keys are the arrays' names.
func LoadArchive(path string, d *Device) (map[string]*Array, error) {
	arrays := map[string]*Array{}
	err := readFile(path, func(file *os.File, size int64) error {
		archive, err := npy.OpenArchive(file, size)
		if err != nil {
			return err
		}
		for _, name := range archive.Names() {
			if arrays[name], err = readMember(archive, name, d); err != nil {
				return fmt.Errorf("array %q: %w", name, err)
			}
		}
		return nil
	})
	if err != nil {
		for _, a := range arrays {
			a.Release()
		}
		return nil, WithOpName("load "+path, err)
	}
	return arrays, nil
}

func readMember(archive *npy.Archive, name string, d *Device) (*Array, error) {
	member, size, err := archive.Open(name)
	if err != nil {
		return nil, err
	}
	a, err := readArray(member, size, d)
	if err == nil {
		// The checksum comes after any bytes that follow the array.
		_, err = io.Copy(io.Discard, member)
	}
	return a, err
}

// SaveArchive writes named arrays to a .npz file, as numpy.savez does. It
// replaces the file as [SaveFile] does.
func SaveArchive(path string, arrays map[string]*Array) error {
	names := slices.Sorted(maps.Keys(arrays))
	for _, name := range names {
		if err := arrays[name].Err(); err != nil {
			return err
		}
	}
	return WithOpName("save "+path, replaceFile(path, func(w io.Writer) error {
		archive := npy.NewArchiveWriter(w, false)
		for _, name := range names {
			member, err := archive.Create(name)
			if err == nil {
				err = arrays[name].writeTo(member)
			}
			if err != nil {
				return err
			}
		}
		return archive.Close()
	}))
}

func readFile(path string, read func(file *os.File, size int64) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return read(file, unknownSize)
	}
	return read(file, info.Size())
}

// replaceFile writes a file beside path, and renames it into place. As writing
// in place would, it follows a link and keeps the permissions.
func replaceFile(path string, write func(io.Writer) error) error {
	// Opening the old file also refuses one that may not be written.
	old, err := os.OpenFile(path, os.O_WRONLY, 0)
	var info os.FileInfo
	if err == nil {
		defer old.Close()
		if info, err = old.Stat(); err == nil && !info.Mode().IsRegular() {
			return write(old) // a pipe or a device cannot be replaced
		}
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
	} else if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	if err != nil {
		return err
	}

	draft, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".ndbridge-"+rand.Text()),
		os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if info != nil {
		err = draft.Chmod(info.Mode().Perm())
	}
	if err == nil {
		err = write(draft)
	}
	if err == nil {
		err = draft.Sync()
	}
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
