// Package outside uses Firn as a go-mysql-server backend from another module, as its users do. It has only tests.
package outside
