// Package firn is an embedded SQL database that speaks MySQL and keeps tables as immutable
// columnar micro-partitions. Programs use it through database/sql:
//
//	import _ "github.com/firndb/firn/driver"
//
//	db, err := sql.Open("firn", ":memory:")
//
// This package holds no code. The DSN is described in package driver. Package backend offers the same database to
// go-mysql-server, with the analyzer rules of package rules and the pruning of package partitions.
package firn
