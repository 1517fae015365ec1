// Package bench measures Firn beside its peers. It is a module of its own, so that they never enter users' go.sum.
package bench
