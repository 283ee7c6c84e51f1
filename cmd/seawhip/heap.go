package main

import "runtime"

// ballastBytes count as live, so the collector lets that much garbage gather before it runs. A small
// fit has a live heap of a few megabytes, and would spend a quarter of its time in collections.
const ballastBytes = 32 << 20

// withBallast returns what run does. The ballast is never touched, so it takes no physical memory.
func withBallast(run func() int) int {
	defer runtime.KeepAlive(make([]byte, ballastBytes))
	return run()
}
