// Package lint holds the house rules that no linter checks, as tests.
package lint
