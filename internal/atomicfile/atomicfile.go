// Package atomicfile writes files so that a kill or a full disk leaves the old one whole.
package atomicfile

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/natefinch/atomic"
)

// maxLinks bounds a chain of symbolic links, as the operating system does.
const maxLinks = 40

// Write replaces the file at path with what write produces, or leaves it as it
// was. An old file keeps its permissions and a new one follows the umask. A
// symbolic link is followed, and a device or a pipe is written in place.
func Write(path string, write func(io.Writer) error) error {
	return cannotWrite(path, replace(path, write))
}

// Check returns the error that Write would meet before its first byte, and changes nothing.
func Check(path string) error {
	if isStream(path) {
		return nil
	}
	temp, _, err := createBeside(path)
	if err != nil {
		return cannotWrite(path, err)
	}
	return cannotWrite(path, errors.Join(temp.Close(), os.Remove(temp.Name())))
}

// Cause strips the operation and the path from a file error, for messages that name the file themselves.
func Cause(err error) error {
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped error has context worth keeping
		return pathErr.Err
	}
	return err
}

func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", path, Cause(err))
}

func replace(path string, write func(io.Writer) error) error {
	if isStream(path) {
		stream, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		return cmp.Or(buffered(stream, write), stream.Close())
	}
	temp, target, err := createBeside(path)
	if err != nil {
		return err
	}
	// After the rename there is nothing left to close or remove.
	defer func() { _, _ = temp.Close(), os.Remove(temp.Name()) }()
	if err := buffered(temp, write); err != nil {
		return err
	}
	if err := cmp.Or(temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := atomic.ReplaceFile(temp.Name(), target); err != nil {
		return err
	}
	syncFolder(filepath.Dir(temp.Name()))
	return nil
}

// syncFolder makes a rename outlast a power cut. The file is in place by then, so it is no
// failure that Windows, some file systems and a folder without read permission refuse.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}

func buffered(file *os.File, write func(io.Writer) error) error {
	w := bufio.NewWriterSize(file, 1<<16)
	if err := write(w); err != nil {
		return err
	}
	return w.Flush()
}

// isStream reports whether path is something that a rename would destroy, such as /dev/null.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && (!info.Mode().IsRegular() || isDescriptor(path))
}

var descriptor = regexp.MustCompile(`^/(dev/std(out|err)|(dev|proc/[^/]+)/fd/\d+)$`)

// isDescriptor reports whether path, or a link on its way, names a file that the shell has opened, as /dev/fd/1 does.
func isDescriptor(path string) bool {
	for range maxLinks {
		if absolute, err := filepath.Abs(path); err == nil && descriptor.MatchString(absolute) {
			return true
		}
		next, isLink := followLink(path)
		if !isLink {
			break
		}
		path = next
	}
	return false
}

// createBeside returns an empty file in the directory of target, which is where path leads.
func createBeside(path string) (temp *os.File, target string, err error) {
	if path == "" {
		return nil, "", errors.New("the path is empty")
	}
	target = followLinks(path)
	old, err := writableInfo(target)
	if err != nil {
		return nil, "", err
	}
	dir, _ := filepath.Split(target)
	temp, err = os.OpenFile(dir+".seawhip-"+rand.Text()[:12]+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", fmt.Errorf("the directory %s does not exist", filepath.Clean(dir))
	}
	if err == nil && old != nil {
		_ = temp.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	return temp, target, err
}

// writableInfo describes the file at path, or returns nil if there is none yet.
func writableInfo(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a directory")
	}
	// A rename would replace a read-only file without complaint.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	return info, file.Close()
}

// followLinks differs from filepath.EvalSymlinks in that the last target need not exist.
func followLinks(path string) string {
	for range maxLinks {
		next, isLink := followLink(path)
		if !isLink {
			break
		}
		path = next
	}
	return path
}

func followLink(path string) (next string, isLink bool) {
	next, err := os.Readlink(path)
	if !filepath.IsAbs(next) {
		dir, _ := filepath.Split(path)
		next = dir + next
	}
	return next, err == nil
}
