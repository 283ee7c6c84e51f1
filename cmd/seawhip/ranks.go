package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/seawhip/seawhip/internal/atomicfile"
	"github.com/seawhip/seawhip/internal/mpi"
	"github.com/seawhip/seawhip/optim/cluster"
)

// sharedCommands are those that ranks work on together. Rank 0 carries out any other alone.
var sharedCommands = []string{"train", "cv", "backtest"}

// rankMark stands for the rank's number in the name of a file.
const rankMark = "{rank}"

// runAsRank is run for a process that may be one of many. Rank 0 hears of the others' errors, and speaks for all:
// a launcher would kill it in mid-sentence if another ended with a failure.
func runAsRank(args []string, stdout, stderr io.Writer) int {
	if !mpi.Follows() {
		return run(args, stdout, stderr)
	}
	run(args, io.Discard, io.Discard)
	return 0
}

// carryOut runs a parsed command.
func carryOut(parsed *kong.Context, c *console) (err error) {
	if !slices.Contains(sharedCommands, parsed.Selected().Name) {
		if mpi.Follows() {
			return nil
		}
		if mpi.Linked && mpi.Launched() > 1 {
			c.note("rank 0 alone carries out this command; " + mpi.HowToWorkAlone)
		}
		return parsed.Run(c)
	}
	launchErr := cluster.Run(func(world *cluster.World) (own error) {
		defer func() {
			if fault := recover(); fault != nil {
				own = internalError(fault)
			}
			err = own
		}()
		c.world = world
		if err := c.checkSame(strings.Join(parsed.Args, "\x00"), "the command", "; "+mpi.HowToWorkAlone); err != nil {
			return err
		}
		parsed.BindTo(world.Share(context.Background()), (*context.Context)(nil))
		return parsed.Run(c)
	})
	// Once rank 0 has its result, it does not matter how the others have ended.
	if c.world == nil {
		return launchErr
	}
	return err
}

func internalError(fault any) error {
	return fmt.Errorf("internal error: %v\nThis is a bug in %s. Please report it with the command that you ran", fault, version())
}

// writes reports whether this process is the one that writes files.
func (c *console) writes() bool { return c.world.Rank() == 0 }

// checkSame refuses a text that is not the same for all ranks.
func (c *console) checkSame(text, what, advice string) error {
	all, err := cluster.Gather(c.world, text)
	if rank := slices.IndexFunc(all, func(other string) bool { return other != all[0] }); err == nil && rank > 0 {
		return fmt.Errorf("%s is not the same for rank %d as for rank 0%s", what, rank, advice)
	}
	return err
}

// checkSameFiles refuses files that the ranks, which each read them for themselves, do not see alike. A path may be empty.
func (c *console) checkSameFiles(paths ...string) error {
	for _, path := range paths {
		if path == "" || c.world.Size() == 1 {
			continue
		}
		digest, err := digestOf(path)
		if err == nil {
			err = c.checkSame(digest, path, "")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func digestOf(path string) (string, error) {
	if info, err := os.Stat(path); path == standardStream || err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("several ranks need their data in a file, which %s is not", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", path, atomicfile.Cause(err))
	}
	defer file.Close() //nolint:errcheck // only read
	digest := sha256.New()
	_, err = io.Copy(digest, file)
	return string(digest.Sum(nil)), err
}

func partOf(pattern string, rank int) string {
	return strings.ReplaceAll(pattern, rankMark, strconv.Itoa(rank))
}

// partsOf lists the ranks' files, and refuses to leave one out. Without the mark there is only one.
func (c *console) partsOf(pattern string) (paths []string, err error) {
	if !strings.Contains(pattern, rankMark) {
		return []string{pattern}, nil
	}
	for rank := range c.world.Size() {
		paths = append(paths, partOf(pattern, rank))
	}
	next := partOf(pattern, len(paths))
	if _, err := os.Stat(next); err == nil {
		return nil, fmt.Errorf("%s would be left out, as there is no rank %d: start one rank for each part, with mpiexec", next, len(paths))
	}
	return paths, nil
}
