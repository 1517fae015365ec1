package orm_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"

	"github.com/firndb/firn/firntest"
)

type Customer struct {
	gorm.Model
	Email   string  `gorm:"size:80;uniqueIndex;not null"`
	Credit  float64 `gorm:"type:decimal(8,2);default:1.50;check:credit >= 0"`
	Active  bool    `gorm:"default:true"`
	Born    *time.Time
	Likes   []string `gorm:"serializer:json;type:json"`
	Picture []byte
	Orders  []Order `gorm:"constraint:OnDelete:CASCADE"`
	Tags    []Tag   `gorm:"many2many:customer_tags;constraint:OnDelete:CASCADE"`
}

type Order struct {
	ID         uint64
	CustomerID uint
	Customer   *Customer
	Total      int32 `gorm:"index;comment:in cents"`
}

type Tag struct {
	ID   int
	Name string `gorm:"size:20;unique"`
}

func openGORM(t *testing.T) *gorm.DB {
	db, err := gorm.Open(mysql.New(mysql.Config{Conn: firntest.New(t)}), &gorm.Config{
		TranslateError: true, Logger: logger.Discard,
	})
	check(t, err)
	check(t, db.AutoMigrate(&Customer{}, &Order{}, &Tag{}))
	return db
}

func TestGORMMigratesOnce(t *testing.T) {
	db := openGORM(t)
	check(t, db.Callback().Raw().After("gorm:raw").Register("watch", func(db *gorm.DB) {
		if text := db.Statement.SQL.String(); !strings.HasPrefix(text, "SELECT") {
			t.Errorf("the second migration ran %s", text)
		}
	}))
	check(t, db.AutoMigrate(&Customer{}, &Order{}, &Tag{}))
	equal(t, db.Migrator().HasIndex(&Order{}, "Total") && db.Migrator().HasConstraint(&Customer{}, "Orders"), true)
}

func TestGORMAssociationsAndUpserts(t *testing.T) {
	db := openGORM(t)
	ann := Customer{
		Email:  "ann@example.com",
		Likes:  []string{"ice"},
		Orders: []Order{{Total: 5}, {Total: 7}},
		Tags:   []Tag{{Name: "new"}, {Name: "vip"}},
	}
	check(t, db.Create(&ann).Error)
	equal(t, []uint64{uint64(ann.ID), ann.Orders[0].ID, ann.Orders[1].ID}, []uint64{1, 1, 2})
	check(t, db.Model(&ann).Association("Tags").Delete(ann.Tags[0]))

	equal(t, db.Create(&Customer{Email: "ANN@example.com"}).Error, gorm.ErrDuplicatedKey)
	equal(t, db.Create(&Order{CustomerID: 99}).Error, gorm.ErrForeignKeyViolated)
	check(t, db.Clauses(clause.OnConflict{DoUpdates: clause.AssignmentColumns([]string{"credit"})}).Create(
		&Customer{Email: ann.Email, Credit: 9.25}).Error)

	var found Customer
	check(t, db.Preload(clause.Associations).First(&found, "email = ?", ann.Email).Error)
	equal(t, []any{found.Credit, found.Active, found.Likes, len(found.Orders), found.Tags},
		[]any{9.25, true, ann.Likes, 2, []Tag{{2, "vip"}}})
	var order Order
	check(t, db.Joins("Customer").Last(&order).Error)
	equal(t, order.Customer.Email, ann.Email)

	check(t, db.Delete(&found).Error)
	equal(t, db.First(&Customer{}).Error, gorm.ErrRecordNotFound)
	check(t, db.Unscoped().Delete(&found).Error)
	equal(t, db.First(&Order{}).Error, gorm.ErrRecordNotFound)
}

func TestGORMNestedTransactionsAndLocks(t *testing.T) {
	db, undo := openGORM(t), errors.New("undo")
	check(t, db.Create([]Tag{{Name: "a"}, {Name: "b"}}).Error)
	check(t, db.Transaction(func(tx *gorm.DB) error {
		var mine, other Tag
		check(t, tx.Clauses(clause.Locking{Strength: "UPDATE"}).First(&mine).Error)
		check(t, db.Clauses(clause.Locking{Strength: "SHARE", Table: clause.Table{Name: clause.CurrentTable},
			Options: "SKIP LOCKED"}).First(&other).Error)
		equal(t, mine.Name+other.Name, "ab")
		equal(t, db.Clauses(clause.Locking{Strength: "UPDATE", Options: "NOWAIT"}).First(&Tag{}).Error != nil, true)
		equal(t, tx.Transaction(func(tx *gorm.DB) error {
			return errors.Join(tx.Create(&Tag{Name: "lost"}).Error,
				undo)
		}).Error(), "undo")
		return tx.Transaction(func(tx *gorm.DB) error { return tx.Create(&Tag{Name: "kept"}).Error })
	}))
	var names []string
	check(t, db.Model(&Tag{}).Order("id").Pluck("name", &names).Error)
	equal(t, names, []string{"a", "b", "kept"})
}
