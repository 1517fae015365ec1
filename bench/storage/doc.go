// Package storage measures a database in a folder, through database/sql. From the bench folder:
//
//	go test -tags gms_pure_go ./storage -bench . -benchtime 1x
//
// Each benchmark repeats its own work, and reports medians.
package storage
