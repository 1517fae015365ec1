// Package dialect reads Firn's SQL.
//
// It parses the frame of each statement itself: DDL, the heads of INSERT, UPDATE and DELETE, and routines. Queries and
// expressions stay runs of tokens, and their grammar is that of vitess, go-mysql-server's parser. [Query.Tree] respells
// the tokens in the subset of MySQL that vitess knows, runs it, and repairs its tree.
//
// # Syntax that vitess lacks
//
// If vitess has other words for the same thing, as it has IS NULL for IS UNKNOWN, a case in replaceSynonym is all that
// it takes. Anything else is an addition. It passes through vitess as a marker, a name that no statement can spell, and
// comes out as one of the types in nodes.go. No marker leaves this package: one that vitess took in a place where its
// addition may not stand is a syntax error. To add syntax, such as SAFE_CAST(x AS t):
//
//  1. Give it a type in nodes.go, which embeds exprNode or tableNode and has a Format that prints SQL. [Walk] finds its
//     exported children unaided.
//  2. In markAddition, recognize its tokens, and replace them with something that vitess parses and that has the marker
//     r.markers.name(i, node) as a function, column or alias: §(CAST(x AS t)), where § is the marker. What the tokens
//     alone decide goes into the node at once.
//  3. In lift, under the type of vitess's node that now holds the marker, take the node back and give it its operands.
//     For a call, that is liftCall. A clause can ride on its neighbour, as ROLLUP does on the last key of GROUP BY.
//  4. Add it to the table in additions_test.go, which also tries it in the wrong places, and bind the node in bind.
package dialect
