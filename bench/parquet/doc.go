// Package parquet checks the firn command's Parquet against DuckDB's.
//
//	FIRN_SHARED=… go test -tags gms_pure_go ./parquet -scale 1
package parquet
