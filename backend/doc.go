// Package backend is Firn as a go-mysql-server backend. Programs that only want database/sql need package driver alone,
// which is built on this one.
//
// [Open] gives a [Provider], a sql.DatabaseProvider whose tables are kept as micro-partitions, in memory or in a
// folder. There are three ways to use one, and they may share it:
//
//   - [Provider.NewEngine] gives a go-mysql-server engine that has all of Firn: MySQL's answers and error numbers,
//     writes, transactions, and the analyzer rules of package rules. It takes the place of an engine over
//     go-mysql-server's memory provider.
//   - A plain engine, from sqle.NewDefault, reads the tables with its own executor. It cannot write them. A [Table]
//     skips the partitions that its filters exclude, whoever reads it.
//   - driver.Config takes a provider, for database/sql.
//
// An engine's statements run in a session from [Provider.NewSession].
package backend
