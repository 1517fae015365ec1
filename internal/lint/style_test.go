package lint

import (
	"errors"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"
	"testing"
)

// A check returns the positions at which a file breaks a house rule.
type check func(*ast.File) []token.Pos

// elseAfterJump finds each else that follows a branch which never reaches it. revive misses those in else-if chains.
func elseAfterJump(file *ast.File) (found []token.Pos) {
	for n := range ast.Preorder(file) {
		if s, ok := n.(*ast.IfStmt); ok && s.Else != nil && endsInJump(s.Body) {
			found = append(found, s.Else.Pos())
		}
	}
	return found
}

func endsInJump(block *ast.BlockStmt) bool {
	if len(block.List) == 0 {
		return false
	}
	switch last := block.List[len(block.List)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	case *ast.ExprStmt:
		call, ok := last.X.(*ast.CallExpr)
		return ok && types.ExprString(call.Fun) == "panic"
	}
	return false
}

// hiddenEffects finds each statement in the header of an if or a switch that is neither a declaration nor an
// assignment whose result is tested there.
func hiddenEffects(file *ast.File) (found []token.Pos) {
	for n := range ast.Preorder(file) {
		header, tests := headerOf(n)
		if header != nil && !isDeclaredOrTested(header, tests) {
			found = append(found, header.Pos())
		}
	}
	return found
}

// headerOf returns the statement before the semicolon of an if or a switch, and what decides between its branches.
func headerOf(n ast.Node) (header ast.Stmt, tests []ast.Node) {
	switch s := n.(type) {
	case *ast.IfStmt:
		return s.Init, []ast.Node{s.Cond}
	case *ast.TypeSwitchStmt:
		return s.Init, []ast.Node{s.Assign}
	case *ast.SwitchStmt:
		if s.Tag != nil {
			return s.Init, []ast.Node{s.Tag}
		}
		for _, clause := range s.Body.List {
			for _, test := range clause.(*ast.CaseClause).List {
				tests = append(tests, test)
			}
		}
		return s.Init, tests
	}
	return nil, nil
}

func isDeclaredOrTested(header ast.Stmt, tests []ast.Node) bool {
	assignment, ok := header.(*ast.AssignStmt)
	if !ok || assignment.Tok != token.ASSIGN {
		return ok && assignment.Tok == token.DEFINE
	}
	return slices.ContainsFunc(assignment.Lhs, func(target ast.Expr) bool { return mentions(tests, target) })
}

func mentions(tests []ast.Node, target ast.Expr) bool {
	for _, test := range tests {
		for n := range ast.Preorder(test) {
			if e, ok := n.(ast.Expr); ok && types.ExprString(e) == types.ExprString(target) {
				return true
			}
		}
	}
	return false
}

// bareErrorNumbers returns the check that finds each integer literal used as a sqlerr.Code, other than the 0 that
// stands for none. The file must have been type-checked into info.
func bareErrorNumbers(info *types.Info) check {
	return func(file *ast.File) (found []token.Pos) {
		for n := range ast.Preorder(file) {
			literal, ok := n.(*ast.BasicLit)
			if !ok || literal.Value == "0" {
				continue
			}
			if t := info.TypeOf(literal); t != nil && t.String() == module+"internal/sqlerr.Code" {
				found = append(found, literal.Pos())
			}
		}
		return found
	}
}

// typeChecker checks Firn's packages from source. To be quick it loads no others but the few generic ones that a
// sqlerr.Code passes through, and ignores the errors that follow from that.
type typeChecker struct {
	info     *types.Info
	files    map[string][]*ast.File // by import path
	packages map[string]*types.Package
	standard types.Importer
}

func newTypeChecker(all []source) *typeChecker {
	c := &typeChecker{
		info:     &types.Info{Types: map[ast.Expr]types.TypeAndValue{}},
		files:    map[string][]*ast.File{},
		packages: map[string]*types.Package{},
		standard: importer.Default(),
	}
	for _, s := range all {
		if !s.isTest() {
			c.files[s.importPath()] = append(c.files[s.importPath()], s.file)
		}
	}
	return c
}

func (s source) isTest() bool { return strings.HasSuffix(s.name, "_test.go") }

func (s source) importPath() string { return module + path.Dir(s.name) }

