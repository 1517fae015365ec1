package schema

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
)

// Partitioning is a table's PARTITION BY, with the test that its rows must pass, if there is one.
type Partitioning struct {
	dialect.Partitioning
	Admits *Expression `json:",omitempty"`
}

// reportedOptions has the options that change nothing here but are reported back, in the order in which MySQL prints
// them.
var reportedOptions = strings.Fields(`min_rows max_rows avg_row_length pack_keys stats_persistent stats_auto_recalc
	stats_sample_pages checksum delay_key_write row_format key_block_size compression`)

func (t *Table) setStorageOptions(o dialect.TableOptions) error {
	t.Options = maps.Clone(t.Options)
	for _, name := range reportedOptions {
		switch value, given := o.Others[name]; {
		case !given:
		case strings.EqualFold(value, "default") || value == "0" && !strings.HasPrefix(name, "stats_"):
			delete(t.Options, name)
		case t.Options == nil:
			t.Options = map[string]string{name: value}
		default:
			t.Options[name] = value
		}
	}
	if o.Unpartitioned {
		t.Partitioning = nil
	}
	if o.Partitioning == nil {
		return nil
	}
	t.Partitioning = &Partitioning{Partitioning: *o.Partitioning}
	if test := o.Partitioning.Admits(); test != "" {
		e, err := dialect.ParseExpr(test, dialect.Mode{})
		if err == nil {
			t.Partitioning.Admits, err = newExpression(e, sqlerr.ErrCheckFunction, "partition function")
		}
		return err
	}
	return nil
}

// OptionList returns the options as SHOW CREATE TABLE prints them, or with inLowerCase, as CREATE_OPTIONS does.
func (t *Table) OptionList(inLowerCase bool) (list []string) {
	for _, name := range reportedOptions {
		value := strings.ToUpper(t.Options[name])
		switch {
		case value == "":
		case name == "compression" && inLowerCase:
			list = append(list, `COMPRESSION="`+t.Options[name]+`"`)
		case name == "compression":
			list = append(list, "COMPRESSION="+dialect.QuoteString(t.Options[name]))
		case inLowerCase && name != "key_block_size":
			list = append(list, name+"="+value)
		default:
			list = append(list, strings.ToUpper(name)+"="+value)
		}
	}
	if inLowerCase && t.Partitioning != nil {
		list = append(list, "partitioned")
	}
	return list
}

// RowFormat returns the ROW_FORMAT of information_schema.
func (t *Table) RowFormat() string {
	format := strings.ToLower(cmp.Or(t.Options["row_format"], "dynamic"))
	return strings.ToUpper(format[:1]) + format[1:]
}

func (t *Table) checkPartitionColumns() error {
	if t.Partitioning == nil || t.Partitioning.Admits == nil {
		return nil
	}
	for _, name := range t.Partitioning.Admits.Columns {
		if t.Column(name) < 0 {
			return sqlerr.ErrPartitionColumnInUse.New(
				"Column '%s' has a partitioning function dependency and cannot be dropped or renamed.", name)
		}
	}
	return nil
}

func (t *Table) setIndexVisible(set *dialect.SetVisible) error {
	i := slices.IndexFunc(t.Indexes, func(index Index) bool { return strings.EqualFold(index.Name, set.Index) })
	if i < 0 {
		return sqlerr.ErrUnknownKey.New("Key '%s' doesn't exist in table '%s'", set.Index, t.Name)
	}
	t.Indexes[i].Invisible = !set.On
	return nil
}
