package jsondoc

import (
	"slices"
	"strings"

	"github.com/firndb/firn/internal/types"
)

// Shredding takes the values at some paths out of documents. What is left of each is its skeleton, with a hole where
// each value was. A hole is two bytes: holeMark, which no document has, and the path's number with the top bit set. So
// it looks like a scalar, and paths are found in a skeleton as in a document.
//
// The paths lead through objects only, and end at a leaf: anything but an object with members.

const (
	holeMark = 1
	holeBit  = 0x80
	// MaxShredded is the most paths that are taken out of some documents.
	MaxShredded = 64
	// rareShare is the part of the documents, at least, that have a path which is taken out.
	rareShare = 16
	// Limits on the paths that are considered:
	maxShredDepth = 8
	maxShredNodes = 4096
	maxShredKey   = 128
)

// ShreddedPath is a path whose values are taken out.
type ShreddedPath struct {
	Name string // as Path.Name gives it
	// HasObjects says that some document has an object with members there, which has stayed in its skeleton.
	HasObjects bool
}

// Shredder takes documents apart.
type Shredder struct {
	Paths []ShreddedPath
	root  shredNode
	nodes []*shredNode
}

type shredNode struct {
	name     string
	children map[string]*shredNode // by quoted key
	leaves   int                   // in the sample
	path     int                   // its number, or -1
}

// NewShredder chooses the paths that are frequent in a sample of the documents.
func NewShredder(sample []string) *Shredder {
	s := &Shredder{root: shredNode{path: -1}}
	for _, doc := range sample {
		s.count(&s.root, doc, 0)
	}
	least := max((len(sample)+rareShare-1)/rareShare, min(len(sample), 2))
	frequent := slices.DeleteFunc(slices.Clone(s.nodes), func(n *shredNode) bool { return n.leaves < least })
	slices.SortStableFunc(frequent, func(a, b *shredNode) int { return b.leaves - a.leaves })
	for i, n := range frequent[:min(len(frequent), MaxShredded)] {
		n.path = i
		s.Paths = append(s.Paths, ShreddedPath{Name: n.name})
	}
	return s
}

func hasMembers(value string) bool { return value[0] == '{' && value[1] != '}' }

func (s *Shredder) count(n *shredNode, value string, depth int) {
	if !hasMembers(value) {
		n.leaves++
		return
	}
	for key, member := range Children(value) {
		quoted := Quote(key)
		child := n.children[quoted]
		if child == nil && depth < maxShredDepth && len(s.nodes) < maxShredNodes && len(key) <= maxShredKey {
			child = &shredNode{name: n.name + quoted, path: -1}
			s.nodes = append(s.nodes, child)
			if n.children == nil {
				n.children = map[string]*shredNode{}
			}
			n.children[quoted] = child
		}
		if child != nil {
			s.count(child, member, depth+1)
		}
	}
}

// Shred appends a document's skeleton, and hands take each value that it leaves out.
func (s *Shredder) Shred(dst []byte, doc string, take func(path int, value string)) []byte {
	dst, _ = s.shred(dst, &s.root, doc, take)
	return dst
}

// shred deals with the value with which text begins, and returns the text after it. n may be nil.
func (s *Shredder) shred(dst []byte, n *shredNode, text string, take func(int, string)) ([]byte, string) {
	isTaken := n != nil && n.path >= 0
	if isTaken && hasMembers(text) {
		s.Paths[n.path].HasObjects = true
		isTaken = false
	}
	if n == nil || n.children == nil || !hasMembers(text) {
		length := valueLength(text)
		if !isTaken {
			return append(dst, text[:length]...), text[length:]
		}
		take(n.path, text[:length])
		return append(dst, holeMark, holeBit|byte(n.path)), text[length:]
	}
	for before := len("{"); text[0] != '}'; before = len(", ") {
		keyEnd := before + types.JSONStringLength(text[before:])
		dst = append(dst, text[:keyEnd+len(": ")]...)
		dst, text = s.shred(dst, n.children[text[before:keyEnd]], text[keyEnd+len(": "):], take)
	}
	return append(dst, '}'), text[1:]
}

// Assemble appends the document of a skeleton. fill appends the value of a path.
func Assemble(dst []byte, skeleton string, fill func(dst []byte, path int) []byte) []byte {
	for {
		hole := strings.IndexByte(skeleton, holeMark)
		if hole < 0 || hole+1 == len(skeleton) {
			return append(dst, skeleton...)
		}
		dst = fill(append(dst, skeleton[:hole]...), int(skeleton[hole+1]&^holeBit))
		skeleton = skeleton[hole+2:]
	}
}
