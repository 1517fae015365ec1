CREATE TABLE kinds (
  id INT PRIMARY KEY, tiny TINYINT, huge BIGINT UNSIGNED, least BIGINT, money DECIMAL(10,2), vast DECIMAL(65,30), single FLOAT, wide DOUBLE,
  day DATE, at DATETIME(6), stamp TIMESTAMP(3) NULL, span TIME(6), yr YEAR, bits BIT(64), choice ENUM('a', 'b,c'), several SET('x', 'y'),
  fixed CHAR(3), name VARCHAR(40), story LONGTEXT, raw VARBINARY(9), pad BINARY(2), lump BLOB, doc JSON, place POINT,
  twice BIGINT AS (tiny * 2) STORED
);
INSERT INTO kinds VALUES
  (1, -128, 18446744073709551615, -9223372036854775808, -12345678.90, 12345678901234567890123456789012345.000000000000000000000000000001,
   16777215, 1.7976931348623157e308, '1000-01-01', '9999-12-31 23:59:59.999999', '2026-01-31 09:00:00.125', '-838:59:59', 2155,
   18446744073709551615, 'b,c', 'x,y', '007', '=1+1, "雪"\\ \'; --', 'two\r\nlines\t', x'00FF27', x'0A', '', '{"a": [1, 2.5, null, "é"]}', POINT(1, 2), DEFAULT),
  (2, 0, 0, 0, 0, 0, 0.1, 5e-324, '2024-02-29', '1969-12-31 23:59:59', '1970-01-01 00:00:01', '00:00:00.5', 0, 0, 'a', '', '', 'NULL', ' \\N ', '0x41', '', x'80', '"text"', NULL, DEFAULT);
INSERT INTO kinds (id) VALUES (3);
CREATE TABLE notes (id INT AUTO_INCREMENT PRIMARY KEY, text VARCHAR(20), kind INT, FOREIGN KEY (kind) REFERENCES kinds (id)) CLUSTER BY (text);
INSERT INTO notes (text, kind) VALUES ('first', 1);
CREATE TRIGGER shout BEFORE INSERT ON notes FOR EACH ROW SET NEW.text = CONCAT(NEW.text, '!');
CREATE FUNCTION doubled(n INT) RETURNS INT DETERMINISTIC RETURN 2 * n;
CREATE PROCEDURE count_notes() BEGIN SELECT COUNT(*) AS notes FROM notes; END;
CREATE VIEW z_view AS SELECT doubled(id) AS a_view, text FROM notes;
CREATE VIEW a_view AS SELECT * FROM z_view;
