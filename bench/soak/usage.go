package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
)

const (
	heap = iota
	goroutines
	descriptors
	disk
	resources
)

type usage [resources]float64

var resourceNames = [resources]string{"Heap, MB", "Goroutines", "Descriptors", "Disk, MB"}

func measure(dir string) (u usage) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&stats)
	open, _ := os.ReadDir("/dev/fd") // where there is none, descriptors go uncounted
	u[heap] = float64(stats.HeapAlloc) / 1e6
	u[goroutines] = float64(runtime.NumGoroutine())
	u[descriptors] = float64(len(open))
	files, _ := os.ReadDir(dir) // it may be empty
	for _, f := range files {
		if info, err := f.Info(); err == nil {
			u[disk] += float64(info.Size()) / 1e6
		}
	}
	return u
}

// flat compares the last quarter of the run with the second, by which time the tables have their full size.
func flat(history []usage) (err error) {
	fmt.Print("\n| Median of each quarter | 1 | 2 | 3 | 4 |\n| --- | --- | --- | --- | --- |\n")
	for resource, name := range resourceNames {
		var medians []float64
		for quarter := range slices.Chunk(history, len(history)/4) {
			values := make([]float64, len(quarter))
			for i, u := range quarter {
				values[i] = u[resource]
			}
			slices.Sort(values)
			medians = append(medians, values[len(values)/2])
		}
		fmt.Printf("| %s | %.0f | %.0f | %.0f | %.0f |\n", name, medians[0], medians[1], medians[2], medians[3])
		if medians[3] > 1.25*medians[1]+5 {
			err = errors.Join(err, fmt.Errorf("%s grew", name))
		}
	}
	return err
}
