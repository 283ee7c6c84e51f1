//go:build !amd64 || purego

package kernel

func highestLevel() level { return levelGo }
