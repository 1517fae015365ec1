package catalog

import (
	"bytes"
	"encoding/json"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// databaseMeta is what the store keeps beside a database's name, as JSON.
type databaseMeta struct{ Collation string }

// EncodeDatabase returns the definition of a database, for the store.
func EncodeDatabase(collation *types.Collation) ([]byte, error) {
	return json.Marshal(databaseMeta{collation.ID.Name()})
}

// defaultDatabaseMeta is what most databases have, and need not be parsed.
var defaultDatabaseMeta, _ = EncodeDatabase(types.Default)

// DatabaseCollation returns the default collation of a database, which may be nil.
func DatabaseCollation(db *store.Database) *types.Collation {
	if db == nil || bytes.Equal(db.Meta, defaultDatabaseMeta) {
		return types.Default
	}
	var meta databaseMeta
	if json.Unmarshal(db.Meta, &meta) != nil {
		return types.Default
	}
	collation, err := schema.Collation(dialect.Charset{Collation: meta.Collation}, types.Default)
	if err != nil {
		return types.Default
	}
	return collation
}
