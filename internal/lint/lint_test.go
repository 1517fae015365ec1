package lint

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const (
	module       = "github.com/firndb/firn/"
	root         = "../.."
	maxFileLines = 600
)

// layers lists the packages from the bottom up. A package may import only those of lower layers.
// A folder that is not listed belongs to its nearest listed parent.
var layers = [][]string{
	{"internal/sieve", "internal/simd"},
	{"internal/sqlerr", "internal/vfs", "internal/fileset", "internal/lint", "internal/sqlgen", "internal/transcript"},
	{"internal/charset", "internal/textfile", "internal/geometry", "internal/regex"},
	{"internal/types", "internal/dialect", "internal/csv"},
	{"internal/vector", "internal/wire", "internal/jsondoc", "internal/sweep"},
	{"internal/encoding", "internal/block"},
	{"internal/postings"},
	{"partitions"},
	{"internal/expr", "internal/fulltext"},
	{"internal/plan"},
	{"internal/function"},
	{"internal/extract", "internal/learned"},
	{"rules", "internal/bind", "internal/exec", "internal/foreign", "internal/store"},
	{"internal/catalog"},
	{"internal/session", "internal/refuse", "internal/parquetfile"},
	{"internal/compile"},
	{"internal/routine", "internal/inspect"},
	{"internal/dml"},
	{"internal/ddl"},
	{"internal/engine"},
	{"backend"},
	{"driver", "server", "parquet"},
	{"firntest"},
	{".", "cmd", "examples"},
}

var forbidden = map[string]string{
	"C": "Firn has no cgo",
	"github.com/dolthub/go-mysql-server/driver": "its rollback does nothing",
	"github.com/dolthub/go-mysql-server/memory": "it loses concurrent commits",
}

type source struct {
	name         string
	file         *ast.File
	inMainModule bool
}

// positions holds those of every file that is parsed.
var positions = token.NewFileSet()

// parseTree parses the Go files of all modules.
var parseTree = sync.OnceValues(func() (all []source, err error) {
	var otherModules []string
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case d.IsDir() && (d.Name() == "testdata" || strings.HasPrefix(d.Name(), ".")):
			return fs.SkipDir
		case d.IsDir():
			if _, err := os.Stat(filepath.Join(root, name, "go.mod")); err == nil {
				otherModules = append(otherModules, name+"/")
			}
		case path.Ext(name) == ".go":
			file, err := parser.ParseFile(positions, filepath.Join(root, name), nil, parser.ParseComments)
			inOther := slices.ContainsFunc(otherModules, func(dir string) bool { return strings.HasPrefix(name, dir) })
			all = append(all, source{name, file, !inOther})
			return err
		}
		return nil
	})
	return all, err
})

func allSources(t *testing.T) []source {
	t.Helper()
	all, err := parseTree()
	if err != nil || len(all) == 0 {
		t.Fatalf("found %d files: %v", len(all), err)
	}
	return all
}

// sources returns the Go files of the main module.
func sources(t *testing.T) []source {
	t.Helper()
	return slices.DeleteFunc(slices.Clone(allSources(t)), func(s source) bool { return !s.inMainModule })
}

// layerOf returns the listed package that dir belongs to and its layer, or -1.
func layerOf(dir string) (owner string, layer int) {
	for {
		for i, names := range layers {
			if slices.Contains(names, dir) {
				return dir, i
			}
		}
		dir = path.Dir(dir)
		if dir == "." {
			return "", -1
		}
	}
}

func TestImportsRunOneWay(t *testing.T) {
	for _, s := range sources(t) {
		owner, layer := layerOf(path.Dir(s.name))
		if layer < 0 {
			t.Errorf("%s: its package is in no layer", s.name)
			continue
		}
		for _, spec := range s.file.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			if err != nil {
				t.Fatal(err)
			}
			if why, ok := forbidden[imported]; ok {
				t.Errorf("%s imports %s: %s", s.name, imported, why)
			}
			dir, ours := strings.CutPrefix(imported, module)
			if !ours || strings.HasSuffix(s.name, "_test.go") {
				continue
			}
			if other, its := layerOf(dir); other != owner && its >= layer {
				t.Errorf("%s imports %s, which is not below it", s.name, dir)
			}
		}
	}
}

func TestFilesStayShort(t *testing.T) {
	for _, s := range sources(t) {
		if lines := positions.File(s.file.Pos()).LineCount(); lines > maxFileLines && !ast.IsGenerated(s.file) {
			t.Errorf("%s has %d lines, over %d: split it", s.name, lines, maxFileLines)
		}
	}
}
