// Package atomicfile replaces a file all at once, or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// ErrSpecial is the refusal of a device, a FIFO or a socket, which must be written in place.
var ErrSpecial = errors.New("not a regular file")

// Tests make these fail.
var (
	syncFile    = (*os.File).Sync
	rename      = os.Rename
	openUnnamed = openTmpfile
)

// Draft is a file that takes the place of another on Commit. Always Close it.
type Draft struct {
	*os.File
	target, temporary string
	unnamed           bool
}

// Create starts a draft. As writing in place would, it follows links, refuses
// a file that may not be written, and keeps the mode and, if it may, the owner.
func Create(path string) (*Draft, error) {
	old := unix.Stat_t{Mode: 0o666}
	err := unix.Stat(path, &old)
	exists := err == nil
	switch kind := old.Mode & unix.S_IFMT; {
	case errors.Is(err, unix.ENOENT) && path != "":
		err = nil
	case kind == unix.S_IFDIR:
		err = unix.EISDIR
	case kind == unix.S_IFREG:
		err = unix.Access(path, unix.W_OK)
	case exists:
		err = ErrSpecial
	}
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}

	d, mode := &Draft{unnamed: true}, os.FileMode(old.Mode).Perm()
	if d.target, err = followLinks(path); err != nil {
		return nil, err
	}
	d.temporary = d.folder() + ".ndbridge-" + rand.Text() + ".tmp"
	if d.File, err = openUnnamed(d.folder(), mode); err != nil {
		d.unnamed = false
		if d.File, err = os.OpenFile(d.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
			return nil, err
		}
	}
	if exists {
		// Only root may give a file away, and some file systems have no modes.
		_ = d.Chown(-1, int(old.Gid))
		_ = d.Chown(int(old.Uid), -1)
		_ = unix.Fchmod(int(d.Fd()), uint32(old.Mode)&0o7777) //nolint:unconvert // 16 bits on macOS
	}
	return d, nil
}

// followLinks finds what opening a path would write, which need not exist. It
// never cleans a path, since ".." may follow a link to a folder.
func followLinks(path string) (string, error) {
	const maxLinks = 255
	folder, err := "", error(nil)
	if !filepath.IsAbs(path) {
		folder, err = os.Getwd()
		folder += "/"
	}
	for range maxLinks {
		if !filepath.IsAbs(path) {
			path = folder + path
		}
		next, notALink := os.Readlink(path)
		if notALink != nil {
			return path, err
		}
		folder, _ = filepath.Split(path)
		path = next
	}
	return "", unix.ELOOP
}

func (d *Draft) folder() string {
	folder, _ := filepath.Split(d.target)
	return folder
}

// Commit puts the draft on the disk, and then in the old file's place.
func (d *Draft) Commit() error {
	err := syncFile(d.File)
	if err == nil && d.unnamed {
		descriptor := fmt.Sprint(descriptors, d.Fd())
		err = unix.Linkat(unix.AT_FDCWD, descriptor, unix.AT_FDCWD, d.temporary, unix.AT_SYMLINK_FOLLOW)
	}
	if err == nil {
		err = rename(d.temporary, d.target)
	}
	if err != nil {
		return err
	}
	if folder, err := os.Open(d.folder()); err == nil { // Not every file system can sync one.
		_, _ = folder.Sync(), folder.Close()
	}
	return nil
}

// Close discards the draft, unless it was committed.
func (d *Draft) Close() { _, _ = d.File.Close(), os.Remove(d.temporary) }

// Write replaces a file with what write produces. Only a special file cannot seek.
func Write(path string, write func(io.Writer) error) error {
	draft, err := Create(path)
	if errors.Is(err, ErrSpecial) {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(struct{ io.Writer }{file}), file.Close())
	}
	if err != nil {
		return err
	}
	defer draft.Close()
	if err := write(draft); err != nil {
		return err
	}
	return draft.Commit()
}

const descriptors = "/proc/self/fd/"

// openTmpfile opens a file that even a killed process does not leave behind.
func openTmpfile(folder string, mode os.FileMode) (*os.File, error) {
	if _, err := os.Stat(descriptors); err != nil { // which is the way to give it a name
		return nil, err
	}
	return os.OpenFile(folder, tmpfile|os.O_WRONLY, mode)
}
