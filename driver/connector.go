package driver

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"sync"
	"time"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/session"
)

func init() { sql.Register("firn", firnDriver{}) }

type firnDriver struct{}

func (firnDriver) OpenConnector(dsn string) (driver.Connector, error) {
	c, err := ParseDSN(dsn)
	if err != nil {
		return nil, err
	}
	return NewConnector(c)
}

// Open is for callers that bypass database/sql. The connection has a connector to itself.
func (d firnDriver) Open(dsn string) (driver.Conn, error) {
	opened, err := d.OpenConnector(dsn)
	if err != nil {
		return nil, err
	}
	owner := opened.(*connector)
	c, err := owner.connect(context.Background())
	if err != nil {
		return nil, cmp.Or(owner.Close(), err)
	}
	c.ownsConnector = true
	return c, nil
}

// connector opens its database for the first connection.
type connector struct {
	config     Config
	extensions catalog.Extensions

	mu       sync.Mutex
	provider *backend.Provider
	closed   bool
}

// NewConnector returns a connector for sql.OpenDB. Closing that *sql.DB closes the database, unless c has a Provider.
func NewConnector(c Config) (_ driver.Connector, err error) {
	c.Loc, c.Variables = cmp.Or(c.Loc, time.UTC), maps.Clone(c.Variables)
	for _, path := range []*string{&c.Dir, &c.FileDir} {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	if err = cmp.Or(err, c.check()); err != nil {
		return nil, err
	}
	extensions, err := catalog.NewExtensions(c.Databases, c.Functions, function.Exists)
	if err != nil {
		return nil, err
	}
	return &connector{config: c, extensions: extensions, provider: c.Provider}, nil
}

func (c *connector) Driver() driver.Driver { return firnDriver{} }

var errClosed = errors.New("firn: the database is closed")

func (c *connector) open() (*backend.Provider, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errClosed
	}
	if c.provider == nil {
		p, err := backend.Open(c.config.Options())
		if err != nil {
			return nil, asMySQL(err)
		}
		c.provider = p
	}
	return c.provider, nil
}

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	opened, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

func (c *connector) connect(ctx context.Context) (*conn, error) {
	provider, err := c.open()
	if err != nil {
		return nil, err
	}
	config := &c.config
	opened := &conn{connector: c, config: config}
	opened.mu.Lock()
	defer opened.mu.Unlock()
	opened.session, err = engine.Connect(ctx, provider, session.Options{
		Database:        config.Database,
		Threads:         config.Threads,
		ReadOnly:        config.ReadOnly,
		FileDir:         config.FileDir,
		FoundRows:       config.ClientFoundRows,
		SingleStatement: config.SingleStatement,
		Variables:       config.Variables,
		Client:          session.Client{Disconnect: opened.disconnect},
		OpenLocal:       func(name string) (io.ReadCloser, error) { return openLocal(name, config.AllowAllFiles) },
	}, c.extensions)
	if err != nil {
		return nil, asMySQL(err)
	}
	return opened, nil
}

func (c *connector) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	if c.provider == nil || c.provider == c.config.Provider {
		return nil
	}
	return asMySQL(c.provider.Close())
}

// connectorRequest is the key of a context's value, in which a connection leaves its connector when it runs a statement
// with no other purpose. Unlike sql.Conn.Raw, that reaches it through any driver that wraps Firn's.
type connectorRequest struct{}

// connectorOf returns the connector behind db.
func connectorOf(ctx context.Context, db *sql.DB) (found *connector, err error) {
	if _, err := db.ExecContext(context.WithValue(ctx, connectorRequest{}, &found), "DO 0"); err != nil {
		return nil, err
	}
	if found == nil {
		return nil, errors.New("firn: the *sql.DB belongs to another driver, or to one that drops contexts")
	}
	return found, nil
}

// identify answers connectorOf.
func (c *conn) identify(ctx context.Context) {
	if found, ok := ctx.Value(connectorRequest{}).(**connector); ok {
		*found = c.connector
	}
}

// Backup copies db, as of its latest commit, to a folder that is new or empty. Other work on db goes on meanwhile.
// The copy opens like any other database; it has no history.
func Backup(ctx context.Context, db *sql.DB, dir string) error {
	c, err := connectorOf(ctx, db)
	if err != nil {
		return err
	}
	provider, err := c.open()
	if err != nil {
		return err
	}
	return asMySQL(provider.Backup(ctx, dir))
}
