// Package partitions is Firn's unit of storage, the micro-partition: an immutable group of rows, encoded by column,
// with the metadata that lets a query skip it.
//
// Each column of a partition has a zone map: its least and greatest value, and its number of NULLs. A column of few
// values also has roaring bitmaps of their rows, and one that looks like a key has a Bloom filter. Pruning asks these,
// and never excludes a partition that has a matching row.
//
// A program can cut rows of its own into a [Set] with [FromRows], look at [Set.ZoneMaps], prune by go-mysql-server's
// filters with [Set.Survivors], and decode what is left with [Set.ReadRows]. That is enough to give any sql.Table the
// pruning that Firn's have.
//
// A program that has columnar data already implements [Table], which a backend.TableFunction hands to queries.
//
// Names marked "For the engine" are there for the rest of Firn, and may change with any release.
package partitions
