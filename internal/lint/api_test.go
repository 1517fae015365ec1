package lint

import (
	"flag"
	"go/ast"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var updateAPI = flag.Bool("add", false, "add new public names to api.txt")

// TestPublicNamesStay holds the names that the manual documents to api.txt. A line may be added there, but never
// changed. Other exported names, such as those that only the engine can call, are free to change.
func TestPublicNamesStay(t *testing.T) {
	have := documentedNames(t)
	text, err := os.ReadFile("api.txt")
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' || c == '\r' })
	for _, name := range promised {
		if !slices.Contains(have, name) {
			t.Errorf("%s was removed, changed or dropped from the manual, which breaks programs that use it", name)
		}
	}
	for _, name := range have {
		if !slices.Contains(promised, name) && !*updateAPI {
			t.Errorf("%s is new in the manual; promise it for good with: go test ./internal/lint -add", name)
		}
	}
	if *updateAPI {
		all := slices.Compact(slices.Sorted(slices.Values(append(have, promised...))))
		if err := os.WriteFile("api.txt", []byte(strings.Join(all, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// documentedWhole has the packages of which the manual describes all that is exported.
var documentedWhole = []string{"driver", "firntest"}

var (
	codeSpan   = regexp.MustCompile("(?s)```go.*?```|`[^`]+`")
	identifier = regexp.MustCompile(`\w+`)
	// declared finds the type that a name belongs to, if any, and the name.
	declared = regexp.MustCompile(`^\w+ (?:\(?\*?(\w+)\)?\.)?(\w+)`)
)

func documentedNames(t *testing.T) (names []string) {
	page, err := os.ReadFile(filepath.Join(root, "docs", "backend.md"))
	if err != nil {
		t.Fatal(err)
	}
	words := identifier.FindAllString(strings.Join(codeSpan.FindAllString(string(page), -1), " "), -1)
	isMentioned := func(word string) bool { return word == "" || slices.Contains(words, word) }
	for _, s := range sources(t) {
		dir := path.Dir(s.name)
		isInternal := slices.Contains(strings.Split(dir, "/"), "internal")
		if s.file.Name.Name == "main" || strings.HasSuffix(s.name, "_test.go") || isInternal {
			continue
		}
		for _, name := range publicNames(s.file) {
			parts := declared.FindStringSubmatch(name)
			inManual := isMentioned(parts[1]) && isMentioned(parts[2]) && !namesInternalType(s.file, name)
			if inManual || slices.Contains(documentedWhole, dir) {
				names = append(names, dir+": "+name)
			}
		}
	}
	return names
}

func namesInternalType(file *ast.File, declaration string) bool {
	return slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
		imported := strings.Trim(spec.Path.Value, `"`)
		return strings.HasPrefix(imported, module+"internal/") && strings.Contains(declaration, path.Base(imported)+".")
	})
}

func publicNames(file *ast.File) (names []string) {
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			receiver := typesOf(d.Recv)
			isExported := d.Name.IsExported() && (d.Recv == nil || ast.IsExported(strings.Trim(receiver, "(*")))
			if isExported && !isForTheEngine(d.Doc) {
				names = append(names, "func "+strings.TrimPrefix(receiver+".", "().")+d.Name.Name+
					typesOf(d.Type.Params)+" "+typesOf(d.Type.Results))
			}
		case *ast.GenDecl:
			if isForTheEngine(d.Doc) {
				continue
			}
			for _, spec := range d.Specs {
				names = append(names, namesInSpec(d.Tok.String(), spec)...)
			}
		}
	}
	return names
}

// isForTheEngine reports whether a comment disclaims its name, which the manual may use for another package's.
func isForTheEngine(doc *ast.CommentGroup) bool {
	return strings.Contains(doc.Text(), "For the engine.")
}

func namesInSpec(keyword string, spec ast.Spec) (names []string) {
	switch s := spec.(type) {
	case *ast.ValueSpec:
		for _, name := range s.Names {
			if name.IsExported() && s.Type != nil {
				names = append(names, keyword+" "+name.Name+" "+types.ExprString(s.Type))
			} else if name.IsExported() {
				names = append(names, keyword+" "+name.Name)
			}
		}
	case *ast.TypeSpec:
		fields, isStruct := s.Type.(*ast.StructType)
		if !s.Name.IsExported() {
			return nil
		}
		if !isStruct {
			return []string{"type " + s.Name.Name + " " + types.ExprString(s.Type)}
		}
		names = append(names, "type "+s.Name.Name+" struct")
		for _, field := range fields.Fields.List {
			for _, name := range field.Names {
				if name.IsExported() {
					names = append(names, "field "+s.Name.Name+"."+name.Name+" "+types.ExprString(field.Type))
				}
			}
		}
	}
	return names
}

// typesOf lists parameters without their names, which callers do not depend on.
func typesOf(list *ast.FieldList) string {
	var all []string
	for i := 0; list != nil && i < len(list.List); i++ {
		all = append(all,
			slices.Repeat([]string{types.ExprString(list.List[i].Type)}, max(len(list.List[i].Names), 1))...)
	}
	return "(" + strings.Join(all, ", ") + ")"
}
