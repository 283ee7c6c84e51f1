//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
)

func text(content string, err error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, writeErr := io.WriteString(w, content)
		return errors.Join(writeErr, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFile(t *testing.T, path, content string, mode fs.FileMode) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	info, err := os.Lstat(path)
	must(t, err)
	if string(data) != content || info.Mode() != mode {
		t.Errorf("%s has %.20q and %v, want %q and %v", path, data, info.Mode(), content, mode)
	}
}

func inEmptyDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	old := syscall.Umask(0o022)
	t.Cleanup(func() { syscall.Umask(old) })
}

func TestPermissions(t *testing.T) {
	inEmptyDirectory(t)
	must(t, Write("f", text("new", nil)))
	wantFile(t, "f", "new", 0o644)
	must(t, os.Chmod("f", 0o660))
	must(t, Write("f", text("newer", nil)))
	wantFile(t, "f", "newer", 0o660)

	must(t, os.Chmod("f", 0o444))
	if os.Getuid() != 0 && (Check("f") == nil || Write("f", text("", nil)) == nil) {
		t.Error("a read-only file was accepted")
	}
}

func TestFailureLeavesTheOldFile(t *testing.T) {
	inEmptyDirectory(t)
	must(t, Write("f", text("old", nil)))
	if err := Write("f", text(strings.Repeat("x", 1<<20), syscall.ENOSPC)); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
	wantFile(t, "f", "old", 0o644)
	if files, _ := os.ReadDir("."); len(files) != 1 {
		t.Errorf("left %v", files)
	}
}

func TestLinksAreFollowed(t *testing.T) {
	inEmptyDirectory(t)
	must(t, os.Mkdir("d", 0o755))
	must(t, os.Symlink("target", "d/link"))
	for _, content := range []string{"new", "newer"} {
		must(t, Write("d/link", text(content, nil)))
		wantFile(t, "d/target", content, 0o644)
	}
}

func TestPipesAreWrittenInPlace(t *testing.T) {
	inEmptyDirectory(t)
	must(t, syscall.Mkfifo("pipe", 0o600))
	must(t, Check("pipe"))
	done := make(chan error)
	go func() { done <- Write("pipe", text("through", nil)) }()
	wantFile(t, "pipe", "through", fs.ModeNamedPipe|0o600)
	must(t, <-done)
}

func TestFullDeviceIsNamedOnce(t *testing.T) {
	if !isStream("/dev/full") {
		t.Skip("this system has no /dev/full")
	}
	if err := Write("/dev/full", text("x", nil)); !errors.Is(err, syscall.ENOSPC) || strings.Count(err.Error(), "/dev/full") != 1 {
		t.Errorf("got %v", err)
	}
}

func TestDescriptorsAreAppendedTo(t *testing.T) {
	inEmptyDirectory(t)
	must(t, Write("log", text("old ", nil)))
	log, err := os.OpenFile("log", os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	path := fmt.Sprint("/dev/fd/", log.Fd())
	must(t, os.Symlink(path, "link"))
	must(t, Write(path, text("new ", nil)))
	must(t, Write("link", text("newer", nil)))
	must(t, log.Close())
	wantFile(t, "log", "old new newer", 0o644)
}
