package gpu

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
)

const (
	// maxCacheFile keeps a damaged cache from causing a large allocation.
	maxCacheFile = 64 << 20
	// MaxCacheBytes is what the cache is pruned to at a process's first write, and
	// then at every pruneEvery-th, since that reads the whole folder.
	MaxCacheBytes = 256 << 20
	pruneEvery    = 64
)

var (
	chosenCacheDir atomic.Pointer[string]
	cacheWrites    atomic.Int64
)

// SetCacheDir keeps built kernels in dir's folder "kernels", or nowhere if dir is
// empty. The default is NDBRIDGE_CACHE_DIR, or else "ndbridge" in the user's cache.
func SetCacheDir(dir string) {
	chosenCacheDir.Store(&dir)
	cacheWrites.Store(0)
}

func cacheDir() string {
	if dir := chosenCacheDir.Load(); dir != nil {
		return *dir
	}
	if dir, set := os.LookupEnv("NDBRIDGE_CACHE_DIR"); set {
		return dir
	}
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "ndbridge")
	}
	return ""
}

// cacheFile is the path of one binary, or empty if there is no cache. The file
// holds a checksum and then the binary. Any failure only costs a compile.
type cacheFile string

func cacheFileFor(key []string) cacheFile {
	dir := cacheDir()
	if dir == "" {
		return ""
	}
	hash := sha256.New()
	for _, part := range key {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return cacheFile(filepath.Join(dir, "kernels", fmt.Sprintf("%x.bin", hash.Sum(nil))))
}

// checksum covers the name too, so that a sound file under another fails.
func (f cacheFile) checksum(binary []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(filepath.Base(string(f))))
	hash.Write(binary)
	return hash.Sum(nil)
}

// read returns the binary, or nil.
func (f cacheFile) read() []byte {
	if stat, err := os.Stat(string(f)); err != nil || !stat.Mode().IsRegular() || stat.Size() > maxCacheFile {
		return nil
	}
	data, err := os.ReadFile(string(f))
	if err != nil || len(data) < sha256.Size || !bytes.Equal(data[:sha256.Size], f.checksum(data[sha256.Size:])) {
		return nil
	}
	_ = os.Chtimes(string(f), time.Time{}, time.Now()) // for prune
	return data[sha256.Size:]
}

// write renames a whole file into place, so that processes can share the cache.
// It calls produce, which may be slow, only if the cache can be written.
func (f cacheFile) write(produce func() ([]byte, error)) {
	dir := filepath.Dir(string(f))
	if f == "" || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	if cacheWrites.Add(1)%pruneEvery == 1 {
		prune(dir)
	}
	draft, err := os.CreateTemp(dir, "*.tmp")
	if err != nil {
		return
	}
	binary, err := produce()
	if err == nil {
		_, err = draft.Write(append(f.checksum(binary), binary...))
	}
	if errors.Join(err, draft.Close()) != nil || os.Rename(draft.Name(), string(f)) != nil {
		_ = os.Remove(draft.Name())
	}
}

// prune keeps the files that were used last. The others include the drafts of
// processes that were killed.
func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	var files []os.FileInfo
	for _, entry := range entries {
		suffix := filepath.Ext(entry.Name())
		if file, err := entry.Info(); err == nil && (suffix == ".bin" || suffix == ".tmp") {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		if total += file.Size(); total > MaxCacheBytes {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