// Import implements types.Importer.
func (c *typeChecker) Import(name string) (*types.Package, error) {
	if slices.Contains([]string{"cmp", "errors", "slices"}, name) {
		return c.standard.Import(name)
	}
	if c.files[name] == nil {
		return nil, errors.New("the package is not Firn's")
	}
	if c.packages[name] == nil {
		config := types.Config{Importer: c, Error: func(error) {}}
		c.packages[name], _ = config.Check(name, positions, c.files[name], c.info)
	}
	return c.packages[name], nil
}

func (c *typeChecker) check(t *testing.T, s source) {
	t.Helper()
	if _, err := c.Import(s.importPath()); err != nil {
		t.Fatalf("%s: %v", s.name, err)
	}
}

func report(t *testing.T, s source, broken check, advice string) {
	t.Helper()
	for _, pos := range broken(s.file) {
		t.Errorf("%s:%d: %s", s.name, positions.Position(pos).Line, advice)
	}
}

func TestNoElseAfterReturn(t *testing.T) {
	for _, s := range allSources(t) {
		report(t, s, elseAfterJump, "the branch before this else jumps away: drop the else")
	}
}

func TestNoEffectHidesInAHeader(t *testing.T) {
	for _, s := range allSources(t) {
		report(t, s, hiddenEffects, "put this statement on a line of its own")
	}
}

// Tests may spell out MySQL's numbers, which are what Firn is held to.
func TestErrorNumbersHaveNames(t *testing.T) {
	all := allSources(t)
	checker := newTypeChecker(all)
	for _, s := range all {
		if !s.isTest() && path.Dir(s.name) != "internal/sqlerr" {
			checker.check(t, s)
			report(t, s, bareErrorNumbers(checker.info), "use this number's name in internal/sqlerr")
		}
	}
}

func TestChecksFindWhatTheyShould(t *testing.T) {
	const prelude = `package sample
		import ("errors"; "slices"; "` + module + `internal/sqlerr")
		func expect(sqlerr.Code)
		func next() (int, error)
		func sample(a, b bool, n int, x any, err error) {
	`
	const jump, effect, number = "else", "effect", "number"
	checker := newTypeChecker(allSources(t))
	checks := map[string]check{jump: elseAfterJump, effect: hiddenEffects, number: bareErrorNumbers(checker.info)}
	for _, c := range []struct{ breaks, body string }{
		{jump, "if a { return } else { n++ }"},
		{jump, "if a { n++ } else if b { return } else { n-- }"},
		{jump, "for { if m := n; a { continue } else if b { n = m } }"},
		{jump, "if a { panic(x) } else { n++ }"},
		{"", "if a { n++ } else if b { return }"},
		{"", "if a { if b { return } } else { n++ }"},

		{effect, "if next(); a {}"},
		{effect, "if n++; n > 0 {}"},
		{effect, "if n += 2; n > 0 {}"},
		{effect, "if a {} else if n = 1; b {}"},
		{effect, "switch n, err = next(); { case a: }"},
		{effect, "switch a = b; n {}"},
		{effect, "switch n = 1; x.(type) {}"},
		{"", "if m := n; a { n = m }"},
		{"", "if n, err = next(); err != nil {}"},
		{"", "switch n, err = next(); { case a: case n > 0: }"},

		{number, "a = sqlerr.CodeOf(err) == 1062"},
		{number, "switch sqlerr.CodeOf(err) { case sqlerr.ErrSyntax, 1062: }"},
		{number, `err = sqlerr.Code(1062).New("")`},
		{number, "expect(1062)"},
		{number, "a = slices.Contains([]sqlerr.Code{1062}, sqlerr.CodeOf(err))"},
		{number, "if e, ok := errors.AsType[*sqlerr.Error](err); ok && e.Code == 1062 {}"},
		{"", "a = sqlerr.CodeOf(err) != 0 && sqlerr.ErrDupEntry.Is(err) && n == 1062"},
	} {
		file, err := parser.ParseFile(positions, "sample.go", prelude+c.body+"\n}", 0)
		if err != nil {
			t.Fatal(err)
		}
		sample := source{name: "sample/sample.go", file: file}
		checker.files[sample.importPath()] = []*ast.File{file}
		delete(checker.packages, sample.importPath())
		checker.check(t, sample)
		for rule, broken := range checks {
			if found := len(broken(file)) > 0; found != (rule == c.breaks) {
				t.Errorf("%s: the check %q reports %v", c.body, rule, found)
			}
		}
	}
}
