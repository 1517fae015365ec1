-- Every type.
CREATE TABLE kinds (
  id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20) UNIQUE, t TINYINT DEFAULT -128, s SMALLINT UNSIGNED DEFAULT 65535,
  m MEDIUMINT DEFAULT -1, b BIGINT UNSIGNED DEFAULT 18446744073709551615, d DECIMAL(65,30) DEFAULT -1.5, f FLOAT DEFAULT 0.1,
  g DOUBLE DEFAULT -1e308, day DATE DEFAULT '9999-12-31', moment DATETIME(6) DEFAULT '1000-01-01 00:00:00.000001',
  stamp TIMESTAMP(3) DEFAULT '2030-01-01 01:02:03.456', span TIME(2) DEFAULT '-838:59:59', y YEAR DEFAULT 2155, bits BIT(10) DEFAULT 1023,
  e ENUM('a', 'b') DEFAULT 'b', choices SET('a', 'b') DEFAULT 'a,b', c CHAR(3) COLLATE latin1_swedish_ci DEFAULT 'é',
  fixed BINARY(2) DEFAULT x'ff', raw VARBINARY(4) DEFAULT x'00ff', prose TEXT COLLATE utf8mb4_bin, data BLOB, doc JSON, place POINT, v VECTOR(2),
  loud VARCHAR(20) AS (UPPER(name)), doubled INT AS (t * 2) STORED,
  KEY wide (d, g, b), KEY start (prose(5), c)
) COMMENT 'all kinds';
INSERT INTO kinds (name, prose, data, doc, place, v)
SELECT CONCAT('Straße ', n), IF(n % 9, CONCAT('snow ', n % 3), NULL), x'c328', JSON_OBJECT('n', n % 2), POINT(n % 2, -2), x'0000C03F000000C0'
FROM (SELECT seq4() + 1 n FROM TABLE(GENERATOR(ROWCOUNT => 1200))) g;

-- Every encoding, with digests and bitmaps.
CREATE TABLE shapes (
  id INT PRIMARY KEY, same INT, byte INT, short INT, sparse BIGINT, huge BIGINT, drifting BIGINT, steady INT, far BIGINT, wide DECIMAL(30,0),
  measure DOUBLE, flag VARCHAR(5), word VARCHAR(9), hash CHAR(32), line VARCHAR(60), maybe INT, KEY (word, id)
);
INSERT INTO shapes
SELECT n, 7, n * n % 251, n * n % 9973, n * 7919 % 1100 * 1000003, n * n % 701 * 10000000000 + n % 2, n * 100 + n * n % 997, n DIV 300, n % 3 * (n % 3) * 1000001,
  CAST(n % 5 AS DECIMAL(30,0)) * 100000000000000000000, n % 8 / 4e0, IF(n % 1100 = 900, 'rare', IF(n % 2, 'odd', 'even')), CONCAT('w', n % 300), MD5(n),
  CONCAT('line ', n, ' of the first format'), NULLIF(n % 4, 0)
FROM (SELECT seq4() n FROM TABLE(GENERATOR(ROWCOUNT => 2200))) g;

-- Every kind of object.
CREATE DATABASE other COLLATE utf8mb4_general_ci;
CREATE DATABASE gone;
CREATE TABLE parent (id INT AUTO_INCREMENT PRIMARY KEY, note TEXT, FULLTEXT (note));
CREATE TABLE child (id INT AUTO_INCREMENT PRIMARY KEY, parent INT, age INT DEFAULT 1 CONSTRAINT positive CHECK (age > 0),
  FOREIGN KEY (parent) REFERENCES parent (id)) CLUSTER BY (parent);
CREATE TABLE dropped (n INT);
CREATE VIEW totals AS SELECT flag, SUM(short) total FROM shapes GROUP BY flag ORDER BY flag;
CREATE VIEW passing AS SELECT 1;
CREATE TRIGGER adopt AFTER INSERT ON parent FOR EACH ROW INSERT INTO child (parent) VALUES (NEW.id);
CREATE FUNCTION twice(s TEXT) RETURNS TEXT DETERMINISTIC RETURN CONCAT(s, s);
CREATE PROCEDURE grow(s TEXT) INSERT INTO parent (note) VALUES (twice(s));
INSERT INTO parent (note) VALUES ('an old glacier'), ('fresh snow');
INSERT INTO dropped VALUES (5);
DROP TABLE dropped;

-- Every field of a definition.
SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES';
CREATE TABLE details (
  id INT PRIMARY KEY COMMENT 'the key', mail VARCHAR(20), unseen INT DEFAULT 9 INVISIBLE, bare INT, tag VARCHAR(9) DEFAULT ('t\' || "id"),
  touched DATETIME DEFAULT NOW() ON UPDATE NOW(), price DOUBLE(5,1) UNSIGNED, spot POINT NOT NULL SRID 0 DEFAULT (POINT(0, 0)), up INT,
  UNIQUE KEY folded ((TRIM(mail))), KEY falling (price DESC) COMMENT 'dear first', KEY ((id + 1)), SPATIAL KEY (spot),
  CHECK (id > 100) NOT ENFORCED, FOREIGN KEY (up) REFERENCES details (id) ON DELETE CASCADE ON UPDATE SET NULL
);
SET sql_mode = DEFAULT;
INSERT INTO details (id, mail, price) VALUES (1, 'ann', 1.26);
ALTER TABLE details ALTER bare DROP DEFAULT;
CREATE ALGORITHM=MERGE SQL SECURITY INVOKER VIEW other.cheap AS SELECT * FROM details WHERE price < 5 WITH CHECK OPTION;

-- Rows that are found through the locator, deleted rows, tombstones, and a column that the partitions lack.
UPDATE child SET parent = 3 - parent;
OPTIMIZE TABLE child;
UPDATE kinds SET prose = 'firn' WHERE id % 100 = 3;
ALTER TABLE kinds ADD added INT DEFAULT 42;
