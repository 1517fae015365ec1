package orm_test

import (
	"strings"
	"testing"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/schema"
	"entgo.io/ent/dialect/sql/sqlgraph"
	"entgo.io/ent/dialect/sql/sqljson"
	"entgo.io/ent/schema/field"

	"github.com/firndb/firn/firntest"
)

// entTables is what ent's generator writes for users who have pets.
func entTables() []*schema.Table {
	users := schema.NewTable("users").AddPrimary(&schema.Column{Name: "id", Type: field.TypeInt, Increment: true})
	for _, c := range []*schema.Column{
		{Name: "name", Type: field.TypeString, Unique: true},
		{Name: "role", Type: field.TypeEnum, Enums: []string{"user", "admin"}, Default: "user"},
		{Name: "active", Type: field.TypeBool, Default: true},
		{Name: "seen", Type: field.TypeTime, Nullable: true},
		{Name: "uuid", Type: field.TypeUUID, Nullable: true},
		{Name: "profile", Type: field.TypeJSON, Nullable: true},
	} {
		users.AddColumn(c)
	}
	owner := &schema.Column{Name: "user_pets", Type: field.TypeInt, Nullable: true}
	pets := schema.NewTable("pets").AddPrimary(&schema.Column{Name: "id", Type: field.TypeInt,
		Increment: true}).AddColumn(owner)
	pets.AddForeignKey(&schema.ForeignKey{
		Symbol:     "pets_users",
		Columns:    []*schema.Column{owner},
		RefTable:   users,
		RefColumns: users.PrimaryKey,
		OnDelete:   schema.SetNull,
	})
	return []*schema.Table{users, pets}
}

// TestEnt calls ent's runtime as its generated clients do.
func TestEnt(t *testing.T) {
	ctx, db := t.Context(), firntest.New(t)
	driver := entsql.OpenDB(dialect.MySQL, db)
	migration, err := schema.NewMigrate(driver)
	check(t, err)
	check(t, migration.Create(ctx, entTables()...))
	var pending strings.Builder
	migration, err = schema.NewMigrate(&schema.WriteDriver{Driver: driver, Writer: &pending})
	check(t, err)
	check(t, migration.Create(ctx, entTables()...))
	equal(t, pending.String(), "")

	id := func() *sqlgraph.FieldSpec { return sqlgraph.NewFieldSpec("id", field.TypeInt) }
	pet := sqlgraph.NewCreateSpec("pets", id())
	check(t, sqlgraph.CreateNode(ctx, driver, pet))
	create := func(name string, conflict ...entsql.ConflictOption) (*sqlgraph.CreateSpec, error) {
		user := sqlgraph.NewCreateSpec("users", id())
		user.SetField("name", field.TypeString, name)
		user.SetField("profile", field.TypeJSON, map[string]int{"age": 30})
		user.OnConflict = conflict
		if name == "ann" {
			user.Edges = []*sqlgraph.EdgeSpec{
				{Rel: sqlgraph.O2M, Table: "pets", Columns: []string{"user_pets"},
					Target: &sqlgraph.EdgeTarget{IDSpec: id()}},
			}
			user.Edges[0].Target.Nodes = append(user.Edges[0].Target.Nodes, pet.ID.Value)
		}
		return user, sqlgraph.CreateNode(ctx, driver, user)
	}
	bo, err := create("bo")
	check(t, err)
	_, err = create("ann")
	check(t, err)
	_, err = create("bo")
	equal(t, sqlgraph.IsUniqueConstraintError(err), true)
	again, err := create("bo", entsql.ResolveWithNewValues())
	check(t, err)
	equal(t, again.ID.Value, bo.ID.Value)

	query := sqlgraph.NewQuerySpec("users", []string{"id"}, id())
	query.Predicate = func(s *entsql.Selector) {
		s.Where(sqljson.ValueEQ("profile", 30, sqljson.Path("age")))
		sqlgraph.HasNeighbors(s,
			sqlgraph.NewStep(sqlgraph.From("users", "id"), sqlgraph.Edge(sqlgraph.O2M, false, "pets", "user_pets")))
	}
	owners, err := sqlgraph.CountNodes(ctx, driver, query)
	check(t, err)
	equal(t, owners, 1)
}
