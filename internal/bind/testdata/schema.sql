-- The schema on which MySQL gave the answers in this folder. shop, in bind_test.go, is the same.
CREATE TABLE item (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL, price DECIMAL(8, 2), shelf INT);
CREATE TABLE sale (id BIGINT UNSIGNED NOT NULL, day DATE, weight DOUBLE, shelf INT NOT NULL, secret INT INVISIBLE);
CREATE VIEW cheap AS SELECT id AS No, name FROM item WHERE price < 10;
CREATE TABLE dropped (a INT);
CREATE VIEW broken AS SELECT a FROM dropped;
DROP TABLE dropped;
