// Package plan is the tree of operators that a query becomes, and the interface through which it reads tables.
package plan
